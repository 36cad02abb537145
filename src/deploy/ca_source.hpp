// Keeps the ledger and the CA's directory in step, both ways. Without one, these do nothing.
#pragma once

#include "access/change.hpp"
#include "deploy/site.hpp"

namespace certledger::deploy {

// What the CA has issued or revoked, and the ledger lacks. The mass guard has not seen it yet.
access::Change change_from(live::CaDirectory& directory, const ledger::Inventory& inventory,
                           Time now);

// Signs that. A failure is only announced: it must hold up no revocation, and the verdict goes by
// the directory whether or not it is recorded.
ledger::Entries record_ca_directory(const Site& site);
// Adds it to what is known, unsigned, or says why the directory was not seen.
void take_ca_directory(const Site& site, Revocations& known);

// Tells the index what the ledger revokes. Returns a warning if it cannot.
Findings mark_ca_directory(const Site& site, const ledger::Inventory& inventory);
// An error if the CA's own CRL would admit someone. It changes nothing.
Findings check_ca_directory(const Site& site, const ledger::Inventory& inventory);

}  // namespace certledger::deploy
