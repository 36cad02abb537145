// What a plan or a state says about access: its certificates and its gateways. No other text of it
// is kept, so its private keys go no further than the reader. Which of the certificates are
// clients' is for access/ to say.
//
// In a plan, the certificates are those of prior_state, and resource_changes says which leave.
// planned_values is never used: it is partial under -target, and keeps a forgotten resource.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "crypto/certificate.hpp"
#include "gateway/gateway.hpp"
#include "terraform/crl_resources.hpp"
#include "terraform/json_node.hpp"
#include "terraform/module_view.hpp"

namespace certledger::terraform {

struct Selection {
  Strings attributes;  // TYPE.ATTR, besides the known ones.
  Strings match;       // Globs of the addresses that count; none for all.
  // Any branch can edit the settings file, so what comes from it may not hide a departure.
  bool attributes_is_setting = false;
  bool match_is_setting = false;
};

enum class Fate : std::uint8_t {
  stays,
  uncertain,  // An update may renew it, and the plan does not say.
  removed,
  replaced,
};

// One copy of a certificate.
struct ManagedCertificate {
  std::string address;  // Empty for a certificate file.
  crypto::Certificate certificate;
  Fate fate = Fate::stays;
  bool by_attribute = false;  // Read only because of Selection::attributes.

  [[nodiscard]] bool leaves() const { return fate == Fate::removed || fate == Fate::replaced; }
  [[nodiscard]] std::string name() const;   // The CN, or else the address.
  [[nodiscard]] std::string label() const;  // "alice (9D4E0C1B)"
};

// A certificate that a plan will issue, as far as that is known before the apply.
struct Issuance {
  enum class Kind : std::uint8_t { client, authority, other };

  std::string address;
  Kind kind = Kind::client;
  std::string common_name;
  std::string spki;
  bool self_signed = false;
  bool scheduled = false;  // The provider found it due for renewal.
};

// A managed resource that no certificate was read from.
struct UnreadResource {
  bool changes = false;
  std::set<Thumbprint> embedded_thumbprints;  // Certificates that stand as PEM in its attributes.
};

struct Snapshot {
  bool is_plan = false;
  std::vector<ManagedCertificate> holdings;
  std::map<std::string, UnreadResource> unread;  // By address, also the one before a move.
  gateway::Gateways gateways;
  CrlResources crl;
  std::map<std::string, std::string> public_keys;  // Of each tls_private_key, by address, as PEM.
  std::size_t managed_resources = 0;

  std::string lineage;  // Only a raw state says these two.
  std::optional<std::int64_t> serial;
  // The caller knows that it is not stale, as when Terraform has just made it.
  bool fresh = false;
  // An apply that was judged to be the ledger's left it, so it is that even under a new lineage.
  bool applied = false;

  std::optional<Time> timestamp;  // The rest is for plans only.
  bool errored = false;
  bool needs_apply = false;
  std::optional<ModuleView> revocations;
  std::vector<Issuance> issuing;
  std::map<std::string, Issuance> requests;  // New ones, by address.
  std::size_t new_keys = 0;                  // How many private keys it generates.
  std::set<std::string> configured;          // Addresses, without instance keys.
  std::map<std::string, Strings> respelt;    // Inputs that replace a certificate by spelling alone.
  std::set<Thumbprint>
      module_needs_revoked;  // The module fails the apply unless the ledger agrees.
};

// The tls_private_key of the certificates with this `spki`. Empty if there is none.
std::string key_address(const Snapshot& snapshot, const std::string& spki);

Snapshot read_snapshot(Node root, const Selection& selection);
Snapshot read_snapshot(std::string bytes, const Selection& selection);

}  // namespace certledger::terraform
