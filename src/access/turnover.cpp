#include "access/turnover.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "crypto/subject.hpp"
#include "ledger/lookup.hpp"

namespace certledger::access {
namespace {

// A certificate's own start may be set back, to before the revocation that it follows. Within one
// second, the line in the file tells what came first.
using Moment = std::pair<Time, std::size_t>;

Moment moment_of(const ledger::Entries& entries) {
  Moment first{Time{std::numeric_limits<std::int64_t>::max()}, 0};
  for (const auto& entry : entries) first = std::min(first, {entry->by.at, entry->line});
  return first;
}

struct Step {
  Moment at;
  const Record* record;
  bool arrives;
};

std::vector<Step> steps_of(const ledger::Records& person) {
  std::vector<Step> steps;
  for (const auto* record : person) {
    auto arrival = moment_of(record->adds);
    if (!record->is_active()) {
      // An import dates a revocation to before it was recorded.
      const Moment loss{record->revoked_at, moment_of(record->revokes).second};
      if (loss.first < arrival.first)
        arrival = {std::min(record->cert.not_before.value_or(loss.first), loss.first), 0};
      steps.push_back({std::max(loss, arrival), record, false});
    }
    steps.push_back({arrival, record, true});
  }
  std::ranges::sort(steps, {}, [](const Step& step) { return std::pair(step.at, !step.arrives); });
  return steps;
}

// A compromise that is found later does not change why the certificate was revoked.
Reason first_reason(const Record& record) {
  const auto first =
      std::ranges::min_element(record.revokes, {}, [](const ledger::EntryPtr& entry) {
        const auto& revoke = *entry->as<ledger::Revoke>();
        return std::pair(revoke.is_report(), revoke.since.value_or(entry->by.at));
      });
  return first == record.revokes.end() ? Reason::unspecified
                                       : (*first)->as<ledger::Revoke>()->reason;
}

}  // namespace

std::string holder_of(const Record& record) {
  const auto is_bare = [](const ledger::EntryPtr& entry) {
    const auto& add = *entry->as<ledger::Add>();
    return add.external && add.cert.subject.empty();
  };
  if (record.is_active() || std::ranges::none_of(record.adds, is_bare)) return record.name;
  const auto name = crypto::common_name_in(record.cert.subject).value_or("");
  return name.empty() ? record.name : name;
}

std::string_view name_of(Turn turn) {
  constexpr std::array names{"", "joined", "returned", "renewed", "left"};
  return names.at(static_cast<std::size_t>(turn));
}

Turnover::Turnover(const Inventory& inventory) {
  std::map<std::string, ledger::Records> people;
  for (const auto& [thumbprint, record] : inventory.records)
    people[ledger::person_key(holder_of(record))].push_back(&record);
  for (const auto& [name, person] : people) follow(person);
}

void Turnover::follow(const ledger::Records& person) {
  std::size_t held = 0;
  auto next = Turn::joined;  // What an arrival would be.

  for (const auto& [at, record, arrives] : steps_of(person)) {
    auto& [arrival, revocation] = turns_[record->thumbprint];
    if (arrives) {
      arrival = std::exchange(next, Turn::renewed);
      ++held;
      continue;
    }
    --held;
    const auto reason = first_reason(*record);
    if (reason == Reason::superseded) {
      revocation = Turn::renewed;
    } else if (held == 0 && reason != Reason::key_compromise && reason != Reason::ca_compromise) {
      revocation = Turn::left;
      next = Turn::returned;
    }
  }
}

}  // namespace certledger::access
