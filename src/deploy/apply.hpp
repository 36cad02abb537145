// Plans, asks once, signs, applies, and records what was issued.
//
// The order is what makes a kill harmless. A revocation is signed before its certificate is
// destroyed, so the ledger never forgets one. A new certificate is recorded after it exists, and if
// that step is missed, the next plan still holds it and records it then.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "checkout/commit.hpp"
#include "deploy/rollout.hpp"

namespace certledger::deploy {

struct ApplyRequest {
  PlanRequest plan;
  std::optional<Path> saved_plan;
  bool commit = false;
};

struct ApplyObserver {
  live::Announce announce;
  // Called before anyone is asked, also for a plan that is refused.
  std::function<void(const JudgedPlan&)> review;
  // Called before the separate question whether to retire a root.
  std::function<void(const std::string& retirement, const Findings& warnings)> offer;
};

struct ApplyResult {
  JudgedPlan plan;
  bool applied = false;  // Terraform applied all of the plan.
  ledger::Entries signed_entries;
  // Whom the state has new certificates for, which the plan may not have known, by address.
  std::map<std::string, std::string> issued;
  std::vector<GatewayStanding> gateways;
  Strings disconnected;
  std::optional<Path> list;  // If it was rewritten.
  std::optional<std::string> commit;
  Strings retired;    // The subjects of the roots that were retired after the apply.
  Strings retirable;  // And of those that could be.
  Status status = Status::fine;
  Findings findings;  // Of the steps after the review.
};

// Throws only while nothing has been changed. The caller holds sys::HeldInterrupts.
ApplyResult apply(const ApplyRequest& request, const checkout::OpenOptions& open,
                  const checkout::CommitOptions& signing, checkout::Prompter& prompter,
                  const ApplyObserver& observer);

}  // namespace certledger::deploy
