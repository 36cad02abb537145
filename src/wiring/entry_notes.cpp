#include "wiring/entry_notes.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "base/unicode.hpp"

namespace certledger::wiring {
namespace {

using Comments = std::vector<hcl::Token>;

// An empty line ends them, and one on the line where `gap` starts belongs to what stands there.
Comments comments_above(std::string_view gap) {
  auto comments = hcl::comments_in(gap);
  auto first = comments.end();
  for (auto next = gap.size(); first != comments.begin(); next = (--first)->offset) {
    const auto& comment = *(first - 1);
    if (count_lines(gap.substr(comment.end(), next - comment.end())) > 1 ||
        comment.offset < gap.find('\n'))
      break;
  }
  comments.erase(comments.begin(), first);
  return comments;
}

Comments comments_after(std::string_view gap) {
  auto comments = hcl::comments_in(gap);
  const auto line_end = gap.find('\n');
  std::erase_if(comments, [&](const hcl::Token& each) { return each.offset > line_end; });
  return comments;
}

void append_words(Strings& found, std::string_view comment) {
  if (comment.starts_with("/*")) comment = comment.substr(2, comment.size() - 4);
  for (auto line : split(comment, '\n')) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t#/*"), line.size()));
    for (const auto word : words(line)) found.push_back(escape_unplain(word, "\\"));
  }
}

std::string as_note(const std::vector<Comments>& groups) {
  Strings found;
  for (const auto& group : groups) {
    for (const auto& comment : group) append_words(found, comment.text);
  }
  std::string note;
  for (const auto& word : found) {
    if (note.size() + word.size() >= limits::text_bytes) break;
    note += (note.empty() ? "" : " ") + word;
  }
  return note;
}

}  // namespace

EntryNotes entry_notes(const hcl::Item& block) {
  const auto part = [&](std::size_t begin, std::size_t end) {
    return block.value.substr(begin - block.value_offset, end - begin);
  };
  EntryNotes notes;
  const auto& items = block.items;
  for (auto item = items.begin(); item != items.end(); ++item) {
    if (!item->is_block) continue;
    notes.merge(entry_notes(*item));
    if (!item->name.ends_with("revoked_certificate")) continue;
    std::string digits(hcl::unquoted(item->attribute("thumbprint")));
    std::erase_if(digits, [](char c) { return c == ':' || c == ' '; });
    const auto thumbprint = Thumbprint::parse(digits);
    if (!thumbprint) continue;
    const auto begin = item == items.begin() ? block.value_offset : (item - 1)->end;
    const auto end = item + 1 == items.end() ? block.end : (item + 1)->begin;
    const auto note = as_note({comments_above(part(begin, item->begin)),
                               hcl::comments_in(part(item->begin, item->end)),
                               comments_after(part(item->end, end))});
    if (!trim_invisible(note).empty()) notes.emplace(*thumbprint, note);
  }
  return notes;
}

}  // namespace certledger::wiring
