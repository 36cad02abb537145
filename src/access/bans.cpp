#include "access/bans.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "access/leavers.hpp"
#include "ledger/lookup.hpp"
#include "terraform/resources.hpp"

namespace certledger::access {
namespace {

constexpr std::int64_t clock_skew_seconds = 300;
// Many CAs start a certificate's validity early, by up to an hour. The tls provider does not.
constexpr std::int64_t backdating_seconds = 3600;

Coverage coverage_by(Time cut_off, Time sure_until, const ledger::Add& addition,
                     std::optional<Time> recorded) {
  if (addition.issued_after >= cut_off) return Coverage::none;
  if (recorded && *recorded < sure_until) return Coverage::covered;
  const auto& start = addition.cert.not_before;
  if (!start) return Coverage::doubtful;
  if (*start > cut_off) return Coverage::none;
  const bool exact = terraform::type_in(addition.cert.from.address).starts_with("tls_");
  return start->seconds + (exact ? 1 : backdating_seconds) <= sure_until.seconds
             ? Coverage::covered
             : Coverage::doubtful;
}

}  // namespace

void Bans::take(const Record& record, const ledger::Entry& entry, const Inventory& inventory,
                Time now) {
  const auto* revoke = entry.as<ledger::Revoke>();
  if (revoke->tracked && revoke->reason == Reason::key_compromise && !record.cert.spki.empty())
    by_key_.emplace(record.cert.spki, revoke);
  for (const auto& twin : record.twins) by_twin_.emplace(twin, revoke);
  if (const auto twin = inventory.twin_of.find(record.thumbprint); twin != inventory.twin_of.end())
    by_twin_.emplace(twin->second, revoke);
  // A cut-off after its own entry would cover every replacement.
  if (!revoke->issued_until ||
      revoke->issued_until->seconds > entry.by.at.seconds + clock_skew_seconds)
    return;
  const auto followed = inventory.followed_at.find(entry.id);
  const auto seen = followed == inventory.followed_at.end() ? now : std::min(now, followed->second);
  Ban ban{revoke, *revoke->issued_until};
  if (seen.seconds + clock_skew_seconds < ban.sure_until.seconds) {
    // The signer's clock tells nothing, but no replacement is older than what it replaces.
    ban.sure_until = std::min(seen, record.cert.not_before.value_or(Time()));
  } else if (seen < ban.sure_until) {
    ban.sure_until.seconds -= clock_skew_seconds;
  }
  by_name_.emplace(ledger::person_key(revoke->name), ban);
  if (!record.cert.from.address.empty())
    by_address_and_subject_.emplace(std::pair(record.cert.from.address, record.cert.subject), ban);
}

Bans::Bans(const Inventory& inventory, Time now) {
  for (const auto& [thumbprint, record] : inventory.records) {
    for (const auto& entry : record.revokes) take(record, *entry, inventory, now);
  }
  if (by_name_.empty()) return;
  // What is covered by name for a compromise has its own key compromised.
  for (const auto& [thumbprint, record] : inventory.records) {
    const auto [coverage, by] = record.is_active() ? cover_of(record) : Cover();
    if (coverage == Coverage::covered && by->reason == Reason::key_compromise &&
        !record.cert.spki.empty())
      by_key_.emplace(record.cert.spki, by);
  }
}

std::vector<std::pair<Bans::Ban, bool>> Bans::naming(const ledger::Add& addition) const {
  std::vector<std::pair<Ban, bool>> found;
  for (auto [each, end] = by_name_.equal_range(ledger::person_key(addition.name)); each != end;
       ++each)
    found.emplace_back(each->second, each->second.revoke->name == addition.name);
  const std::pair place(addition.cert.from.address, addition.cert.subject);
  for (auto [each, end] = by_address_and_subject_.equal_range(place); each != end; ++each)
    found.emplace_back(each->second, true);
  return found;
}

std::optional<Time> Bans::cut_off_for(const ledger::Add& addition) const {
  std::optional<Time> latest;
  for (const auto& [ban, is_sure] : naming(addition))
    latest = std::max(latest, ban.revoke->issued_until);
  return latest;
}

Cover Bans::cover_of(const ledger::Add& addition, std::optional<Time> recorded) const {
  if (const auto found = by_twin_.find(addition.sha1); found != by_twin_.end())
    return {Coverage::covered, found->second};
  if (const auto found = by_key_.find(addition.cert.spki); found != by_key_.end())
    return {Coverage::covered, found->second};
  Cover worst;
  for (const auto& [ban, is_sure] : naming(addition)) {
    const auto* revoke = ban.revoke;
    const auto coverage = std::min(
        coverage_by(revoke->issued_until.value_or(Time()), ban.sure_until, addition, recorded),
        is_sure ? Coverage::covered : Coverage::doubtful);
    if (coverage > worst.coverage ||
        (coverage == Coverage::covered && revoke->reason == Reason::key_compromise))
      worst = {coverage, revoke};
  }
  return worst;
}

Cover Bans::cover_of(const Record& record) const {
  if (empty() || record.adds.empty()) return {};
  ledger::Add all{.name = record.name, .sha1 = record.thumbprint, .cert = record.cert};
  auto recorded = record.adds.front()->by.at;
  for (const auto& entry : record.adds) {
    recorded = std::min(recorded, entry->by.at);
    all.issued_after = std::max(all.issued_after, entry->as<ledger::Add>()->issued_after);
  }
  return cover_of(all, recorded);
}

Inventory with_covered(Inventory inventory, Time now) {
  const Bans bans(inventory, now);
  for (auto& [thumbprint, record] : inventory.records) {
    const auto [coverage, by] = record.is_active() ? bans.cover_of(record) : Cover();
    if (coverage != Coverage::covered) continue;
    record.standing = Standing::revoked;
    record.revocation = {record.name, thumbprint, by->reason, by->note};
    record.revoked_at = by->issued_until.value_or(now);
  }
  return inventory;
}

Findings check_doubts(const Inventory& inventory, Time now) {
  const Bans bans(inventory, now);
  Strings lines;
  for (const auto& [thumbprint, record] : inventory.records) {
    const auto [coverage, by] = record.is_active() ? bans.cover_of(record) : Cover();
    if (coverage == Coverage::doubtful)
      lines.push_back(fmt::format("{} ({}); {} was revoked at {}", record.name, thumbprint.hex(),
                                  by->name, by->issued_until.value_or(now).text()));
  }
  auto findings = check_barred(inventory);
  if (lines.empty()) return findings;
  findings.push_back(failure(
      "unknown-order",
      "these certificates still work, and a revocation by name may cover them: nothing shows "
      "that they are later ones, or someone else's",
      "if one is to go, run `certledger revoke THUMBPRINT`; if it may work, say so with "
      "`certledger add --thumbprint THUMBPRINT --readmit`",
      abridged(lines)));
  return findings;
}

ledger::Add restatement_of(const Record& record) {
  // It must not make the signer vouch for what the ledger does not rely on.
  ledger::Add add{.name = record.name, .sha1 = record.thumbprint, .cert = record.cert};
  if (record.expiry.vouched) add.expires = record.expires;
  add.cert.issuer = record.issuer.name;
  add.cert.aki = record.issuer.key_id;
  add.cert.from = {};
  return add;
}

}  // namespace certledger::access
