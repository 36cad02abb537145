#include "base/text.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <set>
#include <utility>

namespace certledger {
namespace {

std::string shift_letters(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& c : result) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return result;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const auto cost = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (c == b[j] ? 0 : 1)});
      diagonal = std::exchange(row[j + 1], cost);
    }
  }
  return row.back();
}

}  // namespace

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower(std::string_view text) { return shift_letters(text, 'A', 'a'); }
std::string upper(std::string_view text) { return shift_letters(text, 'a', 'A'); }

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> found;
  for (text = trim(text); !text.empty(); text = trim(text.substr(found.back().size()))) {
    found.emplace_back(text.begin(), std::ranges::find_if(text, is_space));
  }
  return found;
}

std::string_view take_line(std::string_view& text) {
  const auto end = text.find('\n');
  const auto line = end == std::string_view::npos ? text : text.substr(0, end + 1);
  text.remove_prefix(line.size());
  return line;
}

std::size_t count_lines(std::string_view text) {
  std::size_t count = 0;
  while (take_line(text).ends_with('\n')) ++count;
  return count;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string result;
  for (const auto& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

std::string counted(std::size_t count, std::string_view noun) {
  auto text = std::to_string(count).append(" ").append(noun);
  if (count == 1) return text;
  return noun.ends_with("ry") ? text.substr(0, text.size() - 1) + "ies" : text + "s";
}

Strings abridged(Strings items, std::size_t most) {
  if (items.size() > most + 1) {
    const auto rest = items.size() - most;
    items.resize(most);
    items.push_back("and " + std::to_string(rest) + " more");
  }
  return items;
}

std::string shell_word(std::string_view text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](char c) {
    return is_alphanumeric(c) || contains("_-./@:+,", {&c, 1});
  });
  return plain ? std::string(text) : "'" + replace_all(text, "'", "'\\''") + "'";
}

bool glob_matches(std::string_view pattern, std::string_view text) {
  const auto escaped = replace_all(replace_all(pattern, "\\", "\\\\"), "[", "\\[");
  return fnmatch(escaped.c_str(), std::string(text).c_str(), 0) == 0;
}

bool selected_by(const Strings& patterns, std::string_view text) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return glob_matches(pattern, text);
         });
}

Strings nearest(std::string_view typed, const Strings& candidates) {
  const auto wanted = lower(typed);
  std::set<std::pair<std::size_t, std::string>> ranked;
  for (const auto& candidate : candidates) {
    const auto folded = lower(candidate);
    ranked.emplace(contains(folded, wanted) ? 1 : edit_distance(wanted, folded), candidate);
  }
  Strings best;
  for (const auto& [distance, candidate] : ranked) {
    if (best.size() == 5 || distance > std::max<std::size_t>(2, wanted.size() / 2)) break;
    best.push_back(candidate);
  }
  return best;
}

}  // namespace certledger
