// Puts a ledger's revocations on live gateways, and ends the sessions that they should end.
#pragma once

#include <set>

#include "access/evidence.hpp"
#include "deploy/live_gateways.hpp"

namespace certledger::deploy {

struct GatewayOutcome {
  std::string name;
  std::string id;
  gateway::GatewayPtr gateway;  // As it was last read. Null after an error that kept it unread.
  bool written = false;
  bool is_evidence = false;       // See FoundGateways::serves.
  std::set<Thumbprint> in_force;  // The ledger's revocations that it was seen to refuse.
  ledger::Records added;          // Those that its list lacked before.
  Strings disconnected;           // People.
  Findings findings;

  [[nodiscard]] bool update_failed() const {
    return gateway && gateway->health == gateway::Health::failed;
  }
};

struct Enforcement {
  std::vector<GatewayOutcome> gateways;
  Findings findings;  // All of them: the search's, each gateway's, and those about the whole.
  Status status = Status::fine;
  std::vector<access::Observation> observations;  // What is worth recording as evidence.
};

enum class Reach : std::uint8_t {
  dry_run,  // `added` and `disconnected` say what would be done.
  lists,
  lists_and_sessions,
};

// One gateway's failure never stops another. The result points into `inventory`.
Enforcement enforce(const FoundGateways& found, const ledger::Inventory& inventory, Reach reach,
                    const live::Announce& announce);

}  // namespace certledger::deploy
