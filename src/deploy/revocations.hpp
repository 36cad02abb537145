// Gathers all that a checkout can prove to be revoked. What stops other commands, since their list
// would be too short, does not stop one that only adds to a gateway's list.
#pragma once

#include "checkout/open.hpp"
#include "deploy/ledger.hpp"
#include "terraform/snapshot.hpp"

namespace certledger::deploy {

Revocations revocations_known_to(checkout::ExaminedLedger& opened);
// The inventory of these entries, with the state's certificates that `own` lacks.
ledger::Inventory with_certificates_in(const terraform::Snapshot* state,
                                       const terraform::Selection& selection,
                                       ledger::Entries entries, const ledger::Inventory& own,
                                       Time now);
// The ledger with the certificates that only fetched branches or the state have, since whoever
// revokes a person means those too. Only their facts are taken, and no revocation.
ledger::Inventory with_certificates_elsewhere(checkout::VerifiedLedger& ledger,
                                              const terraform::Snapshot* state,
                                              const terraform::Selection& selection,
                                              Findings& warnings);

// If the history cannot be read, as in a shallow clone, the file has to do.
Revocations read_revocations(checkout::OpenOptions how, checkout::Prompter& prompter);

}  // namespace certledger::deploy
