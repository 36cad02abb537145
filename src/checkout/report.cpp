#include "checkout/report.hpp"

#include <utility>

namespace certledger::checkout {

std::optional<std::int64_t> AuditRow::seconds_to_arrive() const {
  if (!arrival || arrival->committed < event.entry->by.at) return std::nullopt;
  return arrival->committed.seconds - event.entry->by.at.seconds;
}

Audit audit(VerifiedLedger& ledger, const Period& period, const access::EventFilter& filter) {
  const auto& valid = ledger.judgement().valid;
  const auto head = ledger.repository ? ledger.repository->head() : std::nullopt;
  const auto arrivals = head && ledger.archive
                            ? history::find_arrivals(*ledger.archive, *head, valid)
                            : history::Arrivals();
  Audit result{ledger.id(), period, ledger.archive.has_value()};
  for (auto& event : access::events_of(valid, ledger.inventory())) {
    if (!filter.selects(event)) continue;
    AuditRow row{std::move(event), {}};
    const auto& entry = *row.event.entry;
    if (const auto found = arrivals.find(entry.id); found != arrivals.end())
      row.arrival = found->second;
    if (period.has(row.event.at)) {
      result.rows.push_back(std::move(row));
    } else if (period.has(entry.by.at) || (row.arrival && period.has(row.arrival->committed))) {
      result.dated_outside.push_back(std::move(row));
    }
  }
  return result;
}

}  // namespace certledger::checkout
