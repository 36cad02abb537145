// What people should hear about a change although it is right: that it stops less than it seems to.
#pragma once

#include "access/change.hpp"

namespace certledger::access {

// A warning for each CA that these statements revoke, since that stops none of its certificates.
Findings revoked_authorities(const Inventory& inventory, const ledger::Statements& statements);

}  // namespace certledger::access
