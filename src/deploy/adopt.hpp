// Takes on an existing deployment. Nothing is written before consent, not even a new ledger.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "deploy/project.hpp"

namespace certledger::deploy {

struct AdoptResult {
  access::Adoption adoption;
  std::size_t old_states = 0;
  std::optional<edit::NewLedger> started;
  Path ledger;
  ledger::Entries signed_entries;
  Findings warnings;
  Findings later_warnings;     // Of the steps after the ledger was written.
  bool is_first_look = false;  // There are certificates, and the ledger knew none of Terraform's.
  Findings undecided;  // Errors for certificates that are recorded, and should perhaps not work.
  bool has_gateways = false;
  bool wired = false;  // The configuration here declares a variable for the list.
  std::optional<CrlAdoption> crls;
  Project::FromCa from_ca;  // `adoption` has its statements too.
  WiringPlan wiring;
  WiringOutcome outcome;
};

struct AdoptObserver {
  std::function<void(const AdoptResult&)> preview;  // Is called before anyone is asked.
  Project::WantsOverlap wants_overlap;
  // Without `write`, and once the ledger has all the rest.
  std::function<bool(const WiringPlan&)> wants_wiring;
};

AdoptResult adopt(const AdoptRequest& request, const Deployment& deployment, Project& project,
                  const AdoptObserver& observer);

}  // namespace certledger::deploy
