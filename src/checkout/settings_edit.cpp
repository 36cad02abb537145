#include "checkout/settings_edit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/unicode.hpp"
#include "checkout/toml_layout.hpp"
#include "wiring/hcl_edit.hpp"

namespace certledger::checkout {
namespace {

std::string dotted_key(const Strings& path, std::size_t from) {
  Strings parts;
  for (auto i = from; i < path.size(); ++i) {
    const bool is_workspace = i == 1 && path.front() == "workspace";
    parts.push_back(is_workspace ? replace_all(trim(Json(path[i]).text()), "\x7F", "\\u007F")
                                 : path[i]);
  }
  return join(parts, ".");
}

bool lies_under(const Strings& path, const Strings& table) {
  return std::ranges::mismatch(table, path).in1 == table.end();
}

class SettingsEditor {
 public:
  SettingsEditor(const std::string& text, Strings path, std::string value)
      : text_(text), layout_(text), path_(std::move(path)), value_(std::move(value)) {}

  // TOML lets a table be written in one place only, so a new key joins its neighbours there.
  std::string edited() && {
    const Strings table(path_.begin(), path_.end() - 1);
    const Entry* inline_table = nullptr;
    const Entry* neighbour = nullptr;
    for (const auto& entry : layout_.entries) {
      if (entry.path == path_) return std::move(*this).replace(entry);
      if (text_[entry.value.begin] == '{' && lies_under(table, entry.path) &&
          inline_table == nullptr)
        inline_table = &entry;
      if (!entry.is_inline && entry.under <= table.size() && lies_under(entry.path, table))
        neighbour = &entry;
    }
    if (inline_table != nullptr) {
      add_to(*inline_table);
    } else if (neighbour != nullptr) {
      add_line(std::min(text_.find('\n', neighbour->value.end), text_.size() - 1) + 1,
               assignment(neighbour->under));
    } else if (table.empty()) {
      add_line(0, assignment(0));
    } else {
      add_line(text_.size(), fmt::format("{}[{}]\n{}", text_.empty() ? "" : "\n",
                                         dotted_key(table, 0), assignment(table.size())));
    }
    return std::move(text_);
  }

 private:
  using Entry = TomlLayout::Entry;

  // Offsets stay right as long as later places are changed first.
  void splice(std::size_t begin, std::size_t end, const std::string& part) {
    text_.replace(begin, end - begin, wiring::with_line_ends_of(text_, part));
  }

  [[nodiscard]] std::string assignment(std::size_t from) const {
    return dotted_key(path_, from) + " = " + value_;
  }

  void add_line(std::size_t at, const std::string& line) {
    splice(at, at, (at > 0 && text_[at - 1] != '\n' ? "\n" : "") + line + "\n");
  }

  void add_to(const Entry& table) {
    const auto member = assignment(table.path.size());
    if (table.members.empty()) {
      splice(table.value.begin, table.value.end, "{ " + member + " }");
    } else {
      splice(table.members.back().end, table.members.back().end, ", " + member);
    }
  }

  // An array that only grows keeps its lines, since a comment there is about the value beside it.
  bool extend(const Entry& old) {
    const auto line = "a = " + value_;
    const auto fresh = TomlLayout(line).entries.back().members;
    const auto& members = old.members;
    const auto spelt = [](const std::string& text, TomlLayout::Span span) {
      return text.substr(span.begin, span.end - span.begin);
    };
    const auto is_same = [&](TomlLayout::Span ours, TomlLayout::Span theirs) {
      return replace_all(spelt(text_, ours), "'", "\"") == spelt(line, theirs);
    };
    if (members.empty() || std::ranges::mismatch(members, fresh, is_same).in1 != members.end())
      return false;
    const auto last = members.back().end;
    const auto line_end = text_.find_first_of("\r\n", last);
    const bool has_lines = line_end < old.value.end;
    std::string more;
    for (auto i = members.size(); i < fresh.size(); ++i)
      more += has_lines ? "\n  " + spelt(line, fresh[i]) + "," : ", " + spelt(line, fresh[i]);
    if (!has_lines || more.empty()) {
      splice(last, last, more);
      return true;
    }
    auto comma = text_.find_first_of(",#]", last);
    while (text_[comma] == '#') comma = text_.find_first_of(",#]", text_.find('\n', comma));
    if (text_[comma] == ',' && comma > line_end) return false;
    const bool has_comma = text_[comma] == ',';
    splice(line_end, line_end, more);
    if (!has_comma) splice(last, last, ",");
    return true;
  }

  std::string replace(const Entry& old) && {
    if (extend(old)) return std::move(text_);
    std::string comments;
    for (const auto& [begin, end] : layout_.comments) {
      if (begin > old.value.begin && end < old.value.end)
        comments += text_.substr(begin, end - begin) + "\n";
    }
    splice(old.value.begin, old.value.end, value_);
    splice(old.line_begin, old.line_begin, comments);
    return std::move(text_);
  }

  std::string text_;
  TomlLayout layout_;
  Strings path_;
  std::string value_;
};

std::string as_utf16(std::string_view text, bool big_endian) {
  std::string bytes;
  const auto put = [&](char32_t unit) {
    const auto high = static_cast<char>(unit >> 8U);
    const auto low = static_cast<char>(unit & 0xFFU);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  };
  while (!text.empty()) {
    const char32_t c = take_character(text);
    if (c > 0xFFFF) put(0xD800 + ((c - 0x10000) >> 10U));
    put(c > 0xFFFF ? 0xDC00 + (c & 0x3FFU) : c);
  }
  return bytes;
}

// Each character that `model` has is spelt as it is there.
std::string as_single_bytes(std::string_view text, const std::string& model) {
  const auto decoded = decode_legacy_text(model);
  std::map<char32_t, char> bytes_of;
  std::string_view rest = decoded;
  for (const char byte : decode_text(model)) bytes_of[take_character(rest)] = byte;
  std::string bytes;
  while (!text.empty()) {
    const char32_t c = take_character(text);
    bytes += bytes_of.contains(c) ? bytes_of[c] : static_cast<char>(c);
  }
  return bytes;
}

// UTF-8, if the encoding of `model` cannot spell the text.
std::string encoded_like(const std::string& model, const std::string& text) {
  const std::string mark = "\xEF\xBB\xBF";
  auto bytes = model.starts_with(mark) ? mark + text : text;
  if (is_utf16(model)) {
    const bool is_marked = model.starts_with("\xFF\xFE") || model.starts_with("\xFE\xFF");
    bytes = as_utf16(is_marked ? mark + text : text, model[0] == '\xFE' || model[0] == '\0');
  } else if (decode_text(model) != decode_legacy_text(model)) {
    bytes = as_single_bytes(text, model);
  }
  try {
    return decode_legacy_text(bytes) == text ? bytes : text;
  } catch (const Error&) {
    return text;
  }
}

bool says_just(const std::string& bytes, const SettingsFile& intended) {
  try {
    const auto found = parse_settings(bytes);
    return found.common == intended.common && found.workspaces == intended.workspaces;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string with_setting(const std::string& bytes, const std::optional<std::string>& workspace,
                         Setting setting, const std::string& value) {
  const std::string name(name_of(setting));
  auto intended = parse_settings(bytes);
  (workspace ? intended.workspaces[*workspace] : intended.common)[setting] =
      parse_settings(name + " = " + value).common.at(setting);
  const auto path = workspace ? Strings{"workspace", *workspace, name} : Strings{name};
  auto after = encoded_like(bytes, SettingsEditor(decode_legacy_text(bytes), path, value).edited());
  if (says_just(after, intended)) return after;
  throw refused("edit-by-hand",
                fmt::format("{} would not say what is meant once it is edited", settings_name),
                "set this there by hand, and run this command again",
                {dotted_key(path, 0) + " = " + replace_all(value, "\n", " ")});
}

}  // namespace certledger::checkout
