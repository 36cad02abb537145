#include "access/client_certificates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/encoding.hpp"
#include "base/unicode.hpp"
#include "crypto/digest.hpp"
#include "crypto/twin.hpp"
#include "terraform/resources.hpp"

namespace certledger::access {

std::string recorded_address(const std::string& address) { return escape_unplain(address, "\\"); }

ClientCertificates::ClientCertificates(const Snapshot& input, const Inventory* inventory,
                                       const Selection& selection,
                                       const std::vector<crypto::Certificate>& more_authorities)
    : input_(input), inventory_(inventory), selection_(selection) {
  find_authorities(more_authorities);
  if (inventory != nullptr && selection.match_is_setting) {
    for (const auto& [thumbprint, record] : inventory->records)
      recorded_issuers_.emplace(record.cert.issuer, record.cert.aki);
  }
  choose_copies();
  for (const auto& issuance : input.issuing) {
    if (issuance.kind != Issuance::Kind::client) continue;
    if (selected_by(selection.match, issuance.address)) {
      issuing_.push_back(&issuance);
    } else {
      unmatched_.push_back(issuance.address);
    }
  }
  if (inventory != nullptr) sort_the_missing();
}

void ClientCertificates::find_authorities(
    const std::vector<crypto::Certificate>& more_authorities) {
  const auto add_authority = [&](const crypto::Certificate& authority) {
    authorities_.add(authority);
    if (!authority.has_ec_key) return;
    ecdsa_authorities_.push_back(authority);
    ecdsa_issuers_.emplace(authority.subject, authority.subject_key_id);
  };
  for (const auto& copy : input_.holdings) {
    if (copy.certificate.is_ca) add_authority(copy.certificate);
    has_files_ = has_files_ || copy.address.empty();
  }
  for (const auto& authority : more_authorities) add_authority(authority);
  if (inventory_ != nullptr) {
    authorities_.add_retired(*inventory_);
    // A record of an earlier release does not say how it was signed, but its CA's later ones do.
    for (const auto& [thumbprint, record] : inventory_->records) {
      if (record.cert.ecdsa) ecdsa_issuers_.emplace(record.cert.issuer, record.cert.aki);
    }
  }
  for (const auto& issuance : input_.issuing) {
    if (issuance.kind == Issuance::Kind::authority && !issuance.self_signed)
      authorities_.add_planned(issuance.spki);
  }
  for (const auto& [address, gateway] : input_.gateways) {
    for (const auto* side : {&gateway.before, &gateway.after}) {
      if (!*side) continue;
      for (const auto& root : (*side)->roots) {
        roots_.emplace(root.spki, root.subject);
        add_authority(root);
      }
    }
  }
}

const Record* ClientCertificates::record_of(const Thumbprint& thumbprint) const {
  return inventory_ == nullptr ? nullptr : inventory_->find(thumbprint);
}

const ManagedCertificate* ClientCertificates::held(const Thumbprint& thumbprint) const {
  const auto found = held_.find(thumbprint);
  return found == held_.end() ? nullptr : found->second;
}

ledger::Issuer ClientCertificates::issuer_of(const Thumbprint& thumbprint) const {
  if (const auto* copy = held(thumbprint)) return gateway::issuer_of(copy->certificate);
  const auto* record = record_of(thumbprint);
  return record == nullptr ? ledger::Issuer() : record->issuer;
}

gateway::Identity ClientCertificates::identity_of(const Thumbprint& thumbprint) const {
  gateway::Identity identity{thumbprint, issuer_of(thumbprint)};
  if (const auto* copy = held(thumbprint)) {
    identity.serials = {copy->certificate.serial};
  } else if (const auto* record = record_of(thumbprint)) {
    for (const auto& add : record->adds)
      identity.serials.insert(add->as<ledger::Add>()->cert.serial);
  }
  identity.serials.erase("");
  if (const auto* record = record_of(thumbprint)) {
    identity.twins = record->twins;
    identity.is_from_ecdsa_ca = ecdsa_issuers_.contains({record->cert.issuer, record->cert.aki});
  }
  if (const auto* copy = held(thumbprint)) {
    identity.is_from_ecdsa_ca = copy->certificate.ecdsa_signed;
    if (const auto twin = crypto::twin_under(copy->certificate, ecdsa_authorities_))
      identity.twins.insert(*twin);
  }
  return identity;
}

ledger::Add ClientCertificates::addition_of(const ManagedCertificate& client) const {
  auto addition = ledger::addition_of(client.certificate, client.name());
  addition.cert.from.address = recorded_address(client.address);
  addition.cert.twin = crypto::twin_under(client.certificate, ecdsa_authorities_);
  return addition;
}

void ClientCertificates::choose_copies() {
  std::map<Thumbprint, Copies> copies;
  for (const auto& copy : input_.holdings) copies[copy.certificate.thumbprint].push_back(&copy);
  for (const auto& first : input_.holdings) {
    const auto& certificate = first.certificate;
    const auto& all = copies.at(certificate.thumbprint);
    const auto* representative = all.front() == &first ? representative_copy(all) : nullptr;
    if (representative == nullptr) continue;
    held_.emplace(certificate.thumbprint, representative);
    const bool selected = std::ranges::any_of(all, [&](const ManagedCertificate* copy) {
      return copy->address.empty() || selected_by(selection_.match, copy->address);
    });
    auto reason = why_no_client(certificate);
    // A setting may leave a certificate unrecorded, but may not let it leave in silence.
    if (reason.empty() && !selected &&
        !(selection_.match_is_setting && representative->leaves() && is_plainly_ours(certificate)))
      reason = "outside --match";
    if (!selected && why_no_client(certificate).empty())
      unmatched_.push_back(representative->address);
    if (!reason.empty() && record_of(certificate.thumbprint) == nullptr) {
      left_out_[reason].push_back(representative->address);
      continue;
    }
    clients_.push_back(representative);
  }
}

// Nothing if no copy counts.
const ManagedCertificate* ClientCertificates::representative_copy(Copies copies) const {
  const auto* record = record_of(copies.front()->certificate.thumbprint);
  const auto last_seen = record == nullptr ? std::string() : record->cert.from.address;
  if (selection_.attributes_is_setting) {
    // A setting could otherwise name any file as a copy, and so keep a leaver's certificate alive.
    const bool has_original = !std::ranges::all_of(copies, &ManagedCertificate::by_attribute);
    std::erase_if(copies, [&](const ManagedCertificate* copy) {
      return copy->by_attribute &&
             (has_original || (!last_seen.empty() &&
                               terraform::type_in(last_seen) != terraform::type_in(copy->address)));
    });
  }
  if (copies.empty()) return nullptr;
  // A copy that surely stays keeps the certificate alive. One that only may stay does not.
  const auto rank = [&](const ManagedCertificate* copy) {
    return std::tuple(copy->fate != Fate::stays, !copy->leaves(),
                      recorded_address(copy->address) != last_seen,
                      !selected_by(selection_.match, copy->address), copy->fate != Fate::replaced);
  };
  return copies.size() == 1 ? copies.front() : std::ranges::min(copies, {}, rank);
}

std::string ClientCertificates::why_no_client(const crypto::Certificate& certificate) const {
  if (roots_.contains({certificate.spki, certificate.subject})) return "a gateway's root";
  if (certificate.can_sign) return "a CA that can sign certificates";
  return certificate.allows_client_authentication ? "" : "not valid for client authentication";
}

bool ClientCertificates::is_plainly_ours(const crypto::Certificate& certificate) const {
  return recorded_issuers_.contains({certificate.issuer, certificate.authority_key_id}) ||
         std::ranges::any_of(roots_, [&](const auto& root) {
           return authorities_.leads_to(gateway::issuer_of(certificate), root.first);
         });
}

bool ClientCertificates::watches(const Record& record) const {
  const auto& address = record.cert.from.address;
  if (!record.is_active() || record.external) return false;
  if (address.empty()) return has_files_;
  return selection_.match_is_setting || selected_by(selection_.match, address);
}

void ClientCertificates::sort_the_missing() {
  for (const auto* record : inventory_->with(Standing::active)) {
    if (held_.contains(record->thumbprint)) continue;
    const auto& address = record->cert.from.address;
    if (watches(*record)) {
      (input_.unread.contains(address) ? unread_ : absent_).push_back(record);
    } else if (!record->external && !address.empty()) {
      outside_match_.push_back(record);
    }
  }
}

std::string ClientCertificates::gateway_mark() const {
  std::string first;
  for (const auto& [address, gateway] : input_.gateways) {
    if (!gateway.before || gateway.before->delivery != gateway::Delivery::list_variable) continue;
    // An Azure id names the subscription, which need not be in git.
    const auto& id = gateway.before->id;
    auto mark = to_hex(crypto::sha256(id.empty() ? address : id)).substr(0, 16);
    if (inventory_ != nullptr && mark == inventory_->state.gateway) return mark;
    if (first.empty()) first = std::move(mark);
  }
  return first;
}

bool ClientCertificates::is_issuing_state() const {
  if (!clients_.empty() || !issuing_.empty() || !unread_.empty()) return true;
  if (inventory_ == nullptr) return false;
  const auto& state = inventory_->state;
  if (!input_.lineage.empty() && !state.lineage.empty()) return input_.lineage == state.lineage;
  // The last certificate may be gone from a state that did hold them.
  return (!state.gateway.empty() && gateway_mark() == state.gateway) ||
         std::ranges::any_of(absent_, [&](const Record* record) {
           return input_.configured.contains(terraform::without_keys(record->cert.from.address));
         });
}

Findings ClientCertificates::check_match() const {
  Findings findings;
  if (unmatched_.empty()) return findings;
  for (const auto& glob : selection_.match) {
    const auto selects = [&](const std::string& address) { return glob_matches(glob, address); };
    const auto was_at = [](const Record* record) { return record->cert.from.address; };
    if (std::ranges::any_of(clients_, selects, &ManagedCertificate::address) ||
        std::ranges::any_of(issuing_, selects, &Issuance::address) ||
        std::ranges::any_of(absent_, selects, was_at))
      continue;
    findings.push_back(failure(
        "match-nothing",
        fmt::format("{} {} selects no client certificate, and the input has these others",
                    selection_.match_is_setting ? "the setting match =" : "--match",
                    shell_word(glob)),
        "correct the glob; it must match the whole address, so end it in * to take every instance",
        abridged(unmatched_)));
  }
  return findings;
}

Findings ClientCertificates::findings(const Workflow& workflow) const {
  Findings findings;
  Strings retired;
  for (const auto* client : clients_) {
    const auto* record = record_of(client->certificate.thumbprint);
    if (const auto respelt = input_.respelt.find(client->address);
        respelt != input_.respelt.end()) {
      findings.push_back(warning(
          "respelt-input",
          fmt::format("{} is replaced only because {} is written differently: nothing changed but "
                      "line ends, a final newline or the like",
                      client->address, join(respelt->second, " and ")),
          "restore the old spelling, or pass the text through `certledger external` to keep one "
          "spelling"));
    }
    if (client->leaves()) continue;
    if (record != nullptr && record->retired) {
      retired.push_back(client->address);
    } else if (record != nullptr && !record->is_active()) {
      findings.push_back(
          warning("revoked-in-terraform",
                  fmt::format("{} is revoked, but still {}", record->label(),
                              client->address.empty() ? "among the active files"
                                                      : "in Terraform at " + client->address),
                  "it stays revoked: remove it there, or replace it to issue a new one"));
    } else if (client->fate == Fate::uncertain) {
      findings.push_back(warning("renewed-in-place",
                                 fmt::format("{} may renew {} in place, and the plan cannot tell",
                                             client->address, client->label()),
                                 hint_for(Remedy::revoke_later, workflow)));
    }
  }
  if (!retired.empty()) {
    findings.push_back(warning("revoked-in-terraform",
                               fmt::format("Terraform still holds {} of a retired root",
                                           counted(retired.size(), "certificate")),
                               "they work nowhere, so remove them", abridged(retired, 3)));
  }
  return findings;
}

Strings ClientCertificates::left_out() const {
  Strings lines;
  for (const auto& [reason, addresses] : left_out_)
    lines.push_back(fmt::format("{}: {}", join(abridged(addresses, 3), ", "), reason));
  return lines;
}

}  // namespace certledger::access
