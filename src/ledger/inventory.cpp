#include "ledger/inventory.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>
#include <unordered_map>

#include "ledger/expiry.hpp"

namespace certledger::ledger {
namespace {

void note_add(Record& record, const EntryPtr& entry, const Add& add) {
  if (record.adds.empty()) record.name = add.name;
  record.adds.push_back(entry);
  complete(record.cert, add.cert);
  record.external = record.external || add.external;
  record.runs_out = record.runs_out || add.runs_out;
  if (add.cert.twin && add.cert.twin != add.sha1) record.twins.insert(*add.cert.twin);
  if (add.barred_by) record.barred_by = add.barred_by;
}

bool is_readmitted(const Record& record) {
  return std::ranges::any_of(record.adds,
                             [](const EntryPtr& entry) { return entry->as<Add>()->readmitted; });
}

void note_dismissal(Inventory& inventory, const Dismiss& dismiss) {
  for (auto& signer : inventory.signers)
    signer.dismissed = signer.dismissed || signer.key == dismiss.key;
}

// An entry was signed after its parents, whatever the signers' clocks said.
void find_early_followers(const Entries& valid, Inventory& inventory) {
  if (std::ranges::is_sorted(valid, {}, [](const EntryPtr& entry) { return entry->by.at; })) return;
  std::unordered_map<EntryId, Time> earliest;  // Of each entry's descendants.
  for (auto left = valid.size(); left > 0; --left) {
    const auto& entry = *valid[left - 1];
    auto at = entry.by.at;
    if (const auto followed = earliest.extract(entry.id)) {
      const auto* revoke = entry.as<Revoke>();
      if (revoke != nullptr && followed.mapped() < revoke->issued_until)
        inventory.followed_at.emplace(entry.id, followed.mapped());
      at = std::min(at, followed.mapped());
    }
    for (const auto& parent : entry.by.parents) {
      auto& known = earliest.try_emplace(parent, at).first->second;
      known = std::min(known, at);
    }
  }
}

void settle_issuer(Record& record, const Inventory& inventory) {
  const auto& cert = record.cert;
  Issuer vouched;
  Issuer unanimous{cert.issuer, cert.aki};
  for (const auto& entry : record.adds) {
    const auto& stated = entry->as<Add>()->cert;
    if ((!stated.issuer.empty() && stated.issuer != cert.issuer) ||
        (!stated.aki.empty() && stated.aki != cert.aki)) {
      record.issuers_conflict = true;
      return;
    }
    if (stated.issuer != cert.issuer || stated.aki != cert.aki) {
      unanimous = {};
    } else if (record.adds.size() > 1 && inventory.was_admin(entry->by.key)) {
      vouched = {cert.issuer, cert.aki};
    }
  }
  record.issuer = vouched.empty() ? unanimous : vouched;
}

// A sighting is an add that says where Terraform held the certificate. The latest one counts.
void follow_last_seen(const Entries& valid, Inventory& inventory) {
  auto& state = inventory.state;
  std::vector<Record*> newer;
  for (const auto& entry : valid) {
    const auto* add = entry->as<Add>();
    if (add == nullptr || add->cert.from.empty()) continue;
    const auto& from = add->cert.from;
    auto& record = inventory.records.at(add->sha1);
    if (record.cert.from.empty()) newer.push_back(&record);
    record.cert.from = from;
    record.external = false;
    state.gateway = from.gateway;
    if (from.lineage.empty()) continue;
    const bool anew = from.restored || from.lineage != state.lineage;
    state.serial = anew ? from.serial : std::max(state.serial, from.serial);
    state.lineage = from.lineage;
    newer.clear();
  }
  for (auto* record : newer) record->newer_than_state = true;
}

void note_revoke(Record& record, const Revoke& revoke, Time signed_at) {
  const auto at = revoke.since.value_or(signed_at);
  record.revoked_at = record.revocation ? std::min(record.revoked_at, at) : at;
  if (!record.revocation || (revoke.reason == Reason::key_compromise && !record.is_compromised()))
    record.revocation = revoke;
}

void note_serial(Inventory& inventory, const Entry& entry) {
  const auto& said = *entry.as<RevokeSerial>();
  const auto at = said.since.value_or(entry.by.at);
  auto& kept =
      inventory.revoked_serials.try_emplace(revoked_by(entry.statement), said).first->second;
  kept.since = std::min(kept.since.value_or(at), at);
}

void note_signer(std::vector<Signer>& signers, const Entry& entry, const Grant& grant) {
  const auto key = key_in(entry.statement);
  const auto known = std::ranges::find_if(
      signers, [&](const Signer& s) { return s.key == key && s.name == grant.name; });
  if (known == signers.end()) {
    signers.push_back(
        {std::string(grant.name), std::string(key), entry.key_fingerprint, grant.role, false});
  } else {
    known->role = std::max(known->role, grant.role);
  }
}

void gather_revokes(const Entries& valid, Inventory& inventory) {
  for (const auto& entry : valid) {
    const auto* revoke = entry->as<Revoke>();
    if (revoke == nullptr) continue;
    auto& record = inventory.records[revoke->sha1];
    record.revokes.push_back(entry);
    // A stored report repeats a revocation, so it counts as one where the first is missing.
    if (!record.revocation) note_revoke(record, *revoke, entry->by.at);
  }
}

void gather_evidence(const Entries& valid, Inventory& inventory) {
  for (const auto& entry : valid) {
    const auto* seen = entry->as<Evidence>();
    if (seen == nullptr) continue;
    std::set<Thumbprint> named(seen->refused.begin(), seen->refused.end());
    named.insert(seen->disconnected.begin(), seen->disconnected.end());
    named.insert(seen->failed.begin(), seen->failed.end());
    for (const auto& thumbprint : named) {
      if (const auto found = inventory.records.find(thumbprint); found != inventory.records.end())
        found->second.evidence.push_back(entry);
    }
  }
}

}  // namespace

std::string_view name_of(Standing standing) {
  constexpr std::array names{"active", "revoked", "pruned"};
  return names.at(static_cast<std::size_t>(standing));
}

bool complete(CertFacts& facts, const CertFacts& more) {
  bool lacked = false;
  for (const auto field : {&CertFacts::subject, &CertFacts::issuer, &CertFacts::serial,
                           &CertFacts::sha256, &CertFacts::spki, &CertFacts::aki}) {
    if (!(facts.*field).empty() || (more.*field).empty()) continue;
    facts.*field = more.*field;
    lacked = true;
  }
  lacked = lacked || (more.ecdsa && !facts.ecdsa) || (more.twin && !facts.twin);
  facts.ecdsa = facts.ecdsa || more.ecdsa;
  if (!facts.twin) facts.twin = more.twin;
  if (!facts.not_before) facts.not_before = more.not_before;
  if (facts.ski.empty()) facts.ski = more.ski;
  return lacked;
}

std::string Record::label() const { return name + " (" + thumbprint.brief() + ")"; }

const Record* Inventory::find(const Thumbprint& thumbprint) const {
  const auto found = records.find(thumbprint);
  return found == records.end() ? nullptr : &found->second;
}

const Record* Inventory::find_listed(const Thumbprint& thumbprint) const {
  const auto twin = twin_of.find(thumbprint);
  return find(twin == twin_of.end() || records.contains(thumbprint) ? thumbprint : twin->second);
}

std::map<Thumbprint, const Record*> Inventory::to_list() const {
  std::map<Thumbprint, const Record*> listed;
  for (const auto& [thumbprint, record] : records) {
    if (record.standing != Standing::revoked) continue;
    listed[thumbprint] = &record;
    for (const auto& twin : record.twins) listed.emplace(twin, &record);
  }
  return listed;
}

Records Inventory::by_name() const {
  Records all;
  for (const auto& [thumbprint, record] : records) all.push_back(&record);
  std::ranges::stable_sort(
      all, {}, [](const Record* record) { return std::tie(record->name, record->expires); });
  return all;
}

Records Inventory::with(Standing standing) const {
  auto all = by_name();
  std::erase_if(all, [&](const Record* record) { return record->standing != standing; });
  return all;
}

const Signer* Inventory::signer(std::string_view fingerprint) const {
  const Signer* best = nullptr;
  for (const auto& each : signers) {
    if (each.fingerprint == fingerprint && !each.dismissed &&
        (best == nullptr || each.role > best->role))
      best = &each;
  }
  return best;
}

bool Inventory::is_dismissed(std::string_view fingerprint) const {
  return std::ranges::any_of(
      signers, [&](const Signer& s) { return s.dismissed && s.fingerprint == fingerprint; });
}

bool Inventory::was_admin(std::string_view fingerprint) const {
  return std::ranges::any_of(signers, [&](const Signer& s) {
    return s.role == Role::admin && s.fingerprint == fingerprint;
  });
}

Inventory take_inventory(const Entries& valid, Time now) {
  Inventory inventory;
  auto by_id = valid;
  std::ranges::sort(by_id, {}, [](const EntryPtr& entry) -> const EntryId& { return entry->id; });
  for (const auto& entry : valid) {
    if (const auto grant = entry->grant()) note_signer(inventory.signers, *entry, *grant);
  }
  std::map<Thumbprint, Entries> prunes;  // Those whose dates have passed.
  std::set<Thumbprint> retired;
  for (const auto& entry : by_id) {
    if (const auto* add = entry->as<Add>()) {
      note_add(inventory.records[add->sha1], entry, *add);
    } else if (const auto* revoke = entry->as<Revoke>();
               revoke != nullptr && !revoke->is_report()) {
      note_revoke(inventory.records[revoke->sha1], *revoke, entry->by.at);
    } else if (const auto* prune = entry->as<Prune>(); prune != nullptr && prune->expired < now) {
      prunes[prune->sha1].push_back(entry);
    } else if (const auto* retire = entry->as<Retire>()) {
      inventory.retired_roots.push_back(*retire);
      retired.insert(retire->covers.begin(), retire->covers.end());
    } else if (entry->action() == Action::revoke_serial) {
      note_serial(inventory, *entry);
    } else if (const auto* dismiss = entry->as<Dismiss>()) {
      note_dismissal(inventory, *dismiss);
    }
  }
  find_early_followers(valid, inventory);
  follow_last_seen(valid, inventory);
  gather_revokes(valid, inventory);
  gather_evidence(valid, inventory);
  for (auto& [thumbprint, record] : inventory.records) {
    record.thumbprint = thumbprint;
    if (is_readmitted(record)) record.barred_by.reset();
    for (const auto& twin : record.twins) inventory.twin_of.emplace(twin, thumbprint);
    settle_issuer(record, inventory);
    const auto pruned = prunes.find(thumbprint);
    settle_expiry(record, pruned == prunes.end() ? Entries() : pruned->second, inventory);
    if (!record.revocation) continue;
    const bool expired = pruned != prunes.end() && record.expires < now;
    record.retired = !expired && retired.contains(thumbprint);
    record.standing = expired || record.retired ? Standing::pruned : Standing::revoked;
  }
  return inventory;
}

}  // namespace certledger::ledger
