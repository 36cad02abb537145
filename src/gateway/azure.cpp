#include "gateway/azure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "gateway/serials.hpp"

namespace certledger::gateway {

Refusals AzureGateway::refusals(const Identities& known) const {
  Refusals all;
  for (const auto& listed : entries) {
    if (listed.thumbprint) all.emplace(*listed.thumbprint, listed.name);
  }
  // A certificate is refused only in all of its encodings, and its twin is no further one.
  std::set<Thumbprint> no_refusal;
  for (const auto& each : known) no_refusal.insert(each.twins.begin(), each.twins.end());
  for (const auto& each : known) {
    const auto is_listed = [&](const Thumbprint& twin) { return all.contains(twin); };
    if (std::ranges::all_of(each.twins, is_listed)) {
      no_refusal.erase(each.thumbprint);
    } else {
      no_refusal.insert(each.thumbprint);
    }
  }
  for (const auto& each : no_refusal) all.erase(each);
  return all;
}

bool AzureGateway::may_accept_twin_of(const Identity& identity) const {
  const auto may_have_signed = [&](const crypto::Certificate& root) {
    return root.has_ec_key &&
           (identity.issuer.empty() || is_same_issuer(identity.issuer, identity_of(root)));
  };
  return identity.twins.empty() &&
         (identity.is_from_ecdsa_ca || std::ranges::any_of(roots, may_have_signed));
}

Findings AzureGateway::check_list(const std::string& address, const ledger::Inventory& inventory,
                                  Time now) const {
  auto findings = check_bare_serials(address, inventory, now);
  for (const auto& listed : entries) {
    if (listed.thumbprint) continue;
    // The text itself is not shown: a wrong reference can put any secret there.
    findings.push_back(failure(
        "bad-thumbprint",
        fmt::format("the entry '{}' on {} revokes nothing: its thumbprint {}", listed.name, address,
                    listed.misplaced ? "is not where Azure looks for it"
                                     : fmt::format("is not 40 hex digits ({})",
                                                   counted(listed.text.size(), "character"))),
        listed.misplaced ? "a gateway takes it under properties.thumbprint, and a VPN server "
                           "configuration directly under thumbprint"
                         : "use the list that `certledger tfvars` writes, unchanged"));
  }
  return findings;
}

}  // namespace certledger::gateway
