// Plans, asks once, signs, applies, records what was issued, and enforces.
//
// The order is what makes a kill harmless. A revocation is signed before its certificate is
// destroyed, so the ledger never forgets one. A new certificate is recorded after it exists, and if
// that step is missed, the next plan still holds it and records it then.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "deploy/enforce.hpp"
#include "deploy/plan.hpp"

namespace certledger::deploy {

struct ApplyRequest {
  PlanRequest plan;
  access::Attendance attendance = access::Attendance::attended;
  bool dry_run = false;
};

struct ApplyObserver {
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
  std::optional<Path> list;  // If it was rewritten.
  Strings retired;           // The subjects of the roots that were retired after the apply.
  Strings retirable;         // And of those that could be.
  // Its verdict has the findings and the status of every step after the review.
  Outcome outcome;
};

// Throws only while nothing has been changed. The caller holds sys::HeldInterrupts.
ApplyResult apply(const ApplyRequest& request, const Site& site, live::Terraform& terraform,
                  RootModule& root, const ApplyObserver& observer);

}  // namespace certledger::deploy
