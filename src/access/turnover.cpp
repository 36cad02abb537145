#include "access/turnover.hpp"

#include <algorithm>
#include <array>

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

}  // namespace

std::string_view name_of(Turn turn) {
  constexpr std::array names{"", "joined", "returned", "renewed", "left"};
  return names.at(static_cast<std::size_t>(turn));
}

Turnover::Turnover(const Inventory& inventory) {
  std::map<std::string, ledger::Records> people;
  for (const auto& [thumbprint, record] : inventory.records)
    people[ledger::person_key(record.name)].push_back(&record);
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
    if (record->revocation && record->revocation->reason == Reason::superseded) {
      revocation = Turn::renewed;

    } else if (held == 0) {
      revocation = Turn::left;
      next = Turn::returned;
    }
  }
}

}  // namespace certledger::access
