// Where the keys and values of a TOML file stand, which its parser does not say. The text must have
// been parsed already: nothing is checked here.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace certledger::checkout {

struct TomlLayout {
  struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
  };
  // A [heading], or a key with its value.
  struct Entry {
    Strings path;                // From the top of the file.
    std::size_t under = 0;       // How many of its parts a heading or an inline table gives.
    bool is_inline = false;      // It stands in an inline table.
    std::size_t line_begin = 0;  // Of the line on which its statement starts.
    Span value;                  // Of a heading, the heading itself.
    std::vector<Span> members;   // The values in an array or an inline table.
  };

  explicit TomlLayout(std::string_view text);

  std::vector<Entry> entries;
  std::vector<Span> comments;  // Without their line ends.
};

}  // namespace certledger::checkout
