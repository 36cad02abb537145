// Whether a plan or a state is the ledger's own, and is new enough to be believed when it lacks a
// certificate. Revocation is for good, so one that is surely stale is refused, and one that cannot
// be dated is warned of.
#pragma once

#include "access/assessment.hpp"

namespace certledger::access {

// Refuses another state than the ledger's, and a serial below the recorded one. A new lineage is
// the ledger's if it holds all of its active certificates, as after a migration.
Findings check_state(const Assessment& assessment);

// Whether the absent certificates may simply be newer than the input.
Findings check_absences(const Assessment& assessment);

// For an input that has just come from Terraform. It is current, unless its serial is lower than
// the ledger has seen, as that of an old local copy of the state is.
bool is_fresh(const Snapshot& input, const Inventory& inventory);

// For a run that signs with nobody to read a warning: refuses a state that looks stale, and has
// neither a serial nor a time to tell by.
Findings check_dated(const Assessment& assessment);

}  // namespace certledger::access
