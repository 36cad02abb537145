#include "gateway/azure.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "gateway/serials.hpp"

namespace certledger::gateway {

Refusals AzureGateway::refusals(const Identities&) const {
  Refusals all;
  for (const auto& listed : entries) {
    if (listed.thumbprint) all.emplace(*listed.thumbprint, listed.name);
  }
  return all;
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
