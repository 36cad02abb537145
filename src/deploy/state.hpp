// Terraform's state, for a command that needs no plan. It shows who has been removed, the
// certificates that the ledger lacks, the gateways, and the CAs' keys.
#pragma once

#include <optional>

#include "deploy/site.hpp"

namespace certledger::deploy {

struct SeenState {
  std::optional<terraform::Snapshot> snapshot;
  std::optional<Finding> failure;  // Why it could not be read. That must never stop a revocation.
};

// Nothing, and no failure, in a directory without Terraform.
SeenState pull_state(const Deployment& deployment, Gateways& gateways);

// Drops a state that is another ledger's, or stale. Returns an error if the verdict needed it.
// With `needs_clients`, a state that holds only the gateway does not do either.
Findings keep_if_ours(SeenState& state, const Deployment& deployment,
                      const ledger::Inventory& inventory, bool needs_clients);

// Whether the ledger has ever recorded a certificate from Terraform.
bool has_seen_a_state(const ledger::Inventory& inventory);

// A state, a plan, or gateways from az, PowerShell or ARM as if a state held them, by their names.
terraform::Snapshot read_deployed(const std::string& path, const terraform::Selection& selection);

}  // namespace certledger::deploy
