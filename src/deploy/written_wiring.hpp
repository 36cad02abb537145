// Puts the planned wiring in place, and keeps it only if Terraform finds nothing against it.
#pragma once

#include <memory>

#include "deploy/adopt_wiring.hpp"
#include "deploy/deployment.hpp"
#include "deploy/wiring_trial.hpp"

namespace certledger::deploy {

struct WiringOutcome : WiringTrial {
  bool is_written = false;   // Something has changed, in this run or in one that was killed.
  bool is_tried = false;     // Terraform was asked, whether or not it answered.
  std::optional<Path> list;  // If it was written.
};

// Unless it is finished, every file is put back as it was. Interrupts wait for that.
class PendingWiring {
 public:
  PendingWiring() = default;
  PendingWiring(const PendingWiring&) = delete;
  PendingWiring& operator=(const PendingWiring&) = delete;
  virtual ~PendingWiring() = default;

  // Proves the wiring, and writes the list. That takes a ledger with all that was to be signed, and
  // can take minutes, so the caller has given up the ledger's lock. With an error among the
  // findings, the changes are undone.
  virtual WiringOutcome finish() = 0;
};

// Writes the changes, and has Terraform validate them. The arguments must outlive the result.
std::unique_ptr<PendingWiring> write_wiring(const WiringPlan& plan, const Deployment& deployment,
                                            const checkout::OpenOptions& open,
                                            checkout::Prompter& prompter);

}  // namespace certledger::deploy
