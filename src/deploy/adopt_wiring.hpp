// What `adopt --write` changes in the current directory: the configuration, the module and the
// settings. All of it is written, or none.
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
};

WiringPlan plan_wiring(const WiringInputs& inputs);

// Writes the changes, and has Terraform validate them. Unless they are kept, every file is then put
// back as it was. Interrupts wait for that.
class WrittenWiring {
 public:
  explicit WrittenWiring(const WiringPlan& plan);
  WrittenWiring(const WrittenWiring&) = delete;
  WrittenWiring& operator=(const WrittenWiring&) = delete;
  ~WrittenWiring();
  void keep();

 private:
  void write(const WiringPlan& plan);
  void undo() noexcept;

  sys::HeldInterrupts held_;
  wiring::FileChanges undone_by_;
  std::vector<Path> new_folders_;
};

}  // namespace certledger::deploy
