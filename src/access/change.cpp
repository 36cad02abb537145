#include "access/change.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "ledger/authority.hpp"
#include "ledger/expiry.hpp"

#include "access/advice.hpp"

namespace certledger::access {

std::size_t Change::count(ledger::Action action) const {
  return static_cast<std::size_t>(std::ranges::count(statements, action, ledger::action_of));
}

ledger::Role Change::role_needed() const {
  auto role = ledger::Role::writer;
  for (const auto& statement : statements)
    role = std::max(role, ledger::role_needed(action_of(statement)));
  return role;
}

bool Inferred::is_mass() const {
  const auto count = revocations.size();
  return kind == Kind::holds_none || (count > 0 && count == among) ||
         (count > 3 && count * 2 > among);
}

Findings guard(const Change& change, bool allow_mass_revoke) {
  auto findings = change.findings;
  const auto& [revocations, among, kind] = change.inferred;
  if (allow_mass_revoke || !change.inferred.is_mass()) return findings;
  const auto count = revocations.size();
  auto message =
      fmt::format("this would revoke {} of {}", count, counted(among, "active certificate"));
  std::string hint = "check the workspace and the input; if it is right, pass --allow-mass-revoke";
  if (kind == Inferred::Kind::shifted) {
    hint = hint_for(Remedy::use_for_each, {});
  } else if (kind == Inferred::Kind::scheduled) {
    message += ", most of them before their holders can have installed the renewed ones";
    hint =
        "let the old ones run out, with --overlap DAYS or the setting overlap = DAYS, which must "
        "reach to their expiry; or revoke them now, with --allow-mass-revoke";
  } else if (kind == Inferred::Kind::holds_none) {
    message = fmt::format("the input holds none of the ledger's {}, and would revoke them all",
                          counted(count, "active certificate"));
  } else if (kind == Inferred::Kind::by_name) {
    message = fmt::format("--replace would revoke {}", counted(count, "certificate"));
    hint =
        "several people may share a name: give this one its own with --name, and revoke its old "
        "certificate by thumbprint. If they must all go, pass --allow-mass-revoke";
  }
  findings.push_back(failure("mass-revocation", message, hint, abridged(revocations)));
  return findings;
}

Inventory preview(ledger::Entries valid, const Change& change, Time now) {
  // Where entries disagree the lowest id counts, and what is signed must win.
  const auto last = EntryId::from_bytes(std::string(EntryId::size, '\xFF'));
  for (const auto& statement : change.statements) {
    valid.push_back(std::make_shared<const ledger::Entry>(
        ledger::Entry{.statement = statement, .id = last, .by = {.at = now}}));
  }
  return ledger::take_inventory(valid, now);
}

ChangeBuilder::Known* ChangeBuilder::known(const Thumbprint& thumbprint) {
  if (const auto found = known_.find(thumbprint); found != known_.end()) return &found->second;
  const auto* record = inventory_.find(thumbprint);
  if (record == nullptr) return nullptr;
  auto& state = known_[thumbprint];
  state.facts = {record->name, thumbprint, record->expires, record->external, record->cert};
  state.issuers_conflict = record->issuers_conflict;
  for (const auto& add : record->adds) state.expiries.insert(add->as<ledger::Add>()->expires);
  if (record->revocation) state.reason = record->revocation->reason;
  return &state;
}

Novelty ChangeBuilder::add(ledger::Add addition) {
  auto* state = known(addition.sha1);
  if (state == nullptr) {
    known_[addition.sha1].facts = addition;
    append(std::move(addition));
    return Novelty::certificate;
  }
  auto& facts = state->facts;
  // An issuer that differs is put on record, so that neither claim is relied on.
  const auto differs = [&](std::string ledger::CertFacts::* field) {
    return !(facts.cert.*field).empty() && !(addition.cert.*field).empty() &&
           facts.cert.*field != addition.cert.*field;
  };
  bool news = !state->issuers_conflict && !addition.cert.sha256.empty() &&
              (differs(&ledger::CertFacts::issuer) || differs(&ledger::CertFacts::aki));
  state->issuers_conflict = state->issuers_conflict || news;
  // A later date may be on record already, and overruled.
  const bool later =
      addition.expires > facts.expires &&
      (state->expiries.insert(addition.expires).second || !has_typed_expiry(addition));
  news = complete(facts.cert, addition.cert) || news || later;
  facts.expires = std::max(facts.expires, addition.expires);
  // These two only guard an active certificate against revocation for absence.
  if (!state->reason && facts.cert.from.empty()) {
    news = news || !addition.cert.from.empty() || (addition.external && !facts.external);
    facts.cert.from = addition.cert.from;
    facts.external = facts.external || addition.external;
  }
  if (!news) return Novelty::nothing;
  restate(std::move(addition));
  return Novelty::completion;
}

void ChangeBuilder::restate(ledger::Add addition) {
  const auto* state = known(addition.sha1);
  if (state == nullptr) throw std::logic_error("restating a certificate that was not added");
  addition.name = state->facts.name;
  append(std::move(addition));
}

bool ChangeBuilder::revoke(const Thumbprint& thumbprint, Reason reason, std::string note,
                           std::optional<Time> since, std::optional<Time> issued_until) {
  auto* state = known(thumbprint);
  if (state == nullptr) throw std::logic_error("revoking a certificate that was not added");
  if (state->reason && !issued_until &&
      (reason != Reason::key_compromise || state->reason == reason))
    return false;
  state->reason = reason;
  append(ledger::Revoke{state->facts.name, thumbprint, reason, std::move(note), since, issued_until,
                        !since});
  return true;
}

}  // namespace certledger::access
