// Recognises a deployment whose gateway takes a CRL, or whose CA is outside Terraform, and says
// how to take it on.
#pragma once

#include <optional>

#include "access/change.hpp"
#include "checkout/prompter.hpp"
#include "checkout/settings_file.hpp"
#include "live/crl_places.hpp"

namespace certledger::deploy {

struct CrlAdoption {
  Strings gateways;                  // Described.
  Strings advice;                    // Whole sentences, in the order to act on them.
  access::Change revocations;        // What the CRLs in use revoke, with any warnings.
  checkout::SettingValues settings;  // Those that it has chosen.
};

// Whether the options name a CRL or a server, or the state has an AWS Client VPN endpoint, or it
// has no other gateway and shows a server or a CA of its own.
bool takes_crls(const terraform::Snapshot& state, const live::CrlOptions& options);

// `inventory` is the ledger as it will be with the certificates. `places` has these options, and
// the state's keys. Whoever is `asked` may name the CRL in use, if none can be found.
CrlAdoption adopt_crls(const terraform::Snapshot& state, const ledger::Inventory& inventory,
                       const live::CrlOptions& options, live::CrlPlaces& places,
                       checkout::Prompter* asked);

}  // namespace certledger::deploy
