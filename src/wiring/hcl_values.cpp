#include "wiring/hcl_values.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"
#include "wiring/hcl.hpp"

namespace certledger::wiring {
namespace {

using hcl::Token;

bool is_literal_word(std::string_view text) {
  return text == "true" || text == "false" || text == "null" ||
         (text.size() < 30 && text.find_first_not_of("0123456789.-") == std::string_view::npos);
}

class Literals {
 public:
  explicit Literals(std::string_view text) : text_(text), tokens_(text) {}

  std::string file() {
    auto json = members(0);
    if (tokens_.peek().kind != Token::Kind::end) throw not_literal(tokens_.peek());
    return json;
  }

 private:
  [[nodiscard]] Error not_literal(const Token& token) const {
    if (token.kind == Token::Kind::end)
      return bad_input("it is HCL that is cut short", "give the whole file");
    return bad_input(fmt::format("it is HCL, and line {} has more than literal values, so only "
                                 "Terraform can tell what it holds",
                                 hcl::line_at(text_, token.offset)),
                     "put the list's name in: echo 'jsonencode({revoked = local.NAME})' | "
                     "terraform console | certledger import -");
  }

  // HCL's escapes are JSON's, apart from those of templates.
  [[nodiscard]] std::string string(const Token& token) const {
    if (token.kind == Token::Kind::word) return fmt::format("\"{}\"", token.text);
    const auto bare = replace_all(replace_all(token.text, "$${", ""), "%%{", "");
    if (token.kind != Token::Kind::quoted || contains(bare, "${") || contains(bare, "%{"))
      throw not_literal(token);
    return replace_all(replace_all(replace_all(token.text, "$${", "${"), "%%{", "%{"), "\t", "\\t");
  }

  std::string members(std::size_t depth) {
    Strings parts;
    while (tokens_.peek().kind != Token::Kind::end && !tokens_.peek().is('}')) {
      const auto key = string(tokens_.take());
      if (!tokens_.take('=') && !tokens_.take(':')) throw not_literal(tokens_.peek());
      parts.push_back(key + ":" + value(depth));
      tokens_.take(',');
    }
    return "{" + join(parts, ",") + "}";
  }

  std::string items(std::size_t depth) {
    Strings parts;
    for (bool more = true; !tokens_.take(']'); more = tokens_.take(',')) {
      if (!more) throw not_literal(tokens_.peek());
      parts.push_back(value(depth));
    }
    return "[" + join(parts, ",") + "]";
  }

  std::string value(std::size_t depth) {
    if (depth >= limits::ledger_nesting)
      throw bad_input(
          fmt::format("its HCL is over the limit of {} levels of nesting", limits::ledger_nesting),
          "check that it is the right file");
    const auto token = tokens_.take();
    auto text = token.text;
    if (token.is('[')) return items(depth + 1);
    if (token.is('{')) {
      auto object = members(depth + 1);
      if (!tokens_.take('}')) throw not_literal(tokens_.peek());
      return object;
    }
    if (token.kind == Token::Kind::heredoc) {
      take_line(text);
      return Json(trim(text.substr(0, text.rfind('\n') + 1))).text();
    }
    if (token.kind == Token::Kind::word && !is_literal_word(text)) throw not_literal(token);
    return is_letter(text.empty() ? '"' : text.front()) ? std::string(text) : string(token);
  }

  std::string_view text_;
  hcl::Tokenizer tokens_;
};

}  // namespace

// Whether it starts with an assignment or a block. "CN=ana" and "sep=;" are neither.
bool looks_like_hcl(std::string_view text) {
  hcl::Tokenizer tokens(text);
  const auto name = tokens.take().text;
  if (name.empty() || !is_letter(name.front()) || name == upper(name)) return false;
  if (!tokens.take('=')) {
    while (tokens.peek().kind == Token::Kind::quoted) tokens.take();
    return tokens.peek().is('{');
  }
  if (name == "sep" || name == "subject" || name == "issuer") return false;
  const auto value = tokens.take();
  if (value.kind == Token::Kind::mark) return value.is('[') || value.is('{') || value.is('(');
  if (value.kind == Token::Kind::end) return contains(text, "\"") || contains(text, "<<");
  return value.kind != Token::Kind::word || is_literal_word(value.text) ||
         contains(value.text, ".") || tokens.peek().is('(');
}

std::string hcl_as_json(std::string_view text) { return Literals(text).file(); }

}  // namespace certledger::wiring
