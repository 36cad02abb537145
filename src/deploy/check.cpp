#include "deploy/check.hpp"

#include <utility>

#include "access/outlook.hpp"
#include "deploy/ca_source.hpp"

namespace certledger::deploy {

Outcome check(const Site& site, SeenState state, const live::Announce& trace) {
  Enforcer enforcer(site);
  enforcer.needs_clients = enforcer.checks_readiness = true;
  enforcer.trace = trace;
  auto outcome = enforcer.look(std::move(state));

  auto& verdict = outcome.verdict;
  for (auto& finding : verdict.scope.room) finding.severity = Severity::error;
  verdict.add(std::exchange(verdict.scope.room, {}));
  verdict.add(access::look_ahead(*outcome.standing->assessment, verdict));
  verdict.add(check_ca_directory(site, outcome.standing->known.inventory));
  verdict.add(site.ledger.check_signer());
  return outcome;
}

}  // namespace certledger::deploy
