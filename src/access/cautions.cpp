#include "access/cautions.hpp"

#include <fmt/format.h>

#include <map>
#include <unordered_map>

namespace certledger::access {

Findings revoked_authorities(const Inventory& inventory, const ledger::Statements& statements) {
  std::map<Thumbprint, ledger::CertFacts> added;
  std::map<Thumbprint, const ledger::Revoke*> revoked;
  for (const auto& statement : statements) {
    if (const auto* add = std::get_if<ledger::Add>(&statement)) added[add->sha1] = add->cert;
    if (const auto* revoke = std::get_if<ledger::Revoke>(&statement))
      revoked[revoke->sha1] = revoke;
  }
  if (revoked.empty()) return {};
  std::unordered_map<std::string_view, ledger::Records> by_issuer;
  for (const auto* record : inventory.with(Standing::active)) {
    if (!revoked.contains(record->thumbprint) && record->cert.issuer != record->cert.subject)
      by_issuer[record->cert.issuer].push_back(record);
  }
  Findings findings;
  for (const auto& [thumbprint, revoke] : revoked) {
    const auto* record = inventory.find(thumbprint);
    const auto& cert =
        added.contains(thumbprint) || record == nullptr ? added[thumbprint] : record->cert;
    if (cert.subject.empty()) continue;
    Strings issued;
    for (const auto* each : by_issuer[cert.subject]) {
      if (cert.ski.empty() || each->cert.aki.empty() || each->cert.aki == cert.ski)
        issued.push_back(each->label());
    }
    if (issued.empty() && cert.ski.empty()) continue;
    findings.push_back(
        warning("revoked-ca",
                fmt::format("{} ({}) is a CA, and the certificates that it issued keep working{}",
                            revoke->name, thumbprint.brief(),
                            issued.empty() ? "; the ledger has no active one" : ""),
                "revoke each of them, or take the root off the gateway and run `certledger retire`",
                abridged(issued, 50)));
  }
  return findings;
}

}  // namespace certledger::access
