// The other ledgers of a repository, such as each environment's.
#pragma once

#include <vector>

#include "checkout/open.hpp"

namespace certledger::checkout {

struct OtherLedger {
  Path path;
  ledger::Inventory inventory;  // With what the fetched branches have of it.
};

// Those that another has taken over from are left out.
std::vector<OtherLedger> other_ledgers(ExaminedLedger& ledger);

// This person's records there.
ledger::Records records_of(const ledger::Inventory& inventory, const std::string& name);

}  // namespace certledger::checkout
