// "Ever issued minus active": what to record and what to revoke, given what Terraform holds.
#pragma once

#include "access/assessment.hpp"

namespace certledger::access {

struct Derivation : Change {
  // Each is described.
  Strings recorded;
  Strings departed;
  Strings covered;  // By an earlier revocation of their holder or their key.
  Strings running_out;
};

// `before` is the ledger as it was before the apply that left this state, and `issued` what that
// apply made. No revocation by name of that time covers those.
struct Applied {
  const Inventory* before = nullptr;
  std::set<Thumbprint> issued;
};

Derivation derive(const Assessment& assessment, const Applied& applied = {});

// Only what earlier revocations cover, which holds in any state and needs nobody's consent.
Derivation revoke_covered(const Assessment& assessment);

// All the inputs as one. It is as old as its oldest plan, and is the ledger's state if one is.
Snapshot united(const std::vector<Snapshot>& inputs, const Inventory& inventory);

// The ledger's certificates that may be gone, since their resources could not be read.
Finding unread_resources(const ledger::Records& records);

}  // namespace certledger::access
