// Edits one file of HCL. What is not edited keeps its bytes, and no comment is ever lost: one from
// inside what is replaced or removed is put in front of its place.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "wiring/hcl.hpp"

namespace certledger::wiring::hcl {

// Texts are given with line feeds and no indentation.
struct Edit {
  std::optional<std::string> whole;  // In place of the item. Empty to remove it.
  std::optional<std::string> value;  // In place of an attribute's expression.
  bool is_laid_out = false;          // The value is the old one with words changed.
  Strings additions;                 // At the end of a block, or of the file.
};
using Edits = std::map<const Item*, Edit>;

// New lines end as those of `model` do.
std::string edited(const File& file, const Edits& edits, std::string_view model);

// Reads `after` afresh. Whether it has the items of `file` with just these edits, and its comments.
bool reads_as_intended(const File& file, const Edits& edits, std::string_view after);

// `expression`, with `to` for each reference that starts with `from`, also inside templates.
std::string with_reference(std::string_view expression, std::string_view from, std::string_view to);

}  // namespace certledger::wiring::hcl

namespace certledger::wiring {

// `text`, with the line ends that `model` has.
std::string with_line_ends_of(std::string_view model, std::string_view text);

}  // namespace certledger::wiring
