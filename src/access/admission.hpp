// What holds for every certificate that comes into the ledger, whichever command brings it.
// checkout::commit puts each change through this.
#pragma once

#include "access/change.hpp"

namespace certledger::access {

// Revokes whatever an earlier revocation covers once the change is made, with a warning that names
// it, and marks as barred each new certificate that would let a leaver in.
//
// A barred certificate is recorded all the same. It works whether we record it or not, and once
// Terraform has destroyed it, nothing but its record could get it revoked.
void admit(const ledger::Entries& valid, const Inventory& inventory, Change& change, Time now);

// What someone will still have to decide once the change is made, as errors.
Findings check_admitted(const ledger::Entries& valid, const Inventory& inventory, Change change,
                        Time now);

}  // namespace certledger::access
