// Where a new entry goes in the file. The place has no meaning, but it decides whether two
// branches conflict on a forge that ignores merge=union.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ledger/document.hpp"
#include "ledger/rebuild.hpp"

namespace certledger::ledger {

enum class Order : std::uint8_t { append, id };

// The comments that open a new ledger. They say in which order it is kept, so that this goes with
// the file, and a ledger that says nothing is appended to as it always was.
std::string new_heading(Order order);
Order order_of(std::string_view text);

// The document's text with these entries in it. No line is changed or moved. By id, an entry goes
// after as many entries as have a lower id. That keeps a sorted file sorted, and spreads new
// entries just as evenly over a file that was appended to before. By default the
// order is the file's own.
std::string with_entries(const Document& document, Entries fresh, std::optional<Order> order);

// The rebuilt text, sorted by id if only conflicts and lost entries kept `old` from being so.
std::string in_id_order(const Document& old, const Rebuilt& rebuilt);

}  // namespace certledger::ledger
