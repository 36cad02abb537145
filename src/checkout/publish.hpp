// What --push does: it sends the entries that the remote lacks, and the files derived from them, on
// top of the remote's newest commit. The user's other commits and changes stay here.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "checkout/open.hpp"
#include "ledger/order.hpp"

namespace certledger::checkout {

struct Published {
  std::string branch;           // "origin/main". Empty if the remote had everything.
  std::string awaits_merge_to;  // The branch that refused the push, if one did.
  bool is_head = false;         // This checkout has the very commit that was pushed.
  git::Revision target;         // The branch that colleagues deploy from, before the push.
};

// The derived files for a version of the ledger, by their paths in the repository. `base` is the
// commit that they go on top of, and `merged` has its entries and ours.
using Derive = std::function<std::map<std::string, std::string>(
    const ObjectId& base, const ledger::Entries& before, const ledger::Entries& merged)>;

// With `head_is_ours`, HEAD holds nothing but the ledger's change, and may be sent as it is.
Published publish(ExaminedLedger& ledger, bool head_is_ours, std::optional<ledger::Order> order,
                  const Derive& derive);

}  // namespace certledger::checkout
