// What the ledger knows of a revocation's way to the gateways. It is a writer's claim, and never
// spares a live check.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "access/change.hpp"

namespace certledger::access {

enum class Rollout : std::uint8_t {
  unknown,  // It was imported, or signed by a release that kept no evidence.
  pending,
  failed,
  deployed,
};
std::string_view name_of(Rollout rollout);

struct Evidence {
  struct AtGateway {
    std::optional<Time> refused;       // When it was first seen in force.
    std::optional<Time> disconnected;  // When no session was left that could be on it.
    bool failed = false;               // An update failed, and has not been put right since.
    bool tells_of_sessions = false;    // Older evidence never does.
  };

  // Nothing is set for a gateway that the evidence does not mention.
  [[nodiscard]] AtGateway at(const std::string& gateway_id) const;

  Rollout rollout = Rollout::unknown;
  std::map<std::string, AtGateway> gateways;  // By id, or by the short name of older evidence.
};
Evidence evidence_of(const Record& record);

// An error for each gateway whose last update is known to have failed.
Findings check_no_failures(const Inventory& inventory);

}  // namespace certledger::access
