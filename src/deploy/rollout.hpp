// The gateways' side of an apply: that it overwrites nothing, what reached each of them, and what
// certledger must write itself.
#pragma once

#include "access/evidence.hpp"
#include "deploy/planner.hpp"

namespace certledger::deploy {

struct GatewayStanding {
  enum class State : std::uint8_t {
    updated,    // This run gave it all that the ledger revokes.
    unchanged,  // It listed all that already.
    lacking,
    failed,
    unknown,  // The apply failed, before or after it was reached.
  };
  std::string address;
  State state = State::unchanged;
  std::size_t listed = 0;
  std::size_t limit = 0;        // 0 for none.
  bool keeps_sessions = false;  // Those that `enforce` could end.
};
std::string_view name_of(GatewayStanding::State state);

class Rollout {
 public:
  Rollout(Planner& planner, const JudgedPlan& plan, live::Announce announce)
      : planner_(planner), plan_(plan.read.snapshot), announce_(std::move(announce)) {}

  // Terraform cannot tell that a plan is stale when only a gateway has changed, as by `enforce`.
  void require_no_overwrite(const ledger::Inventory& inventory) const;

  // Writes the CRLs that no resource of Terraform carries.
  void deliver(const ledger::Inventory& inventory, const terraform::Snapshot* state);

  // What Terraform's apply, if there was one, did to the gateways. `state` is what it left.
  void take_stock(const ledger::Inventory& inventory, const terraform::Snapshot* state,
                  bool failed);

  // Azure shows the list of a failed update, so Terraform finds nothing to do, and we must write.
  void repair(const ledger::Inventory& inventory);

  [[nodiscard]] std::vector<GatewayStanding> standings() const;

  std::vector<access::Observation> observations;
  Strings disconnected;
  Findings findings;

 private:
  Planner& planner_;
  const terraform::Snapshot& plan_;
  live::Announce announce_;
  std::vector<GatewayStanding> standings_;
  std::map<std::string, GatewayStanding> delivered_;  // By id.
  std::map<std::string, std::string> to_repair_;      // Addresses, by id.
};

}  // namespace certledger::deploy
