#include "terraform/other_roots.hpp"

#include <set>

namespace certledger::terraform {

Findings leave_out_issued_by(RevokedList& list, const ledger::Inventory& inventory,
                             const std::vector<crypto::Certificate>& authorities) {
  if (authorities.empty()) return {};
  std::set<std::string> key_ids;
  std::set<std::string> names;
  for (const auto& authority : authorities) {
    key_ids.insert(authority.subject_key_id);
    names.insert(authority.subject);
  }
  // Two CAs can share a name, so a name alone counts only where the ledger shows that they do not.
  bool has_other_name = false;
  auto unshared = names;
  for (const auto& [thumbprint, record] : inventory.records) {
    const auto& [name, key_id] = record.issuer;
    has_other_name = has_other_name || (!name.empty() && !names.contains(name));
    if (!key_id.empty() && !key_ids.contains(key_id)) unshared.erase(name);
  }
  Strings doubtful;
  std::erase_if(list, [&](const Revoked& each) {
    const auto* record = inventory.find_listed(each.thumbprint);
    if (record == nullptr) return false;
    const auto& [name, key_id] = record->issuer;
    if (!key_id.empty()) return key_ids.contains(key_id);
    if (has_other_name && !name.empty() && unshared.contains(name)) return true;
    if (names.contains(record->cert.issuer)) doubtful.push_back(record->label());
    return false;
  });
  if (doubtful.empty()) return {};
  return {warning("stays-listed",
                  "these name the CA of --without-root as their issuer, but stay on the list: "
                  "another CA may have that name, or only a writer says so",
                  "an admin can vouch for a writer's word with `certledger add FILE`",
                  abridged(doubtful))};
}

}  // namespace certledger::terraform
