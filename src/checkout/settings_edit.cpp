#include "checkout/settings_edit.hpp"

#include <fmt/format.h>

#include "wiring/sources.hpp"

namespace certledger::checkout {

// What a settings file can hold is also made of HCL's tokens, but for TOML's single quotes.
std::string with_setting(const std::string& text, const std::optional<std::string>& workspace,
                         Setting setting, const std::string& value) {
  const auto spliced = [&](std::size_t begin, std::size_t end, const std::string& part) {
    return text.substr(0, begin) + wiring::with_line_ends_of(text, part) + text.substr(end);
  };
  const auto wanted = workspace ? "[workspace." + *workspace + "]" : "";
  std::string table;
  // Where the wanted table's last line ends.
  auto table_end =
      workspace ? std::string::npos : std::size_t{text.starts_with("\xEF\xBB\xBF") ? 3U : 0U};
  for (wiring::hcl::Tokenizer tokens(text); !tokens.peek().text.empty();) {
    const auto first = tokens.take();
    const bool is_key = tokens.take('=');
    const auto value_start = tokens.peek().offset;
    auto end = first.end();
    for (bool open = false; !tokens.peek().text.empty() && (open || !tokens.peek().starts_line);) {
      const auto token = tokens.take();
      open = is_key && (token.is('[') || (open && !token.is(']')));
      end = token.end();
    }
    if (first.is('[')) {
      table = text.substr(first.offset, end - first.offset);
      std::erase_if(table, [](char c) { return is_space(c) || c == '"' || c == '\''; });
    }
    if (table != wanted) continue;
    if (is_key && wiring::hcl::unquoted(first.text) == name_of(setting))
      return spliced(value_start, end, value);
    table_end = std::min(text.find('\n', end), text.size() - 1) + 1;
  }
  auto line = fmt::format("{} = {}\n", name_of(setting), value);
  if (table_end == std::string::npos) {
    table_end = text.size();
    line = fmt::format("{}[workspace.\"{}\"]\n{}", text.empty() ? "" : "\n", workspace.value_or(""),
                       line);
  }
  const bool ends_open = table_end == text.size() && !text.empty() && !text.ends_with('\n');
  return spliced(table_end, table_end, (ends_open ? "\n" : "") + line);
}

}  // namespace certledger::checkout
