// Who Terraform's clients are: a plan or a state, held against the ledger. This is the assessment's
// first step.
//
// What the ledger records is followed by its thumbprint, whatever its kind and its address. Any
// other certificate is a client's unless it is a gateway's root, is a CA that can sign, allows no
// client authentication, or lies outside --match.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "access/advice.hpp"
#include "access/change.hpp"
#include "gateway/trust.hpp"
#include "terraform/snapshot.hpp"

namespace certledger::access {

using gateway::Gateway;
using terraform::Fate;
using terraform::Issuance;
using terraform::ManagedCertificate;
using terraform::Selection;
using terraform::Snapshot;

// Each certificate once, as the copy that decides its fate.
using Clients = std::vector<const ManagedCertificate*>;

class ClientCertificates {
 public:
  // Points into `input` and `inventory`. Without an inventory, nothing is recorded.
  ClientCertificates(const Snapshot& input, const Inventory* inventory, const Selection& selection,
                     const std::vector<crypto::Certificate>& more_authorities = {});

  [[nodiscard]] const Snapshot& input() const { return input_; }
  [[nodiscard]] const gateway::Authorities& authorities() const { return authorities_; }

  [[nodiscard]] const Record* record_of(const Thumbprint& thumbprint) const;
  // The certificate itself, if the input has it, is better evidence than the ledger.
  [[nodiscard]] ledger::Issuer issuer_of(const Thumbprint& thumbprint) const;
  [[nodiscard]] gateway::Identity identity_of(const Thumbprint& thumbprint) const;
  [[nodiscard]] const ManagedCertificate* held(const Thumbprint& thumbprint) const;

  // Its record, with its address and no more of the state.
  [[nodiscard]] ledger::Add addition_of(const ManagedCertificate& client) const;
  [[nodiscard]] const Clients& all() const { return clients_; }

  [[nodiscard]] const std::vector<const Issuance*>& issuing() const { return issuing_; }

  // The ledger's active certificates that the input does not show, in three kinds: those that are
  // gone, those whose resource is there but was not read, and those last seen outside --match.
  [[nodiscard]] const ledger::Records& absent() const { return absent_; }
  [[nodiscard]] const ledger::Records& unread() const { return unread_; }
  [[nodiscard]] const ledger::Records& outside_match() const { return outside_match_; }
  // Whether an active certificate could be found absent. Terraform says nothing of one that it
  // never held, but files that are given as all the active ones do.
  [[nodiscard]] bool watches(const Record& record) const;

  // Whether this is the state that issues the ledger's certificates, or claims to be. A state with
  // only the gateway is not, and says nothing about which certificates are gone.
  [[nodiscard]] bool is_issuing_state() const;

  // The mark of a gateway in this state, if it has one.
  [[nodiscard]] std::string gateway_mark() const;

  [[nodiscard]] Findings check_match() const;  // For a glob that selects nothing.
                                               // Warnings about what stays or changes.
  [[nodiscard]] Findings findings(const Workflow& workflow) const;
  // The certificates that are no clients', counted by their reason.
  [[nodiscard]] Strings left_out() const;

 private:
  using Copies = std::vector<const ManagedCertificate*>;

  void find_authorities(const std::vector<crypto::Certificate>& more_authorities);
  void choose_copies();
  [[nodiscard]] const ManagedCertificate* representative_copy(Copies copies) const;
  [[nodiscard]] std::string why_no_client(const crypto::Certificate& certificate) const;
  [[nodiscard]] bool is_plainly_ours(const crypto::Certificate& certificate) const;
  void sort_the_missing();

  const Snapshot& input_;
  const Inventory* inventory_;
  Selection selection_;
  gateway::Authorities authorities_;
  std::vector<crypto::Certificate> ecdsa_authorities_;
  std::set<std::pair<std::string, std::string>> ecdsa_issuers_;  // Each a name and a key id.
  bool has_files_ = false;
  std::map<Thumbprint, const ManagedCertificate*> held_;
  std::set<std::pair<std::string, std::string>> roots_;  // Each gateway root's key and subject.
  std::set<std::pair<std::string, std::string>> recorded_issuers_;
  Clients clients_;

  std::vector<const Issuance*> issuing_;
  ledger::Records absent_;
  ledger::Records unread_;
  ledger::Records outside_match_;
  Strings unmatched_;                        // Addresses of clients that no glob selects.
  std::map<std::string, Strings> left_out_;  // Addresses, by the reason.
};

// As the ledger spells an address.
std::string recorded_address(const std::string& address);

}  // namespace certledger::access
