#include "edit/import_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "gateway/serials.hpp"

namespace certledger::edit {

void join_twins(importers::Rows& rows, const Inventory& inventory) {
  auto originals = inventory.twin_of;
  for (const auto& row : rows) {
    if (const auto& twin = row.addition.cert.twin) originals.emplace(*twin, row.addition.sha1);
  }
  for (auto& row : rows) {
    auto& addition = row.addition;
    const auto original = originals.find(addition.sha1);
    if (original != originals.end() && !addition.cert.ecdsa &&
        inventory.find(addition.sha1) == nullptr)
      addition.sha1 = original->second;
  }
}

ImportChange import_rows(const Inventory& inventory, const importers::Rows& rows,
                         const importers::Serials& serials) {
  std::map<Thumbprint, bool> ends_revoked;
  for (const auto& row : rows) {
    const auto* record = inventory.find(row.addition.sha1);
    ends_revoked[row.addition.sha1] |=
        row.revocation || (record != nullptr && !record->is_active());
  }
  ImportChange change;
  for (const auto& [thumbprint, is_revoked] : ends_revoked)
    ++(is_revoked ? change.revoked : change.active);
  change.inferred.among = inventory.with(Standing::active).size();

  access::ChangeBuilder builder(inventory);
  for (const auto& row : rows) {
    const auto& thumbprint = row.addition.sha1;
    const auto novelty = builder.add(row.addition);
    const auto& why = row.revocation;
    const bool revokes = why && builder.revoke(thumbprint, why->reason, why->note, why->since);
    const auto* record = inventory.find(thumbprint);
    if (why && why->issued_until && (record == nullptr || revokes)) {
      builder.append(ledger::Revoke{record != nullptr ? record->name : row.addition.name,
                                    thumbprint, why->reason, why->note, why->since,
                                    why->issued_until});
    }
    if (revokes && record != nullptr && record->is_active())
      change.inferred.revocations.push_back(record->label());
    // The row that revokes it will speak for it.
    if (novelty == access::Novelty::certificate && !revokes && ends_revoked.at(thumbprint))
      continue;
    if (revokes || novelty != access::Novelty::nothing)
      change.imported.push_back({&row, novelty, revokes});
  }
  for (const auto& bare : serials) builder.append(bare);
  change.statements = std::move(builder).finish();
  return change;
}

importers::Serials serials_of(const crypto::Crl& crl) {
  importers::Serials serials;
  for (const auto& entry : crl.entries) {
    serials.push_back({importers::unknown_name, crl.issuer, crl.authority_key_id, entry.serial,
                       entry.reason, entry.revoked});
  }
  return serials;
}

SerialMatch match_serials(const Inventory& inventory, const importers::Rows& rows,
                          const importers::Serials& serials) {
  struct Candidate {
    ledger::Issuer issuer;
    std::string_view name;
  };
  std::map<std::string, std::map<Thumbprint, Candidate>> by_serial;
  const auto consider = [&](const ledger::CertFacts& cert, const Thumbprint& thumbprint,
                            std::string_view name) {
    if (!cert.issuer.empty() && !cert.serial.empty())
      by_serial[crypto::serial_key(cert.serial)].try_emplace(
          thumbprint, Candidate{{cert.issuer, cert.aki}, name});
  };
  for (const auto& [thumbprint, record] : inventory.records)
    consider(record.cert, thumbprint, record.name);
  for (const auto& row : rows) consider(row.addition.cert, row.addition.sha1, row.addition.name);

  SerialMatch match;
  for (const auto& bare : serials) {
    const auto before = match.revocations.size();
    for (const auto& [thumbprint, candidate] : by_serial[crypto::serial_key(bare.serial)]) {
      // A CA that was set up again may have the same name, and start its serials again.
      if (!gateway::is_same_issuer(candidate.issuer, {bare.issuer, bare.aki})) continue;
      match.revocations.push_back({{std::string(candidate.name), thumbprint},
                                   importers::Revocation{bare.reason, {}, bare.since}});
    }
    if (match.revocations.size() == before) match.unmatched.push_back(bare);
  }
  return match;
}

importers::Serials new_serials(importers::Serials all, const ledger::Inventory& inventory) {
  ledger::Inventory known{.revoked_serials = inventory.revoked_serials};
  std::erase_if(all, [&](const ledger::RevokeSerial& bare) {
    if (gateway::find_bare_serial(
            known, {.issuer = bare.issuer, .serial = bare.serial, .aki = bare.aki}) != nullptr)
      return true;
    known.revoked_serials.emplace(ledger::revoked_by(bare), bare);
    return false;
  });
  return all;
}

Strings unrecorded(const Inventory& inventory, const importers::Rows& rows,
                   const std::vector<crypto::Certificate>& certificates) {
  std::set<Thumbprint> seen;
  for (const auto& row : rows) seen.insert(row.addition.sha1);
  Strings described;
  for (const auto& certificate : certificates) {
    if (inventory.find(certificate.thumbprint) == nullptr &&
        seen.insert(certificate.thumbprint).second)
      described.push_back(
          fmt::format("{} ({})", certificate.common_name, certificate.thumbprint.hex()));
  }
  return described;
}

}  // namespace certledger::edit
