// Revoking people in every ledger of the repository. Each environment has its own directory,
// workspace and gateways, so each gets a certledger of its own, and they run side by side.
#pragma once

#include "cli/context.hpp"

namespace certledger::cli {

struct Everywhere {
  Strings names;
  ledger::Reason reason = ledger::Reason::unspecified;
  bool now = false;
  bool push = false;
};

// With `has_consent` it does not ask. One environment's failure stops no other.
Status revoke_everywhere(const Everywhere& request, bool has_consent, Context& context);

// A warning for each other ledger in which one of them is still active.
Findings check_elsewhere(const Everywhere& request, Context& context);

}  // namespace certledger::cli
