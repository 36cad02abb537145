// The ledger as a sequence of dated events, and each certificate's standing on a given day.
//
// The format has no trusted clock, so each date says where it comes from.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "access/evidence.hpp"
#include "access/turnover.hpp"

namespace certledger::access {

enum class DateSource : std::uint8_t {
  certificate,  // Its own start of validity, which anyone who has it can check.
  signer,       // Only the signer's claim, such as their clock.
  imported,     // The date of a revocation in older records, as the signer gave it.
  found,        // When it was recorded. It happened at some time before that.
};
std::string_view name_of(DateSource source);

enum class EventKind : std::uint8_t {
  gained,
  lost,
  compromised,  // Said of a certificate that was revoked already.
  pruned,
  root_retired,
  signer_added,
  signer_removed,
};
std::string_view name_of(EventKind kind);

// How far a revocation is known to have got.
struct Reach {
  std::string_view state;  // A Rollout's name, or why it no longer matters: retired or expired.
  // Every gateway that the ledger has evidence of, also where that does not mention this one.
  std::map<std::string, Evidence::AtGateway> gateways;
  std::optional<Time> void_since;  // When its root was retired or, if it is pruned, it expired.

  [[nodiscard]] std::optional<Time> last_refused() const;
  [[nodiscard]] bool is_refused_everywhere() const;
  [[nodiscard]] std::optional<Time> disconnected_everywhere() const;
};

struct Event {
  EventKind kind = EventKind::gained;
  Time at;
  DateSource source = DateSource::signer;
  ledger::EntryPtr entry;
  const Record* record = nullptr;  // If it is about a certificate.
  Turn turn = Turn::none;
  std::optional<Reach> reach;  // Of a loss.

  [[nodiscard]] std::string name() const;  // Of the holder, the signer or the root.
  [[nodiscard]] std::string reason() const;
  // A key was stolen, and that is all that happened to its holder.
  [[nodiscard]] bool is_compromise() const;
};
using Events = std::vector<Event>;

// An empty list selects everything.
struct EventFilter {
  Strings names;   // Globs.
  Strings events;  // Of event_names.

  [[nodiscard]] bool selects(const Event& event) const;
};
// What an event can mean for a person, and then each kind.
Strings event_names();

// A certificate that is off the list only because its root was retired is still a revoked one.
Standing status_of(const Record& record);

// By date. What two entries record is one event. `inventory` is that of `valid`.
Events events_of(const ledger::Entries& valid, const Inventory& inventory);

struct PastRecord {
  Record record;  // With the standing of that time.
  Event since;    // What gave it that standing.
};

struct Past {
  std::vector<PastRecord> records;  // By name.
  // Recorded only later, with no start of validity, so they may have been valid already.
  ledger::Records undated;
};

Past standing_at(const ledger::Entries& valid, const Inventory& inventory, Time at);

}  // namespace certledger::access
