// What `adopt --write` changes in the current directory: the configuration, the module and the
// settings. Nothing is written here.
#pragma once

#include <optional>
#include <string>

#include "access/assessment.hpp"
#include "access/target.hpp"
#include "checkout/settings.hpp"
#include "live/terraform_program.hpp"
#include "wiring/wiring.hpp"

namespace certledger::deploy {

// How to call Terraform once the state is read.
struct Validator {
  std::string program;
  Strings variables;  // Options, which a module's source can need.
  bool can_run_module = true;
  bool is_tofu = false;

  [[nodiscard]] sys::Outcome run(Strings words) const;  // Prints nothing.
};
Validator validator_for(const live::TerraformProgram& terraform);

struct WiringInputs {
  const terraform::Snapshot& state;
  const access::GateOptions& gate;
  const ledger::Inventory& inventory;  // With what is about to be signed.
  const checkout::Settings& settings;
  Path ledger;
  const Validator& validator;
  std::string module_text;
  checkout::SettingValues crl_settings;  // Those that a gateway with a CRL lacks.
  // Is asked if certificates renew early, with a number of days.
  std::function<bool(std::size_t days)> wants_overlap;
};

struct WiringPlan : wiring::Wiring {
  wiring::FileChanges changes;
  Validator validator;
  std::string variable;  // Which the list's file sets.
  std::optional<std::size_t> overlap_to_offer;
  bool has_gateways = false;  // That take a list.
};

WiringPlan plan_wiring(const WiringInputs& inputs);

// Gives each revocation that is about to be signed the comment that stands on its entry.
void note_comments(access::Change& change, const terraform::Snapshot& state,
                   const Validator& validator);

Path module_manifest();  // Where Terraform notes the modules that it has installed.

}  // namespace certledger::deploy
