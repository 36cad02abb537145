// Fetches, makes a plan whose gateways list every certificate that leaves, and judges it. Nothing
// is signed here, and no file is written outside Terraform's private directory.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "access/access_change.hpp"
#include "access/gate.hpp"
#include "access/proposal.hpp"
#include "deploy/root_module.hpp"
#include "edit/retire.hpp"
#include "live/terraform.hpp"

namespace certledger::deploy {

// What the user allows this one run.
struct PlanRequest {
  std::optional<Path> saved_plan;  // It is judged as it is, in place of a new one.
  bool no_gateway = false;
  bool allow_teardown = false;
  bool allow_mass_revoke = false;
  bool allow_behind = false;
  bool restored = false;  // The state went back to a backup, and is not a stale copy.
  Strings readmitted;
  std::set<Thumbprint> unlisted;
  // For a scheduled job: it is an error if there is anything to sign or apply, or a list is nearly
  // full.
  bool nightly = false;
  bool is_for_apply = false;
};

struct JudgedPlan {
  std::string text;  // Terraform's own.
  live::ReadPlan read;
  access::GateOptions rules;
  access::Proposal proposal;
  Strings shortening;           // The prunes and retirements among the proposal's statements.
  ledger::Inventory inventory;  // The ledger as it would be with the proposal.
  access::AccessChange access;
  // What the plan adds to each list that it writes, by the gateway's address.
  std::map<std::string, std::set<Thumbprint>> newly_listed;
  bool takes_a_list = false;  // Some gateway here gets the list's variable.
  Strings stale_crls;         // The places whose CRL is to be signed again.
  access::GateResult scope;   // Its findings are among those below.
  Findings findings;          // With an error, the plan must not be applied.
};

// `may_shorten` is asked only if the list does not fit.
JudgedPlan plan(const PlanRequest& request, const Site& site, live::Terraform& terraform,
                RootModule& root, access::Attendance attendance,
                const std::function<bool()>& may_shorten = {});

std::string describe_retirement(const crypto::Certificate& root, const edit::RetireChange& change);

}  // namespace certledger::deploy
