// What `apply` would sign for a plan, and what it records afterwards.
#pragma once

#include "access/derivation.hpp"

namespace certledger::access {

// Whether a person reads the change before it is signed.
enum class Attendance : std::uint8_t { attended, unattended };

struct Proposal : Derivation {
  Strings from_gateway;  // Revocations that were made there, described.
  // Those of them that need a person's word. They are not signed, and they stay on the list.
  Change unsigned_revocations;
  bool issues = false;  // The apply may leave a new certificate to record.
};

// The plan's derivation, and whatever its gateways list now that the ledger does not revoke, so
// that applying it un-revokes nobody.
Proposal propose(const Assessment& assessment, Attendance attendance);

// Whether planning again with `wanted` could change what a gateway is to list.
bool lists_differ(const Assessment& assessment, const std::set<Thumbprint>& wanted);

// The module lists whatever it is not given. So it must not newly list a certificate that stays in
// Terraform, unless that one is `wanted` on the list.
Findings check_module_sees_all(const Assessment& assessment, const std::set<Thumbprint>& wanted);
// The module stops an old checkout only during the apply, when its revocations would be signed.
// `inventory` has the proposal in it.
Findings check_module_accepts(const terraform::Snapshot& plan, const Inventory& inventory);

// A checkout that is behind must not revoke a certificate that it has never heard of: a colleague
// may have issued it, from a configuration that this checkout lacks.
Findings check_not_older(const Assessment& plan, const Strings& branches_ahead);

// What the plan adds to each list that Terraform is to write, by the gateway's address.
std::map<std::string, std::set<Thumbprint>> newly_listed(const Assessment& plan);

// Whether the plan would take off these gateways what they have gained since it was made.
// `refreshed` has them as they are now.
Findings check_undoes_nothing(const Snapshot& plan, Snapshot refreshed, const Strings& addresses,
                              const Inventory& inventory, const GateOptions& options);

// Records what the state holds after an apply. It revokes none of its departures, since nobody has
// agreed to that.
Derivation record_applied(const Assessment& state, const Applied& applied = {});

}  // namespace certledger::access
