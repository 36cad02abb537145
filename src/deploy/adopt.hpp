// Takes on an existing deployment. Nothing is written before consent, not even a new ledger.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "access/adoption.hpp"
#include "checkout/commit.hpp"
#include "checkout/inputs.hpp"
#include "deploy/crl_adoption.hpp"
#include "deploy/deployment.hpp"
#include "deploy/written_wiring.hpp"
#include "edit/init.hpp"

namespace certledger::deploy {

struct AdoptRequest {
  Strings old_states;  // Files or directories.
  Strings terraform_arguments;
  bool state_history = false;
  bool check = false;  // Only looks for who has slipped through.
  bool write = false;
  edit::InitRequest init;
  bool allow_foreign_state = false;
  bool allow_mass_revoke = false;
  std::string module_text;
};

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
  std::string ca_directory;  // If there is one.
  access::Change from_ca;    // `adoption` has its statements too.
  WiringPlan wiring;
  WiringOutcome outcome;
};

struct AdoptObserver {
  std::function<void(const AdoptResult&)> preview;  // Is called before anyone is asked.
  std::function<bool(std::size_t days)> wants_overlap;
  // Without `write`, and once the ledger has all the rest.
  std::function<bool(const WiringPlan&)> wants_wiring;
};

AdoptResult adopt(const AdoptRequest& request, const Deployment& deployment,
                  const checkout::OpenOptions& open, checkout::CommitOptions signing,
                  checkout::InputReader& inputs, const AdoptObserver& observer);

}  // namespace certledger::deploy
