// What people wrote beside the entries that they kept by hand, such as who left and why.
#pragma once

#include <map>
#include <string>

#include "base/id.hpp"
#include "wiring/hcl.hpp"

namespace certledger::wiring {

using EntryNotes = std::map<Thumbprint, std::string>;

// The comments right above, inside and after each block that revokes a thumbprint, as one line that
// a ledger can hold.
EntryNotes entry_notes(const hcl::Item& block);

}  // namespace certledger::wiring
