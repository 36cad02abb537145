#include "access/leavers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ledger/lookup.hpp"

namespace certledger::access {
namespace {

constexpr const char* replace_key =
    "replace the key too, as with `terraform plan -replace=ADDRESS` for its tls_private_key, or "
    "with a request from a new key";

std::set<std::string> keys_of_people(const Strings& names) {
  std::set<std::string> keys;
  for (const auto& name : names) keys.insert(ledger::person_key(name));
  return keys;
}

Finding refusal_of(const Bar& bar, const Issuance& issuance, const std::string& name,
                   const Assessment& plan) {
  const auto& lost = plan.of(bar.by);
  if (bar.kind == Bar::Kind::compromised_key) {
    return failure(
        "compromised-key",
        fmt::format("{} would give a new certificate to the key of {}, which was "
                    "revoked for keyCompromise: whoever took that key could connect again",
                    issuance.address, lost.label()),
        replace_key);
  }
  if (bar.kind == Bar::Kind::others_key) {
    return failure(
        "reused-key",
        fmt::format(
            "{} would give {} a certificate on the key of {}, who leaves and could connect with it",
            issuance.address, name.empty() ? "someone" : name, lost.label()),
        is_counted(issuance.address) ? hint_for(Remedy::use_for_each, plan.options.workflow)
                                     : fmt::format("{}; if they are one person, pass --readmit {}",
                                                   replace_key, shell_word(bar.name)));
  }
  return failure(
      "leaver-renewed",
      fmt::format("{} was revoked ({}), and would get a working certificate again at {}{}",
                  bar.name, bar.why, issuance.address,
                  bar.kind == Bar::Kind::own_key ? ", on the same key" : ""),
      fmt::format("{2}take {0} out of the configuration{3}; if {0} is to come back, pass "
                  "--readmit {1}",
                  bar.name, shell_word(bar.name), lost.departs() ? "run `git pull`, or " : "",
                  bar.kind == Bar::Kind::own_key ? ", or replace the key too" : ""));
}

// Whom each new certificate may be for. The ledger's name for them need not be its common name.
std::multimap<const Issuance*, std::string> names_of_arrivals(const Assessment& plan) {
  std::multimap<std::string, const AssessedCertificate*> replaced;
  for (const auto& each : plan.certificates) {
    if (each.leaves()) replaced.emplace(each.address, &each);
  }
  std::multimap<const Issuance*, std::string> names;
  for (const auto& [issuance, name, renews] : plan.arrivals) {
    const auto old = replaced.find(issuance->address);
    const bool same = old != replaced.end() &&
                      (name.empty() ? !is_counted(issuance->address) || old->second->is_shut_out()
                                    : name == old->second->copy->certificate.common_name);
    names.emplace(issuance, same ? old->second->name : name);
  }
  return names;
}

}  // namespace

bool Leavers::Loss::says_left() const {
  return reason == Reason::affiliation_changed || reason == Reason::privilege_withdrawn;
}

Bar Leavers::Loss::as(Bar::Kind kind) const {
  const std::string_view why = reason == Reason::unspecified ? "by name" : name_of(reason);
  return {kind, thumbprint, name,
          only_on_gateway ? "on the gateway, but not in this ledger" : std::string(why)};
}

// What happens to a barred certificate says nothing new about its holder.
void Leavers::take(const Loss& loss, const std::string& key, bool was_member) {
  const auto order = [](const Loss& each) {
    return std::tuple(each.at, each.issued, each.says_left(), each.by_name);
  };
  auto& last = people_[ledger::person_key(loss.name)].last;
  if (was_member && (!last || order(*last) < order(loss))) last = loss;
  if (!key.empty()) by_key_.emplace(key, loss);
}

void Leavers::take_revoked(const Record& record) {
  for (const auto& entry : record.revokes) {
    const auto& revoke = *entry->as<ledger::Revoke>();
    if (revoke.is_report()) continue;
    const Loss loss{record.thumbprint,
                    record.name,
                    revoke.reason,
                    revoke.issued_until.has_value(),
                    revoke.since.value_or(entry->by.at),
                    record.cert.not_before};
    for (const auto& add : record.adds)
      take(loss, add->as<ledger::Add>()->cert.spki, !record.barred_by || loss.says_left());
  }
  if (!record.cert.from.address.empty())
    names_by_place_.emplace(std::pair(record.cert.from.address, record.cert.subject), record.name);
}

Leavers::Leavers(const Inventory& inventory, const std::set<Thumbprint>& newcomers,
                 const Strings& readmitted)
    : readmitted_(keys_of_people(readmitted)) {
  for (const auto& [thumbprint, record] : inventory.records) {
    const bool is_new = newcomers.contains(thumbprint);
    if (record.revocation) {
      if (!is_new || record.revocation->reason != Reason::superseded || record.revocation->since)
        take_revoked(record);
    } else if (!record.barred_by) {
      auto& member = people_[ledger::person_key(record.name)];
      (is_new ? member.gets_one : member.keeps_one) = true;
    }
  }
}

Leavers::Leavers(const Assessment& assessment)
    : readmitted_(keys_of_people(assessment.options.readmitted)) {
  for (const auto& arrival : assessment.arrivals)
    people_[ledger::person_key(arrival.name)].gets_one = true;
  for (const auto& each : assessment.certificates) {
    if (!each.is_known()) continue;
    const bool is_member = each.record != nullptr && !each.record->barred_by;
    Loss loss{each.thumbprint, each.name, Reason::cessation_of_operation, false,
              assessment.options.now};
    if (each.copy != nullptr) loss.issued = each.copy->certificate.not_before;
    if (each.is_revoked()) {
      take_revoked(*each.record);
      // The certificate itself may show a key that its record lacks.
      if (each.record->cert.spki.empty() && each.record->revocation) {
        loss.reason = each.record->revocation->reason;
        take(loss, each.key(), false);
      }
    } else if (each.covered_by != nullptr) {
      loss.reason = each.covered_by->reason;
      loss.by_name = each.covered_by->issued_until.has_value();
      take(loss, each.key(), false);
    } else if (each.departs() && each.refused_already) {
      // A colleague may have revoked it in a commit that this checkout lacks.
      loss.reason = Reason::unspecified;
      loss.by_name = loss.only_on_gateway = true;
      take(loss, each.key(), true);
    } else if (each.departs()) {
      if (each.renewal != Renewal::none) loss.reason = Reason::superseded;
      take(loss, each.key(), is_member);
    } else if (each.record == nullptr || is_member) {
      auto& member = people_[ledger::person_key(each.name)];
      (is_member ? member.keeps_one : member.gets_one) = true;
    }
  }
}

std::optional<Bar> Leavers::bar_to_key(const std::string& person, const std::string& key) const {
  std::optional<Bar> bar;
  for (auto [each, end] = by_key_.equal_range(key); each != end; ++each) {
    const auto& loss = each->second;
    if (loss.reason == Reason::key_compromise) return loss.as(Bar::Kind::compromised_key);
    const auto owner = ledger::person_key(loss.name);
    const auto& member = people_.at(owner);
    if (member.keeps_one || readmitted_.contains(owner)) continue;
    const bool is_renewed = member.last && member.last->reason == Reason::superseded;
    if (owner != person && !member.gets_one && !is_renewed) bar = loss.as(Bar::Kind::others_key);
    // Once they have been readmitted on this key, its renewals are the last word.
    if (owner == person && member.last && member.last->by_name && loss.by_name &&
        !loss.only_on_gateway && loss.reason != Reason::superseded && !bar)
      bar = loss.as(Bar::Kind::own_key);
  }
  return bar;
}

std::optional<Bar> Leavers::bar_to(const std::string& name, const std::string& key,
                                   bool scheduled) const {
  const auto person = ledger::person_key(name);
  auto bar = bar_to_key(person, key);
  if (bar && bar->kind == Bar::Kind::compromised_key) return bar;
  if (readmitted_.contains(person)) return std::nullopt;
  const auto member = people_.find(person);
  if (member == people_.end() || member->second.keeps_one) return bar;
  const auto& last = member->second.last;
  if (last &&
      (last->says_left() || (scheduled && last->by_name && last->reason == Reason::unspecified)))
    return last->as(Bar::Kind::holder_left);
  return bar;
}

std::optional<Bar> Leavers::bar_to(const std::string& name, const ledger::CertFacts& cert) const {
  if (!people_.contains(ledger::person_key(name)) || !people_.at(ledger::person_key(name)).last) {
    const auto before = names_by_place_.find(std::pair(cert.from.address, cert.subject));
    if (before != names_by_place_.end() && !is_counted(cert.from.address))
      return bar_to(before->second, cert.spki);
  }
  return bar_to(name, cert.spki);
}

Findings check_returns(const Assessment& plan) {
  const Leavers leavers(plan);
  const auto names = names_of_arrivals(plan);
  Findings findings;
  std::set<Thumbprint> told;
  const auto object = [&](const std::optional<Bar>& bar, const Issuance& issuance,
                          const std::string& name) {
    if (bar && told.insert(bar->by).second)
      findings.push_back(refusal_of(*bar, issuance, name, plan));
  };
  for (const auto& [issuance, name] : names)
    object(leavers.bar_to(name, issuance->spki, issuance->scheduled), *issuance, name);

  // A compromised key may have no certificate at all, and one's key is unknown if its request
  // could not be told, so then every request counts.
  auto issuing = plan.input().issuing;
  if (std::ranges::any_of(issuing, [](const Issuance& each) { return each.spki.empty(); })) {
    for (const auto& [address, request] : plan.input().requests) issuing.push_back(request);
  }
  for (const auto& issuance : issuing) {
    const auto bar = leavers.bar_to("", issuance.spki);
    if (bar && bar->kind == Bar::Kind::compromised_key) object(bar, issuance, "");
  }
  return findings;
}

std::vector<const AssessedCertificate*> returned_leavers(const Assessment& assessment) {
  const Leavers leavers(assessment);
  std::vector<const AssessedCertificate*> returned;
  for (const auto& each : assessment.certificates) {
    if (each.cause != Cause::none || !each.is_known()) continue;
    if (each.record != nullptr
            ? each.record->barred_by.has_value()
            : leavers.bar_to(each.name, assessment.clients.addition_of(*each.copy).cert)
                  .has_value())
      returned.push_back(&each);
  }
  return returned;
}

Findings check_barred(const Inventory& inventory) {
  Strings lines;
  for (const auto& [thumbprint, record] : inventory.records) {
    if (!record.is_active() || !record.barred_by) continue;
    const auto* lost = inventory.find(*record.barred_by);
    const bool by_key =
        lost != nullptr && !record.cert.spki.empty() && lost->cert.spki == record.cert.spki;
    lines.push_back(fmt::format("{} ({}) has the {} of {}", record.name, thumbprint.hex(),
                                by_key ? "key" : "name",
                                lost != nullptr ? lost->label() : record.barred_by->brief()));
  }
  if (lines.empty()) return {};
  return {failure("leaver-returned", "these certificates work, and let in someone who was revoked",
                  "run `certledger revoke THUMBPRINT`; if one may work, say so with "
                  "`certledger add --thumbprint THUMBPRINT --readmit`",
                  abridged(lines))};
}

}  // namespace certledger::access
