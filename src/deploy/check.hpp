// The nightly job: the verdict, what lies ahead, and whether someone could be revoked tonight. It
// changes nothing.
#pragma once

#include "deploy/enforce.hpp"

namespace certledger::deploy {

// `trace` is told of each read of a gateway.
Outcome check(const Site& site, SeenState state, const live::Announce& trace = {});

}  // namespace certledger::deploy
