// The one reader of HCL. It evaluates nothing. Tokens and items are views of the text, which must
// outlive them, and say where they stand in it, so that a file can be edited in place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace certledger::wiring::hcl {

// The limits of one file. An item costs about a hundred bytes of memory, however short it is.
constexpr std::size_t most_bytes = std::size_t{16} << 20U;
constexpr std::size_t most_items = 500'000;
constexpr std::size_t deepest_nesting = 64;  // Of blocks, and of templates.

struct Token {
  enum class Kind : std::uint8_t {
    word,     // A name, a number, or several of them with dots between.
    quoted,   // With its quotes, and any templates inside it.
    heredoc,  // From "<<" to the end of its closing mark.
    mark,     // Any other single character.
    comment,  // Without its line end. Only `walk` shows these.
    end,      // Of the text. A string or a comment that is never closed is that too.
  };
  Kind kind = Kind::end;
  std::string_view text;
  std::size_t offset = 0;
  bool starts_line = false;  // A line break inside /* */ does not count.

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
  // Where the string or the comment starts that is never closed, once that is reached.
  [[nodiscard]] std::optional<std::size_t> unclosed() const { return unclosed_; }

 private:
  void advance(std::size_t from);

  std::string_view text_;
  Token next_;
  std::optional<std::size_t> unclosed_;
};

// Shows every word and comment in order, also those inside templates.
void walk(std::string_view text, const std::function<void(const Token&)>& visit);
std::vector<Token> comments_in(std::string_view text);

// An attribute or a block.
struct Item {
  std::string_view name;
  Strings labels;
  bool is_block = false;
  bool is_one_line = false;  // No line break follows the block's opening brace.
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string_view value;  // An attribute's expression, or what is between a block's braces.
  std::size_t value_offset = 0;
  std::vector<Item> items;

  // The first with this name, whose labels start with these.
  [[nodiscard]] const Item* find(std::string_view wanted, const Strings& first_labels = {}) const;
  [[nodiscard]] std::string_view attribute(std::string_view wanted) const;  // Empty if absent.
};

// A file, as a block.
struct File : Item {
  // The first place that makes no sense. Items may be missing from there on.
  std::optional<std::size_t> problem;
};

// Refuses only what has more than `most_items`.
File parse(std::string_view text);

// The tokens without the spaces and comments between them.
std::string compact(std::string_view expression);
std::string_view unquoted(std::string_view text);
std::size_t line_at(std::string_view text, std::size_t offset);

}  // namespace certledger::wiring::hcl
