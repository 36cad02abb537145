// What needs attention in a ledger that verifies.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "checkout/open.hpp"
#include "deploy/deployment.hpp"
#include "gateway/capacity.hpp"

namespace certledger::deploy {

enum class ListState : std::uint8_t { missing, stale, current };

struct LedgerStatus {
  std::size_t limit = 0;  // 0 for none.
  std::size_t listed = 0;
  std::size_t prunable = 0;
  std::optional<gateway::Forecast> forecast;  // Nothing without a limit.
  ledger::Records expiring;                   // Active ones, within 30 days.
  ledger::Records expired;
  Strings several_active;
  Strings running_out;                         // These two are described.
  Strings undeployed;                          // Signed, but not known to be deployed.
  std::optional<ledger::Entries> uncommitted;  // Nothing without history.
  Path list;
  ListState list_state = ListState::missing;
  std::optional<bool> crl_is_current;  // Of the setting's file.
  Findings warnings;
};

LedgerStatus status(checkout::ExaminedLedger& ledger, const Deployment& deployment);

}  // namespace certledger::deploy
