// Finds the gateways that serve a ledger, of whichever kind.
#pragma once

#include <optional>

#include "access/assessment.hpp"
#include "live/crls.hpp"

namespace certledger::deploy {

constexpr std::size_t default_timeout_seconds = 3600;  // As long as Terraform's provider waits.

struct LiveOptions {
  access::GateOptions gate;  // Its `authorities` are those of --without-root.
  live::TerraformOptions terraform;
  live::CrlOptions crl;
  std::vector<crypto::Certificate> intermediates;         // Those of `crl.ca_files`.
  std::size_t timeout_seconds = default_timeout_seconds;  // For each gateway.
};

struct FoundGateways {
  live::LiveGateways gateways;
  std::optional<terraform::Snapshot> state;  // The caller's, or the one that was pulled.
  access::GateOptions gate;  // To judge them by. It has every CA of the state and the options.
  // An error here is about a gateway that cannot be reached. The others are still to be served.
  Findings findings;

  [[nodiscard]] bool is_in_state(const std::string& id) const;
  // Whether there is reason to think that the ledger's clients connect to this gateway. Any branch
  // can put another gateway into the settings, and what that one refuses proves nothing.
  [[nodiscard]] bool serves(const gateway::Gateway& gateway,
                            const ledger::Inventory& inventory) const;
};

struct PulledState {
  std::optional<terraform::Snapshot> snapshot;
  Strings ca_keys;  // For a CRL. They are held in memory, and never written anywhere.
};

// In a hurry, a state that hangs must not keep the gateways waiting.
PulledState pull_state(const LiveOptions& options, bool in_a_hurry);

void require_gateway_id(const std::string& id);

// Those that were typed, or else those of the settings and the state. Without `known`, a plan or a
// state, it pulls the state. It calls no gateway, and throws only if it finds none at all.
// `inventory` must outlive them.
FoundGateways find_gateways(const LiveOptions& options, const ledger::Inventory& inventory,
                            const std::optional<PulledState>& known = {});

// For gateways of which FoundGateways::serves is false. It is an error if they are `all` there are.
Findings check_strangers(const Strings& names, bool all);

}  // namespace certledger::deploy
