#include "gateway/crl.hpp"

#include <algorithm>
#include <utility>

#include "gateway/serials.hpp"

namespace certledger::gateway {

CrlGateway::CrlGateway(const crypto::Crls& crls, std::size_t limit, Findings found)
    : findings(std::move(found)), limit_(limit) {
  for (const auto& crl : crls) {
    if (crl.next_update) expires = std::min(expires.value_or(*crl.next_update), *crl.next_update);
    auto& serials = lists_.emplace_back(issuer_of(crl), std::set<std::string>()).second;
    for (const auto& entry : crl.entries) serials.insert(crypto::serial_key(entry.serial));
  }
}

// Whatever is in doubt must be refused in every reading: each serial, on each CRL that may apply.
Refusals CrlGateway::refusals(const Identities& known) const {
  Refusals all;
  for (const auto& identity : known) {
    bool covered = false;
    bool listed = !identity.serials.empty();
    for (const auto& list : lists_) {
      if (!is_same_issuer(list.first, identity.issuer)) continue;
      covered = true;
      listed = listed && std::ranges::all_of(identity.serials, [&](const std::string& serial) {
                 return list.second.contains(crypto::serial_key(serial));
               });
    }
    if (covered && listed) all.emplace(identity.thumbprint, "");
  }
  return all;
}

Findings CrlGateway::check_list(const std::string& address, const ledger::Inventory&, Time) const {
  return about(address, findings);
}

std::size_t CrlGateway::size() const {
  std::size_t total = 0;
  for (const auto& [issuer, serials] : lists_) total += serials.size();
  return total;
}

Findings about(const std::string& address, Findings findings) {
  for (auto& finding : findings) finding.message.insert(0, address + " ");
  return findings;
}

std::string CrlGateway::how_to_update() const {
  return delivery == Delivery::crl_variable
             ? "only `certledger apply` can deliver that CRL; if the plan is broken, add `-- "
               "-target=ADDRESS` with the resource that carries it"
             : "run `certledger enforce` or `certledger apply`";
}

// A CRL names its CA itself, and refuses no other's certificates.
bool CrlGateway::is_seen_to_trust(const Authorities& authorities,
                                  const ledger::Issuer& issuer) const {
  return roots.empty() || Gateway::is_seen_to_trust(authorities, issuer);
}

bool is_due(Time start, Time end, Time now) {
  return end.seconds - now.seconds <
         std::min((end.seconds - start.seconds) / 3, 60 * seconds_per_day);
}

Findings CrlReview::faults(const std::string& address) const {
  auto found = about(address, before->findings);
  if (!lacking.empty()) {
    found.push_back(failure(
        "crl-stale", address + " is stale: it lacks revocations that the ledger has",
        before->how_to_update() + "; by hand, `certledger crl` writes a CRL", abridged(lacking)));
  }
  return found;
}

Finding lacks_crl_sign(const crypto::Certificate& ca) {
  return failure(
      "crl-sign",
      "cannot be signed: the key usage of the CA " + ca.subject +
          " lacks cRLSign, so servers would refuse its CRL and lock everyone out",
      "reissue the CA's certificate with cRLSign. In Terraform, add crl_signing to its "
      "allowed_uses, which reissues its clients too. OpenVPN can use `certledger crl --dir DIR` "
      "instead");
}

}  // namespace certledger::gateway
