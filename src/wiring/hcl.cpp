#include "wiring/hcl.hpp"

#include <algorithm>

#include "base/limits.hpp"

namespace certledger::wiring::hcl {
namespace {

using Kind = Token::Kind;
constexpr auto unclosed = std::string_view::npos;

// Each of these gives the length of what `rest` starts with.
std::size_t space_length(std::string_view rest) {
  if (rest.starts_with('#') || rest.starts_with("//"))
    return std::min(rest.find_first_of("\r\n"), rest.size());
  if (rest.starts_with("/*")) return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
  return !rest.empty() && is_space(rest.front()) ? 1 : 0;
}

std::size_t word_length(std::string_view rest) {
  const auto* const end = std::ranges::find_if_not(rest, [](char c) {
    return is_alphanumeric(c) || c == '_' || c == '-' || c == '.' || (c & 0x80) != 0;
  });
  return static_cast<std::size_t>(end - rest.begin());
}

// A template inside a string may hold braces and further strings.
std::size_t quoted_length(std::string_view rest) {
  std::string closers = "\"";
  std::size_t at = 1;
  for (; at < rest.size() && !closers.empty(); ++at) {
    const auto here = rest.substr(at);
    if (here.front() == closers.back()) {
      closers.pop_back();
    } else if (closers.back() == '}') {
      if (here.front() == '"') closers += '"';
      if (here.front() == '{') closers += '}';
    } else if (here.starts_with("${") || here.starts_with("%{")) {
      closers += '}';
      ++at;
    } else if (here.starts_with('\\') || here.starts_with("$${") || here.starts_with("%%{")) {
      ++at;
    }
  }
  return closers.empty() ? at : unclosed;
}

std::size_t heredoc_length(std::string_view whole) {
  auto rest = whole.substr(whole.starts_with("<<-") ? 3 : 2);
  const auto mark = trim(take_line(rest));
  while (!rest.empty()) {
    const auto line = trim(take_line(rest));
    if (line == mark) return static_cast<std::size_t>(line.data() - whole.data()) + line.size();
  }
  return unclosed;
}

Token token_at(std::string_view text, std::size_t from) {
  auto at = from;
  while (const auto length = space_length(text.substr(at))) at += length;
  const auto rest = text.substr(at);
  const auto token = [&](Kind kind, std::size_t length) {
    if (rest.empty() || length == unclosed) return Token{.offset = text.size()};
    return Token{kind, rest.substr(0, length), at, contains(text.substr(from, at - from), "\n")};
  };
  if (rest.starts_with('"')) return token(Kind::quoted, quoted_length(rest));
  if (rest.starts_with("<<") && word_length(rest.substr(2)) > 0)
    return token(Kind::heredoc, heredoc_length(rest));
  const auto length = word_length(rest);
  return length > 0 ? token(Kind::word, length) : token(Kind::mark, 1);
}

// An expression ends with its line or its block, unless a bracket is open. Returns where.
std::size_t pass_expression(Tokenizer& tokens) {
  auto end = tokens.peek().offset;
  std::size_t open = 0;
  while (tokens.peek().kind != Kind::end && (open > 0 || !tokens.peek().is('}'))) {
    const auto token = tokens.take();
    end = token.end();
    if (token.is('(') || token.is('[') || token.is('{')) ++open;
    if (open > 0 && (token.is(')') || token.is(']') || token.is('}'))) --open;
    if (open == 0 && tokens.peek().starts_line) break;
  }
  return end;
}

std::vector<Item> parse_items(std::string_view text, Tokenizer& tokens, std::size_t depth) {
  std::vector<Item> items;
  while (tokens.peek().kind != Kind::end && (depth == 0 || !tokens.peek().is('}'))) {
    const auto name = tokens.take();
    if (name.kind != Kind::word) continue;
    Item item{.name = name.text, .begin = name.offset};
    while (tokens.peek().kind == Kind::word || tokens.peek().kind == Kind::quoted)
      item.labels.emplace_back(unquoted(tokens.take().text));
    if (tokens.take('=')) {
      item.value_offset = tokens.peek().offset;
      item.end = pass_expression(tokens);
      item.value = text.substr(item.value_offset, item.end - item.value_offset);
    } else if (tokens.peek().is('{') && depth < limits::ledger_nesting) {
      item.is_block = true;
      item.value_offset = tokens.take().end();
      item.items = parse_items(text, tokens, depth + 1);
      item.value = text.substr(item.value_offset, tokens.peek().offset - item.value_offset);
      item.end = tokens.take().end();
    } else {
      continue;
    }
    items.push_back(std::move(item));
  }
  return items;
}

}  // namespace

Tokenizer::Tokenizer(std::string_view text)
    : text_(text), next_(token_at(text, text.starts_with("\xEF\xBB\xBF") ? 3 : 0)) {}

Token Tokenizer::take() {
  const auto token = next_;
  next_ = token_at(text_, token.end());
  return token;
}

bool Tokenizer::take(char mark) { return next_.is(mark) && take().is(mark); }

const Item* Item::find(std::string_view wanted, const Strings& first_labels) const {
  const auto found = std::ranges::find_if(items, [&](const Item& item) {
    return item.name == wanted &&
           std::ranges::mismatch(first_labels, item.labels).in1 == first_labels.end();
  });
  return found != items.end() ? &*found : nullptr;
}

std::string_view Item::attribute(std::string_view wanted) const {
  const auto* item = find(wanted);
  return item != nullptr && !item->is_block ? item->value : std::string_view();
}

Item parse(std::string_view text) {
  Tokenizer tokens(text);
  return {
      .is_block = true, .end = text.size(), .value = text, .items = parse_items(text, tokens, 0)};
}

std::string compact(std::string_view expression) {
  std::string result;
  for (Tokenizer tokens(expression); tokens.peek().kind != Kind::end;) result += tokens.take().text;
  return result;
}

std::string_view unquoted(std::string_view text) {
  return text.size() >= 2 && text.starts_with('"') ? text.substr(1, text.size() - 2) : text;
}

std::size_t line_at(std::string_view text, std::size_t offset) {
  return count_lines(text.substr(0, offset)) + 1;
}

}  // namespace certledger::wiring::hcl
