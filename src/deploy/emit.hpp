// What tfvars, crl and external start from: a verified ledger that is not behind, with the
// revocations that --active derives.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "access/derivation.hpp"
#include "checkout/inputs.hpp"
#include "checkout/open.hpp"
#include "deploy/deployment.hpp"
#include "terraform/tfvars.hpp"

namespace certledger::deploy {

struct EmitOptions {
  Strings active;  // Plans, states, certificate files or directories.
  bool allow_mass_revoke = false;
  bool allow_behind = false;
};

class ListSource {
 public:
  // With Access::write, a slower run cannot overwrite a newer one's file.
  ListSource(const Deployment& deployment, const checkout::OpenOptions& how,
             const EmitOptions& options, checkout::InputReader& inputs);

  [[nodiscard]] const checkout::VerifiedLedger& ledger() const { return ledger_; }
  // The ledger as if the derived revocations were recorded.
  [[nodiscard]] const ledger::Inventory& inventory() const { return inventory_; }
  // Refuses a list over the limit; it is never cut.

  terraform::RevokedList gateway_list(const Deployment& deployment);

  // Call this once the list is written, since what is certain must not wait for what is not.
  void require_no_doubts() const;

  Findings warnings;

 private:
  ListSource(const std::vector<terraform::Snapshot>& active, const Deployment& deployment,
             const checkout::OpenOptions& how, const EmitOptions& options,
             checkout::Prompter& prompter);

  checkout::VerifiedLedger ledger_;
  ledger::Inventory inventory_;
};

// Refuses to let an output overwrite a ledger or a key.
void require_replaceable(const Path& path, std::string_view old_bytes);

}  // namespace certledger::deploy
