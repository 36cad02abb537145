#include "gateway/trust.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace certledger::gateway {

ledger::Issuer issuer_of(const crypto::Certificate& certificate) {
  return {certificate.issuer, certificate.authority_key_id};
}

bool is_self_issued(const crypto::Certificate& certificate) {
  return certificate.subject == certificate.issuer &&
         (certificate.authority_key_id.empty() ||
          certificate.authority_key_id == certificate.subject_key_id);
}

void Authorities::add(const crypto::Certificate& authority) {
  if (!added_.insert(authority.thumbprint).second) return;
  add({authority.subject, authority.subject_key_id},
      {authority.spki, issuer_of(authority), is_self_issued(authority)});
}

void Authorities::add_retired(const ledger::Inventory& inventory) {
  for (const auto& root : inventory.retired_roots) {
    std::set<std::pair<std::string, std::string>> issuers{{root.subject, root.ski}};
    for (const auto& thumbprint : root.covers) {
      if (const auto* record = inventory.find(thumbprint))
        issuers.emplace(record->issuer.name, record->issuer.key_id);
    }
    for (const auto& [name, key_id] : issuers) add({name, key_id}, {root.spki, {}, true});
  }
}

void Authorities::add_planned(const std::string& spki) {
  if (!spki.empty()) add({}, {spki});
}

void Authorities::add(const Issuer& identity, const Authority& authority) {
  by_key_.emplace(authority.spki, authority);
  if (!identity.key_id.empty()) by_key_id_.emplace(identity.key_id, authority);
  if (!identity.name.empty()) by_name_.emplace(lower(identity.name), authority);
  chains_.clear();
}

const Authorities::Chain& Authorities::chain_from(const ledger::Issuer& issuer) const {
  const auto [place, is_new] = chains_.try_emplace({issuer.name, issuer.key_id});
  auto& chain = place->second;
  if (!is_new) return chain;

  for (std::vector pending{issuer}; !pending.empty();) {
    const auto next = std::move(pending.back());
    pending.pop_back();
    const auto [first, last] = next.key_id.empty() ? by_name_.equal_range(lower(next.name))
                                                   : by_key_id_.equal_range(next.key_id);
    chain.complete = chain.complete && first != last;
    for (auto found = first; found != last; ++found) {
      if (!chain.keys.insert(found->second.spki).second) continue;
      for (auto [same, end] = by_key_.equal_range(found->second.spki); same != end; ++same) {
        if (!same->second.is_root) pending.push_back(same->second.parent);
      }
    }
  }
  return chain;
}

bool Authorities::may_accept(const Gateway& gateway, const ledger::Issuer& issuer) const {
  return gateway.takes_certificates() && (!gateway.roots_known || may_reach(gateway, issuer));
}

bool Authorities::may_reach(const Gateway& gateway, const Issuer& issuer) const {
  if (!gateway.takes_certificates()) return false;
  const auto& chain = chain_from(issuer);
  return !chain.complete || std::ranges::any_of(gateway.roots, [&](const auto& root) {
    return chain.keys.contains(root.spki);
  });
}

bool Authorities::leads_to(const ledger::Issuer& issuer, const std::string& spki) const {
  return chain_from(issuer).keys.contains(spki);
}

bool Gateway::is_seen_to_trust(const Authorities& authorities, const ledger::Issuer& issuer) const {
  return std::ranges::any_of(
      roots, [&](const auto& root) { return authorities.leads_to(issuer, root.spki); });
}

bool trusts(const Gateway& gateway, const std::string& spki) {
  return std::ranges::find(gateway.roots, spki, &crypto::Certificate::spki) != gateway.roots.end();
}

}  // namespace certledger::gateway
