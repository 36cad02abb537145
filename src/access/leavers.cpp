#include "access/leavers.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace certledger::access {
namespace {

bool says_left(const ledger::Revoke& revoke) {
  return revoke.reason == Reason::affiliation_changed ||
         revoke.reason == Reason::privilege_withdrawn;
}

// With no reason given, a name may have been revoked for a lost laptop, so only a renewal that
// nobody asked for is suspect.
const ledger::Revoke* what_bars(const AssessedCertificate& old, bool scheduled) {
  std::vector<const ledger::Revoke*> all;
  if (old.covered_by != nullptr) all.push_back(old.covered_by);
  if (old.record != nullptr) {
    for (const auto& entry : old.record->revokes) all.push_back(entry->as<ledger::Revoke>());
  }
  const auto found = std::ranges::find_if(all, [&](const ledger::Revoke* revoke) {
    return says_left(*revoke) ||
           (scheduled && revoke->issued_until && revoke->reason == Reason::unspecified);
  });
  return found == all.end() ? nullptr : *found;
}

std::optional<std::string> why_out(const Person& person, const AssessedCertificate& old,
                                   bool scheduled) {
  if (old.departs() && scheduled) return "on the gateway, but not in this ledger";
  // A certificate that was covered later has the reason, and its holder's first one the cut-off.
  const bool any_counts =
      old.covered_by != nullptr || old.record == nullptr ||
      old.record->revocation.value_or(ledger::Revoke()).reason == Reason::unspecified;
  for (const auto* each : person.certificates) {
    const auto* bar =
        each == &old || (any_counts && !old.departs()) ? what_bars(*each, scheduled) : nullptr;
    if (bar != nullptr)
      return bar->reason == Reason::unspecified ? "by name" : std::string(name_of(bar->reason));
  }
  return std::nullopt;
}

}  // namespace

Findings check_returns(const Assessment& plan) {
  std::multimap<std::string, const Issuance*> arriving;  // By name, or else by address.
  for (const auto& arrival : plan.arrivals) {
    arriving.emplace(arrival.name.empty() ? arrival.issuance->address : arrival.name,
                     arrival.issuance);
  }
  Findings findings;
  for (const auto& [name, person] : plan.people) {
    if (!person.had_none || std::ranges::count(plan.options.readmitted, name) > 0) continue;
    for (const auto* old : person.certificates) {
      if (!old->leaves()) continue;
      auto next = arriving.find(name);
      if (next == arriving.end()) next = arriving.find(old->copy->certificate.common_name);
      if (next == arriving.end()) next = arriving.find(old->address);
      if (next == arriving.end()) continue;
      const auto why = why_out(person, *old, next->second->scheduled);
      if (!why) continue;
      findings.push_back(failure(
          "leaver-renewed",
          fmt::format("{} was revoked ({}), and would get a working certificate again at {}", name,
                      *why, next->second->address),
          fmt::format(
              "{2}take {0} out of the configuration; if {0} is to come back, pass --readmit {1}",
              name, shell_word(name), old->departs() ? "run `git pull`, or " : "")));
      break;
    }
  }
  return findings;
}

std::vector<const AssessedCertificate*> returned_leavers(const Assessment& assessment) {
  std::vector<const AssessedCertificate*> returned;
  for (const auto& [name, person] : assessment.people) {
    const auto& all = person.certificates;
    const auto fresh = std::ranges::find_if(all, [](const auto* each) {
      return each->record == nullptr && each->cause == Cause::none;
    });
    const auto was_in = [](const auto* each) {
      return each->record != nullptr && each->cause < Cause::covered;
    };
    const auto barred = [](const auto* each) { return what_bars(*each, true) != nullptr; };
    if (fresh == all.end() || std::ranges::any_of(all, was_in) || std::ranges::none_of(all, barred))
      continue;
    returned.push_back(*fresh);
  }
  return returned;
}

Findings warn_of_returned(const Assessment& assessment) {
  Findings findings;
  for (const auto* fresh : returned_leavers(assessment)) {
    const auto& name = fresh->name;
    findings.push_back(warning(
        "leaver-returned",
        fmt::format("{} was revoked, and has access again, with a newer certificate at {}", name,
                    fresh->address),
        fmt::format(
            "if that is not meant, take {} out of the configuration, or run `certledger revoke {}`",
            name, shell_word(name))));
  }
  return findings;
}

}  // namespace certledger::access
