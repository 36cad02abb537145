// What adopt takes on: this directory's Terraform, its CA, its files, and a ledger that may not
// exist yet.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "access/adoption.hpp"
#include "checkout/commit.hpp"
#include "checkout/inputs.hpp"
#include "deploy/crl_adoption.hpp"
#include "deploy/written_wiring.hpp"
#include "edit/init.hpp"

namespace certledger::deploy {

struct AdoptRequest {
  Strings old_states;  // Files or directories.
  Strings terraform_arguments;
  bool state_history = false;
  bool check = false;  // Only looks for who has slipped through.
  bool write = false;
  bool dry_run = false;
  edit::InitRequest init;
  bool allow_foreign_state = false;
  bool allow_mass_revoke = false;
  std::string module_text;
};

class Project {
 public:
  struct OpenedLedger {
    Path path;
    ledger::Entries valid;
    std::optional<edit::NewLedger> to_start;  // If there is none yet.
  };
  struct FromCa {
    std::string directory;  // Empty if there is none.
    access::Change change;
  };
  using WantsOverlap = std::function<bool(std::size_t days)>;

  Project() = default;
  Project(const Project&) = delete;
  Project& operator=(const Project&) = delete;
  virtual ~Project() = default;

  // These only read, and each may rely on those above it.
  virtual Time now() = 0;
  virtual access::PastStates past_states(Findings& warnings) = 0;
  // Nothing for a team whose CA is elsewhere, and which has no Terraform.
  virtual std::optional<terraform::Snapshot> current_state() = 0;
  // It keeps the lock until `sign`. What would stop a new ledger from being started is thrown.
  virtual OpenedLedger open_ledger(Findings& warnings) = 0;
  virtual bool takes_the_list() = 0;  // Whether the configuration has a variable for it.
  // Gives each revocation the comment that stands on its entry in the configuration.
  virtual void note_comments(access::Change& change) = 0;
  virtual FromCa read_ca(const ledger::Inventory& so_far) = 0;
  virtual std::optional<CrlAdoption> read_crls(const ledger::Inventory& so_far) = 0;
  virtual WiringPlan plan_wiring(const ledger::Inventory& after, const WantsOverlap& ask) = 0;

  virtual void agree() = 0;  // It asks at most once, and `sign` asks if this has not.
  virtual std::unique_ptr<PendingWiring> write(const WiringPlan& plan) = 0;
  virtual edit::NewLedger start_ledger() = 0;
  virtual ledger::Entries sign(const access::Change& change) = 0;
};

// The one in the current directory. All that it is given by reference must outlive it.
std::unique_ptr<Project> project_here(const AdoptRequest& request, const Deployment& deployment,
                                      checkout::OpenOptions open, checkout::CommitOptions signing,
                                      checkout::InputReader& inputs);

}  // namespace certledger::deploy
