// Rebuilds a ledger from every version that git has.
#pragma once

#include <optional>
#include <string>

#include "checkout/open.hpp"
#include "ledger/order.hpp"
#include "ledger/rebuild.hpp"

namespace certledger::edit {

struct RepairRequest {
  Strings drops;  // Entries to withdraw or discard, by the starts of their ids.
  std::optional<std::string> key;
  bool dry_run = false;
  std::optional<ledger::Order> order;  // By default the ledger's own.
};

struct Repair {
  bool needed = false;
  ledger::Rebuilt rebuilt;
  ledger::Entries signed_again;  // Of the restored ones: what stranded entries said.
  std::optional<Path> copy;      // Of the old text, if some of it was removed.
  Findings warnings;
};

Repair repair(checkout::ExaminedLedger& ledger, const RepairRequest& request,
              checkout::Prompter& prompter);

}  // namespace certledger::edit
