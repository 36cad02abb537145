// The events of a period, each with the commit that brought it to this branch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "access/audit.hpp"
#include "checkout/open.hpp"
#include "history/arrivals.hpp"

namespace certledger::checkout {

struct Period {
  Time since;
  std::optional<Time> until;

  [[nodiscard]] bool has(Time time) const { return time >= since && (!until || time <= *until); }
};

struct AuditRow {
  access::Event event;
  std::optional<history::Arrival> arrival;  // Nothing if it is not committed, or without history.

  // From signing to that commit. Nothing if their clocks put the commit first.
  [[nodiscard]] std::optional<std::int64_t> seconds_to_arrive() const;
};

struct Audit {
  EntryId ledger_id;
  Period period;
  bool has_history = false;
  std::vector<AuditRow> rows;
  // Events that were signed or committed in the period, and are dated outside it. A false date
  // must not take one out of sight.
  std::vector<AuditRow> dated_outside;
};

// The rows point into the ledger, which must have been opened without a trusted commit.
Audit audit(VerifiedLedger& ledger, const Period& period, const access::EventFilter& filter);

}  // namespace certledger::checkout
