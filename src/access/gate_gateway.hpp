// The gate's rules about one gateway: after the plan, it must refuse whoever is revoked or gone.
#pragma once

#include "access/gate.hpp"

namespace certledger::access {

// Findings, by what they mean to a reviewer.
struct Objections {
  Findings unseen;    // The input does not show who has access.
  Findings mendable;  // `certledger apply` puts them right.
  Findings others;
};

// `revoking` is what will be revoked by the time of the apply, besides what the ledger has.
void check_planned_gateway(const Assessment& plan, const AssessedGateway& gateway,
                           const std::set<Thumbprint>& revoking, Objections& objections);

// The rest hold for a live gateway too.
enum class Side : std::uint8_t { before, after };

// Whom it trusts, how it authenticates, and its list in itself. Says in `result` whether it was
// examined and how full it is.
Findings check_gateway(const Assessment& assessment, const AssessedGateway& gateway, Side side,
                       GateResult& result);

// For a gateway whose roots cannot all be read.
Findings check_unseen_roots(const Assessment& assessment, const AssessedGateway& gateway, Side side,
                            const char* hint);

// Whether --gateway and the settings select what they should, and hide nothing.
Findings check_selection(const Assessment& assessment, Side side, GateResult& result);

}  // namespace certledger::access
