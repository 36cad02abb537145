#include "gateway/capacity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "base/text.hpp"

namespace certledger::gateway {

namespace {

constexpr std::int64_t year = 365;
constexpr std::int64_t horizon = forecast_years * year;

std::int64_t days_between(Time from, Time to) {
  return (to.seconds - from.seconds) / seconds_per_day;
}

std::size_t entries_for(const ledger::Record& record) { return 1 + record.twins.size(); }

std::size_t entries_for(const ledger::Records& records) {
  std::size_t count = 0;
  for (const auto* record : records) count += entries_for(*record);
  return count;
}

// The size of the list on each coming day.
class Outlook {
 public:
  Outlook(const ledger::Inventory& inventory, Time now) : now_(now) {
    ledger::Records renewable;
    ledger::Records recent;
    for (const auto& [thumbprint, record] : inventory.records) {
      if (record.standing == ledger::Standing::revoked)
        list(0, days_listed(record, now), entries_for(record));
      if (record.is_active() && record.expires >= now) renewable.push_back(&record);
      if (!record.is_active() && !record.retired && record.revoked_at > now.plus_days(-year))
        recent.push_back(&record);
    }
    revoked_in_past_year_ = recent.size();
    std::vector<std::int64_t> leads;
    for (const auto* record : recent) {
      // The past year's renewals show how early they come, and must not count twice.
      if (!renewable.empty() && record->expires && record->revocation &&
          record->revocation->reason == ledger::Reason::superseded) {
        leads.push_back(days_between(record->revoked_at, *record->expires));
      } else {
        other_stays_[static_cast<std::size_t>(days_listed(*record, record->revoked_at))] +=
            entries_for(*record);
        others_ += entries_for(*record);
      }
    }
    std::ranges::sort(leads);
    expect_renewals(renewable,
                    leads.empty() ? 0 : std::max<std::int64_t>(0, leads[leads.size() / 2]));
  }

  [[nodiscard]] Forecast until_full(std::size_t limit) const {
    Forecast result{revoked_in_past_year_};
    std::size_t ever = 0;
    std::size_t gone = 0;
    std::size_t arriving = others_;
    std::size_t arrived = 0;  // In 365ths.
    for (std::size_t day = 0; day < horizon && !result.full_pruned; ++day) {
      const auto date = now_.plus_days(static_cast<std::int64_t>(day));
      ever += coming_[day];
      gone += going_[day];
      if (!result.full_unpruned && ever + others_ * day / year >= limit)
        result.full_unpruned = date;
      if (ever - gone + arrived / year >= limit) result.full_pruned = date;
      arriving -= other_stays_[day];
      arrived += arriving;
    }
    return result;
  }

 private:
  static std::int64_t days_listed(const ledger::Record& record, Time from) {
    if (!record.expires) return horizon;
    return std::clamp<std::int64_t>(days_between(from, *record.expires) + default_grace_days, 0,
                                    horizon);
  }

  void list(std::int64_t day, std::int64_t days, std::size_t count) {
    coming_[static_cast<std::size_t>(day)] += count;
    going_[static_cast<std::size_t>(std::min(day + days, horizon))] += count;
  }

  void expect_renewals(const ledger::Records& active, std::int64_t usual_lead) {
    // By lifetime and by days left, so that thousands of like certificates cost as much as one.
    std::map<std::pair<std::int64_t, std::int64_t>, std::size_t> groups;
    for (const auto* record : active) {
      const auto expires = record->expires.value_or(now_);
      auto start = record->cert.not_before.value_or(now_);
      for (const auto& add : record->adds) start = std::min(start, add->by.at);
      groups[{std::max<std::int64_t>(1, days_between(start, expires)),
              days_between(now_, expires)}] += entries_for(*record);
    }
    for (const auto& [group, count] : groups) {
      const auto [lifetime, left] = group;
      const auto lead = std::min(usual_lead, lifetime / 2);
      for (auto day = std::max<std::int64_t>(0, left - lead); day < horizon; day += lifetime - lead)
        list(day, lead + default_grace_days, count);
    }
  }

  Time now_;
  std::size_t revoked_in_past_year_ = 0;
  std::size_t others_ = 0;  // A year's revocations that are no renewals.
  // By day: entries that join the list, those that pruning takes off, and how many of `others_`
  // stay no longer than that.
  std::vector<std::size_t> coming_ = std::vector<std::size_t>(horizon + 1);
  std::vector<std::size_t> going_ = coming_;
  std::vector<std::size_t> other_stays_ = coming_;
};

}  // namespace

ledger::Records prunable(const ledger::Inventory& inventory, Time now, std::int64_t grace_days) {
  auto records = inventory.with(ledger::Standing::revoked);
  std::erase_if(records, [&](const ledger::Record* record) {
    return !record->expires || !record->expiry.vouched ||
           record->expires->plus_days(grace_days) >= now;
  });
  return records;
}

std::string how_to_make_room(std::size_t entries, const ledger::Inventory& inventory, Time now) {
  const auto usual = entries_for(prunable(inventory, now));
  const auto expired = entries_for(prunable(inventory, now, 0));
  auto prune = "`certledger prune` would free " + (usual == 0 ? "none" : counted(usual, "entry"));
  if (usual >= entries) return prune;
  auto without_grace = fmt::format(
      "`certledger prune --grace 0`, which does not wait {} days after an expiry, would free {}",
      default_grace_days, counted(expired, "entry"));
  if (expired >= entries) return without_grace;
  return (expired > usual ? without_grace : prune) +
         ", so rotate the root certificate and `certledger retire` the old one. Entries with no "
         "recorded expiry need `certledger prune FILE`, and another gateway's can be left out with "
         "--without-root: see THE LIMIT in certledger-terraform(7)";
}

Findings check_room(const std::string& list_name, std::size_t size, std::size_t limit,
                    const ledger::Inventory& inventory, Time now) {
  if (limit == 0 || size * 5 < limit * 4) return {};
  const auto hint = how_to_make_room(size > limit ? size - limit : 1, inventory, now);
  const auto has = fmt::format("{} has {}", list_name, counted(size, "revoked certificate"));
  if (size > limit)
    return {failure("over-limit", fmt::format("{}, over the limit of {}", has, limit), hint)};
  return {warning("near-limit",
                  fmt::format("{}, {}% of the limit of {}", has, size * 100 / limit, limit), hint)};
}

Findings check_fit(const ledger::Inventory& inventory, std::size_t limit, Time now) {
  const auto size = inventory.to_list().size();
  if (size <= limit) return {};
  return as_warnings(
      check_room("the list no longer fits a gateway, and is not deployed until it does: it", size,
                 limit, inventory, now));
}

Forecast forecast(const ledger::Inventory& inventory, std::size_t limit, Time now) {
  return Outlook(inventory, now).until_full(limit);
}

}  // namespace certledger::gateway
