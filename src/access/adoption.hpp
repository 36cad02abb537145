// Taking on a deployment that ran without a ledger: what it holds now, what its gateways list, and
// whom its older states show to have been removed without a revocation.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "access/proposal.hpp"

namespace certledger::access {

// Older versions of a state. Each certificate is kept once, since there may be thousands of them.
class PastStates {
 public:
  struct Version {
    std::string source;
    std::string lineage;
    std::optional<std::int64_t> serial;
    std::vector<Thumbprint> clients;
  };

  void add(std::string source, const Snapshot& state, const Selection& selection);

  [[nodiscard]] const std::vector<Version>& versions() const { return versions_; }
  [[nodiscard]] const std::map<Thumbprint, ManagedCertificate>& clients() const { return clients_; }

 private:
  std::vector<Version> versions_;
  std::map<Thumbprint, ManagedCertificate> clients_;
};

struct AdoptOptions {
  GateOptions gate;
  bool allow_foreign_state = false;
};

// Certificates that are gone from Terraform, and that nothing revokes yet. Described.
struct Leftovers {
  Strings of_former_users;
  std::size_t former_users = 0;
  Strings replaced;  // Their holders have another one now.
  Strings harmless;  // Expired, or from a root that no gateway trusts.
};

struct Adoption : Proposal {
  Leftovers leftovers;
};

// `valid` is the ledger's entries, and is empty if there is no ledger yet.
Adoption adopt(const ledger::Entries& valid, Snapshot current, const PastStates& past,
               const AdoptOptions& options);

// Only what `past` holds, `current` lacks, and the ledger never saw in Terraform. `current` may be
// a plan. Nothing if `past` may be another deployment's.
Adoption revoke_unrecorded(const Inventory& inventory, const Snapshot& current,
                           const PastStates& past, const GateOptions& options);

}  // namespace certledger::access
