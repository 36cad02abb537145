// Recognises a deployment whose gateway takes a CRL, and says how to take it on.
#pragma once

#include <optional>

#include "access/change.hpp"
#include "checkout/settings_file.hpp"
#include "live/crl_places.hpp"

namespace certledger::deploy {

struct CrlAdoption {
  Strings gateways;                  // Described.
  checkout::SettingValues settings;  // Those that are missing.
  Strings advice;                    // Whole sentences, in the order to act on them.
  access::Change revocations;        // What the live CRLs revoke, with any warnings. For an admin.
};

// Whether the options name a CRL, or the state has an AWS Client VPN endpoint, or it has no other
// gateway and shows a server of its own.
bool takes_crls(const terraform::Snapshot& state, const live::CrlOptions& options);

// `inventory` is the ledger as it will be with the state's certificates.
CrlAdoption adopt_crls(const terraform::Snapshot& state, const ledger::Inventory& inventory,
                       const live::CrlOptions& options);

}  // namespace certledger::deploy
