#include "access/admission.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "access/bans.hpp"
#include "access/leavers.hpp"
#include "gateway/serials.hpp"

namespace certledger::access {
namespace {

// The certificates that are new to the ledger, or whose key is.
std::set<Thumbprint> newcomers_in(const Change& change, const Inventory& before) {
  std::set<Thumbprint> newcomers;
  for (const auto& statement : change.statements) {
    const auto* add = std::get_if<ledger::Add>(&statement);
    if (add == nullptr) continue;
    const auto* known = before.find(add->sha1);
    if (known == nullptr || (known->cert.spki.empty() && !add->cert.spki.empty()))
      newcomers.insert(add->sha1);
  }
  return newcomers;
}

bool revoke_all_covered(const Inventory& after, const std::set<Thumbprint>& newcomers,
                        Change& change, Time now) {
  const Bans bans(after, now);
  ChangeBuilder builder(after);
  Strings lines;
  for (const auto* record : after.with(Standing::active)) {
    const auto [coverage, by] = bans.cover_of(*record);
    const auto* bare = newcomers.contains(record->thumbprint)
                           ? gateway::find_bare_serial(after, record->cert)
                           : nullptr;
    if (coverage == Coverage::covered) {
      builder.revoke(record->thumbprint, by->reason, by->note);
      lines.push_back(fmt::format("{}, with {} ({}), for {}", record->label(), by->name,
                                  by->sha1.brief(), name_of(by->reason)));
    } else if (bare != nullptr) {
      builder.revoke(record->thumbprint, bare->reason, "", bare->since);
      lines.push_back(fmt::format("{}, whose serial is revoked", record->label()));
    }
  }
  if (lines.empty()) return false;
  std::ranges::move(std::move(builder).finish(), std::back_inserter(change.statements));
  change.findings.push_back(warning("covered",
                                    "these are revoked too, since an earlier revocation of their "
                                    "holder, their key or their serial covers them",
                                    "deploy that with `certledger enforce` or `certledger apply`; "
                                    "to let the holder in again, issue a certificate on a new key",
                                    abridged(lines)));
  return true;
}

void bar_returns(const Inventory& after, const std::set<Thumbprint>& newcomers, Change& change) {
  const Leavers leavers(after, newcomers, change.readmitted);
  for (auto& statement : change.statements) {
    auto* add = std::get_if<ledger::Add>(&statement);
    if (add == nullptr || add->readmitted || !newcomers.contains(add->sha1)) continue;
    const auto& record = after.records.at(add->sha1);
    // One that Terraform has renewed already is marked too, or its successor would pass.
    if (record.revocation &&
        (record.revocation->reason != Reason::superseded || record.revocation->since))
      continue;
    if (const auto bar = leavers.bar_to(record.name, record.cert); bar && bar->by != add->sha1)
      add->barred_by = bar->by;
  }
}

}  // namespace

void admit(const ledger::Entries& valid, const Inventory& inventory, Change& change, Time now) {
  const auto newcomers = newcomers_in(change, inventory);
  if (change.statements.empty() || (newcomers.empty() && Bans(inventory, now).empty())) return;
  auto after = preview(valid, change, now);
  if (revoke_all_covered(after, newcomers, change, now)) after = preview(valid, change, now);
  if (!newcomers.empty()) bar_returns(after, newcomers, change);
}

Findings check_admitted(const ledger::Entries& valid, const Inventory& inventory, Change change,
                        Time now) {
  admit(valid, inventory, change, now);
  return check_doubts(preview(valid, change, now), now);
}

}  // namespace certledger::access
