// All that a sequence reaches outside itself. A test gives it a ledger and gateways in memory.
#pragma once

#include "deploy/gateways.hpp"
#include "deploy/ledger.hpp"

namespace certledger::deploy {

struct Site {
  const Deployment& deployment;
  Ledger& ledger;
  Gateways& gateways;
  live::Announce announce;
};

}  // namespace certledger::deploy
