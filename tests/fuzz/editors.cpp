#include "editors.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <set>
#include <stdexcept>

#include "base/error.hpp"
#include "base/unicode.hpp"
#include "checkout/settings_edit.hpp"
#include "checkout/toml_layout.hpp"
#include "wiring/entry_notes.hpp"
#include "wiring/hcl_edit.hpp"
#include "wiring/json_syntax.hpp"

namespace certledger::fuzz {
namespace {

namespace hcl = wiring::hcl;

void must(bool property, const char* name) {
  if (!property) throw std::logic_error(name);
}

// They follow from the input, so that the corpus stays plain text.
class Choices {
 public:
  explicit Choices(std::string_view input) {
    for (const char c : input) state_ = (state_ * 31) + static_cast<unsigned char>(c);
  }
  std::size_t below(std::size_t count) {
    state_ = (state_ * 6364136223846793005U) + 1442695040888963407U;
    return (state_ >> 33U) % count;
  }

 private:
  std::uint64_t state_ = 0;
};

void check_places(const hcl::Item& block, std::string_view text, bool is_valid) {
  auto done = block.value_offset;
  for (const auto& item : block.items) {
    must(done <= item.begin && item.begin < item.value_offset && item.end <= block.end &&
             item.value_offset + item.value.size() <= item.end,
         "items lie in order within their block");
    must(!is_valid || hcl::compact(text.substr(done, item.begin - done)).empty(),
         "nothing but space and comments lies between items");
    done = item.end;
    if (item.is_block) check_places(item, text, is_valid);
  }
}

void choose_edits(const hcl::Item& block, Choices& choices, hcl::Edits& edits) {
  if (choices.below(3) == 0) edits[&block].additions = {"new = 1", "inner {\n  a = \"}\"\n}"};
  for (const auto& item : block.items) {
    const auto choice = choices.below(8);
    if (choice == 0) edits[&item].whole = "";
    if (choice == 1) edits[&item].whole = "other \"x\" {\n\n  b = 2 # ours\n}";
    if (item.is_block) {
      choose_edits(item, choices, edits);
    } else if (choice == 2) {
      edits[&item].value = "merge(\n  a,\n)";
    } else if (choice == 3) {
      edits[&item] = {{}, hcl::with_reference(item.value, "var.a", "local.b"), true};
    }
  }
}

std::multiset<std::string> toml_comments(const std::string& bytes) {
  const auto text = decode_legacy_text(bytes);
  std::multiset<std::string> comments;
  for (const auto& [begin, end] : checkout::TomlLayout(text).comments)
    comments.insert(text.substr(begin, end - begin));
  return comments;
}

}  // namespace

bool hcl_reader(std::string_view input) {
  if (const auto native = wiring::json_as_hcl(std::string(input))) {
    check_places(hcl::parse(*native), *native, false);
    return true;
  }
  const auto file = hcl::parse(input);
  check_places(file, input, !file.problem);
  for (const auto& [thumbprint, note] : wiring::entry_notes(file))
    must(is_plain_text(note), "a note fits the ledger");
  if (file.problem) return false;
  const auto longer = std::string(input) + "\nlast \"one\" {}\n";
  const auto again = hcl::parse(longer);
  must(!again.problem && again.items.size() == file.items.size() + 1,
       "a file that was understood hides nothing that follows it");
  return true;
}

bool hcl_editor(std::string_view input) {
  const auto file = hcl::parse(input);
  // Terraform takes a byte order mark only at the start, and there a removal could put a second.
  if (file.problem || input.find("\xEF\xBB\xBF", 1) != std::string_view::npos) return false;
  must(hcl::edited(file, {}, input) == input, "what is not edited keeps its bytes");
  Choices choices(input);
  hcl::Edits edits;
  choose_edits(file, choices, edits);
  must(hcl::reads_as_intended(file, edits, hcl::edited(file, edits, input)),
       "every edit of a valid file says what was meant");
  return true;
}

bool settings_editor(std::string_view input) {
  using checkout::Setting;
  const std::string before(input);
  checkout::parse_settings(before);
  const std::array<std::optional<std::string>, 4> workspaces{{{}, "default", "a", "é.\"b"}};
  const std::array<std::pair<Setting, const char*>, 3> values{
      {{Setting::limit, "7"},
       {Setting::shape, "\"module\""},
       {Setting::gateway_id, "[\n  \"a\",\n  \"b#\",\n]"}}};
  Choices choices(input);
  const auto& workspace = workspaces.at(choices.below(workspaces.size()));
  const auto& [setting, value] = values.at(choices.below(values.size()));
  try {
    const auto after = checkout::with_setting(before, workspace, setting, value);
    must(toml_comments(after) == toml_comments(before), "the comments survive");
    must(checkout::with_setting(after, workspace, setting, value) == after,
         "the same edit again changes nothing");
  } catch (const Error& error) {
    throw std::logic_error(std::string("valid settings are refused: ") + error.what());
  }
  return true;
}

}  // namespace certledger::fuzz
