// What a set of valid entries means: the certificates and the signers, at a given time.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ledger/entry.hpp"

namespace certledger::ledger {

enum class Standing : std::uint8_t { active, revoked, pruned };
std::string_view name_of(Standing standing);

// How a certificate names its CA. Either part may be empty.
struct Issuer {
  std::string name;
  std::string key_id;
  [[nodiscard]] bool empty() const { return name.empty() && key_id.empty(); }
};

// Whose word a record's expiry is.
struct ExpiryClaim {
  EntryPtr source;
  bool typed = false;    // Not read from the certificate.
  bool vouched = false;  // False if only a writer supplied it, for one recorded without it.
};

struct Record {
  Thumbprint thumbprint;
  std::string name;
  Standing standing = Standing::active;
  std::optional<Time> expires;  // See ledger/expiry.hpp.
  ExpiryClaim expiry;
  bool external = false;
  bool runs_out = false;                // See Add.
  std::optional<Thumbprint> barred_by;  // See Add. Nothing once it is readmitted.
  std::set<Thumbprint> twins;  // Each that an add states, so that a wrong one hides no other.
  CertFacts cert;  // Each field from the lowest id that states it, and `from` from the latest.
  // What may be relied on to leave it off a list. Empty if the adds conflict, or if only a writer
  // supplied it for a certificate that was recorded without it.
  Issuer issuer;
  bool issuers_conflict = false;
  bool retired = false;           // Its standing is `pruned` only because its root was retired.
  bool newer_than_state = false;  // Terraform first held it after `Inventory::state` was recorded.
  Entries adds;                   // By id.
  Entries revokes;   // In the ledger's order, with those that only report on a deployment.
  Entries evidence;  // Those that name it, in the ledger's order.
  std::optional<Revoke>
      revocation;   // The one whose reason counts: a key compromise, else the lowest id.
  Time revoked_at;  // The earliest.

  [[nodiscard]] bool is_active() const { return standing == Standing::active; }
  [[nodiscard]] bool is_compromised() const {
    return revocation && revocation->reason == Reason::key_compromise;
  }
  [[nodiscard]] std::string label() const;  // "alice (9D4E0C1B)"
};
using Records = std::vector<const Record*>;

struct Signer {
  std::string name;
  std::string key;
  std::string fingerprint;
  Role role = Role::writer;
  bool dismissed = false;
};

struct Inventory {
  std::map<Thumbprint, Record> records;
  std::vector<Signer> signers;        // One for each name and key, in order of admission.
  std::vector<Retire> retired_roots;  // One for each entry.
  // By `revoked_by`, each with the earliest time and with `since` set.
  std::map<std::string, RevokeSerial> revoked_serials;
  // The state that the ledger serves: its latest lineage, with the highest serial seen of it.
  Origin state;
  std::map<Thumbprint, Thumbprint> twin_of;  // The recorded certificate, by its twin's thumbprint.
  // For a revocation by name whose cut-off is later than an entry that came after it, the time of
  // the earliest such entry. One of the two clocks was wrong.
  std::map<EntryId, Time> followed_at;

  [[nodiscard]] const Record* find(const Thumbprint& thumbprint) const;
  // The certificate that an entry of a gateway's list stands for, in either of its encodings.
  [[nodiscard]] const Record* find_listed(const Thumbprint& thumbprint) const;
  // What a list of thumbprints must hold, with the record that each entry is for.
  [[nodiscard]] std::map<Thumbprint, const Record*> to_list() const;
  [[nodiscard]] Records by_name() const;  // Then by expiry and thumbprint.
  [[nodiscard]] Records with(Standing standing) const;
  // The key's most powerful admission, unless the key is dismissed.
  [[nodiscard]] const Signer* signer(std::string_view fingerprint) const;
  [[nodiscard]] bool is_dismissed(std::string_view fingerprint) const;
  [[nodiscard]] bool was_admin(std::string_view fingerprint) const;  // Dismissed since, or not.
};

// `valid` has parents before their children, as a Judgement does.
Inventory take_inventory(const Entries& valid, Time now);

// Fills the fields that `facts` lacks, apart from `from`. Returns whether it lacked any that is
// worth an entry of its own.
bool complete(CertFacts& facts, const CertFacts& more);

}  // namespace certledger::ledger
