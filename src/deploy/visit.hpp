// One call on one live gateway: read it, give it what it lacks, and end the sessions that should
// end. Whatever fails is in the Sighting, and nothing is thrown.
#pragma once

#include "access/verdict.hpp"
#include "deploy/site.hpp"

namespace certledger::deploy {

enum class Reach : std::uint8_t {
  read,  // The list alone.
  look,

  disconnect,  // Ends sessions, and writes no list.
  write,
};

constexpr const char* sessions_waived = "sessions were not looked at, as the settings say";
constexpr const char* how_to_waive_sessions =
    ". A team that cannot look at sessions says so with the setting sessions = false";

struct Visit {
  const Site& site;
  const ledger::Inventory& inventory;
  const access::Roll& roll;
  const std::vector<crypto::Certificate>& authorities;
  Reach reach = Reach::look;
  bool checks_readiness = false;  // It then lists the sessions even if nobody should be out.

  // `earlier` is what this run knows of the gateway so far.
  [[nodiscard]] access::Sighting at(const FoundGateway& found, access::Sighting earlier) const;
};

}  // namespace certledger::deploy
