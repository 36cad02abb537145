#include "wiring/hcl.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"

namespace certledger::wiring::hcl {
namespace {

using Kind = Token::Kind;
using Visitor = std::function<void(const Token&)>;
constexpr auto never = std::string_view::npos;

std::size_t after_byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
}

// A template holds tokens like any others, so its comments, strings and heredocs are read by the
// same rules. Each function takes the offset at which something starts, and gives that at which it
// ends, or `never`.
struct Scanner {
  std::string_view text;
  const Visitor* visit = nullptr;

  // An `end` that is not at the end of the text says where the unclosed part starts.
  [[nodiscard]] Token token_from(std::size_t at, std::size_t depth) const {
    for (bool starts_line = false;;) {
      for (; at < text.size() && is_space(text[at]); ++at) starts_line |= text[at] == '\n';
      if (at == text.size()) return {.offset = at};
      const auto [kind, end] = token_end(at, depth);
      if (end == never) return {.offset = at};
      const Token token{kind, text.substr(at, end - at), at, starts_line};
      if (visit != nullptr && (kind == Kind::word || kind == Kind::comment)) (*visit)(token);
      if (kind != Kind::comment) return token;
      at = end;
    }
  }

  [[nodiscard]] std::pair<Kind, std::size_t> token_end(std::size_t at, std::size_t depth) const {
    const auto rest = text.substr(at);
    if (rest.starts_with('#') || rest.starts_with("//")) return {Kind::comment, line_end(at)};
    if (rest.starts_with("/*")) {
      const auto close = text.find("*/", at + 2);
      return {Kind::comment, close == never ? never : close + 2};
    }
    if (rest.starts_with('"')) return {Kind::quoted, quoted_end(at, depth)};
    if (rest.starts_with("<<") && word_end(at + 2) > at + 2)
      return {Kind::heredoc, heredoc_end(at, depth)};
    const auto end = word_end(at);
    return end > at ? std::pair(Kind::word, end) : std::pair(Kind::mark, at + 1);
  }

  // A carriage return by itself ends no line.
  [[nodiscard]] std::size_t line_end(std::size_t at) const {
    const auto end = text.find('\n', at);
    if (end == never) return text.size();
    return end > at && text[end - 1] == '\r' ? end - 1 : end;
  }

  [[nodiscard]] std::size_t word_end(std::size_t at) const {
    const auto in_word = [](char c) {
      return is_alphanumeric(c) || c == '_' || c == '-' || c == '.' || (c & 0x80) != 0;
    };
    while (at < text.size() && in_word(text[at])) ++at;
    return at;
  }

  // Of one character, one escaped "${", or one whole "${ }" or "%{ }".
  [[nodiscard]] std::size_t piece_end(std::size_t at, std::size_t depth) const {
    if (text[at] != '$' && text[at] != '%') return at + 1;
    const auto rest = text.substr(at);
    if (rest.starts_with("$${") || rest.starts_with("%%{")) return at + 3;
    if (!rest.substr(1).starts_with('{')) return at + 1;
    if (depth == deepest_nesting) return never;
    at += 2;
    for (std::size_t open = 1; open > 0;) {
      const auto token = token_from(at, depth + 1);
      if (token.kind == Kind::end) return never;
      if (token.is('{')) ++open;
      if (token.is('}')) --open;
      at = token.end();
    }
    return at;
  }

  [[nodiscard]] std::size_t quoted_end(std::size_t at, std::size_t depth) const {
    for (++at; at < text.size() && text[at] != '\n';) {
      if (text[at] == '"') return at + 1;
      const bool escapes = text[at] == '\\' && !text.substr(at + 1).starts_with('\n');
      at = escapes ? at + 2 : piece_end(at, depth);
    }
    return never;
  }

  [[nodiscard]] std::size_t heredoc_end(std::size_t at, std::size_t depth) const {
    at += text[at + 2] == '-' ? 3U : 2U;
    const auto mark = trim(text.substr(at, line_end(at) - at));
    for (at = line_end(at); at < text.size() && !mark.empty();) {
      if (text[at] != '\n') {
        at = piece_end(at, depth);
        continue;
      }
      ++at;
      const auto line = trim(text.substr(at, line_end(at) - at));
      if (line == mark) return static_cast<std::size_t>(line.data() - text.data()) + line.size();
    }
    return never;
  }
};

// What makes no sense is noted and passed over, so that a question about the rest can be answered.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), tokens_(text) {}

  File file() && {
    File file{{.is_block = true, .end = text_.size(), .value = text_}};
    read_items(file, 0);
    file.problem = problem_;
    if (const auto unclosed = tokens_.unclosed(); unclosed && (!problem_ || at_end_))
      file.problem = unclosed;
    return file;
  }

 private:
  void expect(bool holds, std::size_t offset) {
    if (holds || problem_) return;
    problem_ = offset;
    at_end_ = !has_more();
  }

  [[nodiscard]] bool has_more() const { return tokens_.peek().kind != Kind::end; }

  // An expression ends with its line or its block, unless a bracket is open.
  void read_expression(Item& item) {
    item.end = item.value_offset = tokens_.peek().offset;
    expect(has_more() && !tokens_.peek().starts_line && !tokens_.peek().is('}'), item.begin);
    std::string closers;
    while (has_more() && (!closers.empty() || !tokens_.peek().is('}'))) {
      const auto token = tokens_.take();
      item.end = token.end();
      if (token.is('(')) closers += ')';
      if (token.is('[')) closers += ']';
      if (token.is('{')) closers += '}';
      if (token.is(')') || token.is(']') || token.is('}')) {
        expect(closers.ends_with(token.text), token.offset);
        if (!closers.empty()) closers.pop_back();
      }
      if (closers.empty() && tokens_.peek().starts_line) break;
    }
    expect(closers.empty(), item.begin);
    item.value = text_.substr(item.value_offset, item.end - item.value_offset);
  }

  void read_block(Item& item, std::size_t depth) {
    item.is_block = true;
    item.value_offset = tokens_.take().end();
    item.is_one_line = !tokens_.peek().starts_line;
    read_items(item, depth + 1);
    const auto close = tokens_.take();
    item.value = text_.substr(item.value_offset, close.offset - item.value_offset);
    item.end = close.end();
    expect(close.is('}') && close.starts_line != item.is_one_line, item.begin);
    expect(!item.is_one_line || item.items.empty() ||
               (item.items.size() == 1 && !item.items.front().is_block),
           item.begin);
  }

  void read_items(Item& block, std::size_t depth) {
    const auto is_next = [&](Kind kind) { return tokens_.peek().kind == kind; };
    while (has_more() && (depth == 0 || !tokens_.peek().is('}'))) {
      const auto name = tokens_.take();
      expect(name.kind == Kind::word && (name.starts_line || block.items.empty()), name.offset);
      if (name.kind != Kind::word) continue;
      count();
      Item item{.name = name.text, .begin = name.offset};
      for (; (is_next(Kind::word) || is_next(Kind::quoted)) && !tokens_.peek().starts_line; count())
        item.labels.emplace_back(unquoted(tokens_.take().text));
      expect(!tokens_.peek().starts_line, name.offset);
      if (tokens_.take('=')) {
        expect(item.labels.empty(), name.offset);
        read_expression(item);
      } else if (tokens_.peek().is('{') && depth < deepest_nesting) {
        read_block(item, depth);
      } else {
        expect(false, name.offset);
        continue;
      }
      block.items.push_back(std::move(item));
    }
  }

  void count() {
    if (++count_ <= most_items) return;
    throw bad_input(
        fmt::format("it is over the limit of {} blocks, labels and attributes", most_items),
        "split it into several files");
  }

  std::string_view text_;
  Tokenizer tokens_;
  std::size_t count_ = 0;
  std::optional<std::size_t> problem_;
  bool at_end_ = false;  // The problem may only be that the rest was hidden.
};

}  // namespace

Tokenizer::Tokenizer(std::string_view text) : text_(text) { advance(after_byte_order_mark(text)); }

void Tokenizer::advance(std::size_t from) {
  next_ = Scanner{text_}.token_from(from, 0);
  if (next_.kind != Kind::end || next_.offset == text_.size()) return;
  unclosed_ = next_.offset;
  next_.offset = text_.size();
}

Token Tokenizer::take() {
  const auto token = next_;
  advance(token.end());
  return token;
}

bool Tokenizer::take(char mark) { return next_.is(mark) && take().is(mark); }

void walk(std::string_view text, const Visitor& visit) {
  const Scanner scanner{text, &visit};
  auto token = scanner.token_from(after_byte_order_mark(text), 0);
  while (token.kind != Kind::end) token = scanner.token_from(token.end(), 0);
}

std::vector<Token> comments_in(std::string_view text) {
  std::vector<Token> comments;
  walk(text, [&](const Token& token) {
    if (token.kind == Kind::comment) comments.push_back(token);
  });
  return comments;
}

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

File parse(std::string_view text) { return Parser(text).file(); }

std::string compact(std::string_view expression) {
  std::string result;
  for (Tokenizer tokens(expression); tokens.peek().kind != Kind::end;) result += tokens.take().text;
  return replace_all(result, "\r\n", "\n");
}

std::string_view unquoted(std::string_view text) {
  return text.size() >= 2 && text.starts_with('"') ? text.substr(1, text.size() - 2) : text;
}

std::size_t line_at(std::string_view text, std::size_t offset) {
  return count_lines(text.substr(0, offset)) + 1;
}

}  // namespace certledger::wiring::hcl
