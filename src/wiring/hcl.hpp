// The one reader of HCL. It evaluates nothing. Tokens and items are views of the text, which must
// outlive them, and say where they stand in it, so that a file can be edited in place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace certledger::wiring::hcl {

struct Token {
  enum class Kind : std::uint8_t {
    word,     // A name, a number, or several of them with dots between.
    quoted,   // With its quotes, and any templates inside it.
    heredoc,  // From "<<" to the end of its closing mark.
    mark,     // Any other single character.
    end,      // Of the text. A string or a comment that is never closed is that too.
  };
  Kind kind = Kind::end;
  std::string_view text;
  std::size_t offset = 0;
  bool starts_line = false;

  [[nodiscard]] bool is(char mark) const { return kind == Kind::mark && text.front() == mark; }
  [[nodiscard]] std::size_t end() const { return offset + text.size(); }
};

// Passes over spaces and comments.
class Tokenizer {
 public:
  explicit Tokenizer(std::string_view text);
  [[nodiscard]] const Token& peek() const { return next_; }
  Token take();
  bool take(char mark);  // Only if it is next.

 private:
  std::string_view text_;
  Token next_;
};

// An attribute or a block.
struct Item {
  std::string_view name;
  Strings labels;
  bool is_block = false;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string_view value;  // An attribute's expression, or what is between a block's braces.
  std::size_t value_offset = 0;
  std::vector<Item> items;

  // The first with this name, whose labels start with these.
  [[nodiscard]] const Item* find(std::string_view wanted, const Strings& first_labels = {}) const;
  [[nodiscard]] std::string_view attribute(std::string_view wanted) const;  // Empty if absent.
};

// A file, as a block. What makes no sense is passed over, since Terraform reports it better.
Item parse(std::string_view text);

// The tokens without the spaces and comments between them.
std::string compact(std::string_view expression);
std::string_view unquoted(std::string_view text);
std::size_t line_at(std::string_view text, std::size_t offset);

}  // namespace certledger::wiring::hcl
