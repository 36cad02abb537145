// Asks Terraform what the wiring does, by one plan with a made-up thumbprint on the list. That plan
// takes no lock, is not shown, and is never applied.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "access/assessment.hpp"
#include "deploy/root_module.hpp"
#include "live/terraform.hpp"

namespace certledger::deploy {

struct WiringTrial {
  // An error if the wiring is wrong, and a warning if Terraform could not be asked.
  Findings findings;
  std::optional<terraform::ModuleView> revocations;
};

struct TrialInputs {
  const ledger::Inventory& inventory;  // The ledger's own, or a preview of it.
  access::GateOptions rules;
  std::vector<crypto::Certificate> other_roots;
  std::set<std::string> left_to_hand;  // The blocks of gateways that are known not to be wired yet.
};
// Gives the list's variable, as a JSON variables file.
using ListVariable =
    std::function<std::string(const terraform::RevokedList&, terraform::ModuleOptions)>;

WiringTrial try_wiring(live::Terraform& terraform, const ListVariable& variable,
                       const TrialInputs& inputs);
Findings try_wiring(live::Terraform& terraform, RootModule& root,
                    const ledger::Inventory& inventory, const access::GateOptions& rules);

// For the root module here, if it takes a list. Never throws.
Findings check_wiring(const Deployment& deployment, LedgerInGit& ledger);

// What a program has printed, as the details of a finding.
Strings lines_said(std::string_view text, std::size_t most);

}  // namespace certledger::deploy
