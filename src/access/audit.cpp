#include "access/audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "ledger/expiry.hpp"
#include "ledger/lookup.hpp"

namespace certledger::access {
namespace {

using ledger::EntryPtr;

// What has happened to one certificate.
struct Life {
  std::optional<Event> gained;
  std::optional<Event> lost;
  std::optional<Event> compromised;
  std::optional<Event> pruned;
  std::optional<Event> retired;
};
using Lives = std::unordered_map<Thumbprint, Life>;

void keep_earliest(std::optional<Event>& kept, Event event) {
  if (!kept || event.at < kept->at) kept = std::move(event);
}

// A start that only a writer supplied afterwards may move the date back, and never forward: that
// would hide the certificate from the days in between.
Event start_of(const Record& record, const EntryPtr& first_add, const Inventory& inventory) {
  Event event{EventKind::gained, first_add->by.at, DateSource::signer, first_add, &record};
  std::optional<Time> start;
  for (const auto& entry : record.adds) {
    const auto& stated = entry->as<ledger::Add>()->cert.not_before;
    if (stated && (!start || stated < start)) start = stated;
  }
  if (!start) {
    // Whoever records a bare thumbprint says nothing of when it was issued.
    event.source = DateSource::found;
    return event;
  }
  const auto states_it = [&](const ledger::Add& add) { return add.cert.not_before == start; };
  if (is_vouched(record, inventory, states_it)) event.source = DateSource::certificate;
  event.at = event.source == DateSource::certificate ? *start : std::min(*start, event.at);
  return event;
}

// An import without a date, or an old state, shows only that access had ended by then. Either
// records the certificate and revokes it in one breath.
bool was_only_found(const Record& record, const ledger::Entry& entry) {
  const auto& revoke = *entry.as<ledger::Revoke>();
  return !revoke.issued_until && std::ranges::any_of(record.adds, [&](const EntryPtr& before) {
    const auto& add = *before->as<ledger::Add>();
    return (add.external || !add.cert.from.empty()) && before->by.at == entry.by.at &&
           entry.by.parents == std::vector{before->id};
  });
}

void note_revocation(Life& life, const Record& record, const EntryPtr& entry) {
  const auto& revoke = *entry->as<ledger::Revoke>();
  if (revoke.is_report() && life.lost) return;
  auto source = was_only_found(record, *entry) ? DateSource::found : DateSource::signer;
  if (revoke.since) source = DateSource::imported;
  Event event{EventKind::lost, revoke.since.value_or(entry->by.at), source, entry, &record};
  keep_earliest(life.lost, event);
  event.kind = EventKind::compromised;
  if (revoke.reason == Reason::key_compromise) keep_earliest(life.compromised, event);
}

Lives lives_of(const ledger::Entries& valid, const Inventory& inventory) {
  Lives lives;
  for (const auto& entry : valid) {
    if (const auto* retire = entry->as<ledger::Retire>()) {
      for (const auto& each : retire->covers)
        keep_earliest(lives[each].retired,
                      {EventKind::root_retired, entry->by.at, DateSource::signer, entry});
    }
    const auto thumbprint = entry->certificate();
    if (!thumbprint) continue;
    const auto& record = inventory.records.at(*thumbprint);
    auto& life = lives[*thumbprint];
    if (entry->action() == ledger::Action::revoke) {
      note_revocation(life, record, entry);
    } else if (entry->action() == ledger::Action::prune) {
      keep_earliest(life.pruned,
                    {EventKind::pruned, entry->by.at, DateSource::signer, entry, &record});
    } else if (!life.gained) {
      life.gained = start_of(record, entry, inventory);
    }
  }
  return lives;
}

// A bare thumbprint that is imported as revoked gave nobody access on the day of the import.
bool came_revoked(const Event& gained, const Event& lost) {
  if (lost.at != gained.at) return lost.at < gained.at;
  return gained.source == DateSource::found && lost.source == DateSource::found;
}

std::optional<EventKind> kind_of_other(const ledger::Entry& entry) {
  if (entry.grant()) return EventKind::signer_added;
  if (entry.action() == ledger::Action::dismiss) return EventKind::signer_removed;
  if (entry.action() == ledger::Action::retire) return EventKind::root_retired;
  return std::nullopt;
}

std::set<std::string> reported_gateways(const ledger::Entries& valid) {
  std::set<std::string> ids;
  for (const auto& entry : valid) {
    if (const auto* seen = entry->as<ledger::Evidence>()) ids.insert(seen->gateway);
  }
  return ids;
}

Reach reach_of(const Record& record, const Life& life, const std::set<std::string>& gateways) {
  const auto evidence = evidence_of(record);
  Reach reach{name_of(evidence.rollout), evidence.gateways};
  for (const auto& id : gateways) {
    // Older evidence may have this gateway under a shorter name.
    if (const auto seen = evidence.at(id); !seen.refused && !seen.failed)
      reach.gateways.try_emplace(id);
  }
  if (record.standing != Standing::pruned) return reach;
  reach.void_since = record.retired && life.retired ? life.retired->at : record.expires;
  if (evidence.rollout != Rollout::deployed) reach.state = record.retired ? "retired" : "expired";
  return reach;
}

}  // namespace

std::string_view name_of(DateSource source) {
  constexpr std::array names{"certificate", "signer", "imported", "found"};
  return names.at(static_cast<std::size_t>(source));
}

std::string_view name_of(EventKind kind) {
  constexpr std::array names{"gained",       "lost",         "compromised",   "pruned",
                             "root-retired", "signer-added", "signer-removed"};
  return names.at(static_cast<std::size_t>(kind));
}

std::optional<Time> Reach::last_refused() const {
  std::optional<Time> last;
  for (const auto& [id, seen] : gateways) last = std::max(last, seen.refused);
  return last;
}

bool Reach::is_refused_everywhere() const {
  return !gateways.empty() && std::ranges::all_of(gateways, [](const auto& each) {
    return each.second.refused.has_value();
  });
}

std::optional<Time> Reach::disconnected_everywhere() const {
  std::optional<Time> last;
  for (const auto& [id, seen] : gateways) {
    if (!seen.disconnected) return std::nullopt;
    last = std::max(last, seen.disconnected);
  }
  return last;
}

std::string Event::name() const {
  if (record != nullptr) return holder_of(*record);
  // An init entry bears the ledger's name, and adds its own signer.
  const auto grant = entry->grant();
  return grant ? std::string(grant->name) : entry->name();
}

bool Event::is_compromise() const {
  const auto* revoke = entry->as<ledger::Revoke>();
  return revoke != nullptr && revoke->reason == Reason::key_compromise && turn == Turn::none;
}

Strings event_names() {
  Strings names;
  for (const auto turn : {Turn::joined, Turn::renewed, Turn::left, Turn::returned})
    names.emplace_back(name_of(turn));
  for (int kind = 0; kind <= static_cast<int>(EventKind::signer_removed); ++kind)
    names.emplace_back(name_of(static_cast<EventKind>(kind)));
  return names;
}

bool EventFilter::selects(const Event& event) const {
  const auto is_named = [&](const std::string& glob) {
    return glob_matches(ledger::person_key(glob), ledger::person_key(event.name()));
  };
  const auto is_meant = [&](const std::string& word) {
    return word == name_of(event.kind) || word == name_of(event.turn) ||
           (word == name_of(EventKind::compromised) && event.is_compromise());
  };
  return (names.empty() || std::ranges::any_of(names, is_named)) &&
         (events.empty() || std::ranges::any_of(events, is_meant));
}

std::string Event::reason() const {
  if (const auto* revoke = entry->as<ledger::Revoke>()) return std::string(name_of(revoke->reason));
  if (const auto* bare = entry->as<ledger::RevokeSerial>())
    return fmt::format("{}, by serial {}", name_of(bare->reason), bare->serial);
  if (const auto* prune = entry->as<ledger::Prune>()) return "expired " + prune->expired.date();
  if (const auto* retire = entry->as<ledger::Retire>())
    return "covers " + counted(retire->covers.size(), "certificate");
  if (const auto grant = entry->grant()) return fmt::format("as {}", name_of(grant->role));
  return "";
}

Standing status_of(const Record& record) {
  return record.retired ? Standing::revoked : record.standing;
}

Events events_of(const ledger::Entries& valid, const Inventory& inventory) {
  const auto lives = lives_of(valid, inventory);
  const Turnover turnover(inventory);
  const auto gateways = reported_gateways(valid);
  Events events;
  for (const auto& entry : valid) {
    if (const auto* bare = entry->as<ledger::RevokeSerial>())
      events.push_back({EventKind::lost, bare->since.value_or(entry->by.at),
                        bare->since ? DateSource::imported : DateSource::found, entry, nullptr,
                        Turn::none, Reach{name_of(Rollout::unknown)}});
    if (const auto kind = kind_of_other(*entry))
      events.push_back({*kind, entry->by.at, DateSource::signer, entry});
    const auto thumbprint = entry->certificate();
    if (!thumbprint) continue;
    const auto& life = lives.at(*thumbprint);
    if (life.gained && life.gained->entry == entry && life.lost &&
        came_revoked(*life.gained, *life.lost))
      continue;
    for (const auto* event : {&life.gained, &life.lost, &life.compromised, &life.pruned}) {
      if (!*event || (*event)->entry != entry) continue;
      auto& added = events.emplace_back(**event);
      if (added.kind == EventKind::gained) added.turn = turnover.on_arrival(*added.record);
      if (added.kind == EventKind::lost) {
        added.turn = turnover.on_revocation(*added.record);
        added.reach = reach_of(*added.record, life, gateways);
      }
      break;
    }
  }
  std::ranges::stable_sort(events, {}, &Event::at);
  return events;
}

Past standing_at(const ledger::Entries& valid, const Inventory& inventory, Time at) {
  const auto lives = lives_of(valid, inventory);
  const auto happened = [&](const std::optional<Event>& event) { return event && event->at <= at; };
  Past past;
  for (const auto* record : inventory.by_name()) {
    const auto& life = lives.at(record->thumbprint);
    auto then = *record;
    then.retired = record->retired && happened(life.retired);
    const auto* since = &life.lost;
    if (!happened(life.lost)) {
      then.standing = Standing::active;
      then.revocation.reset();
      since = &life.gained;
    } else if (status_of(*record) == Standing::pruned && happened(life.pruned)) {
      since = &life.pruned;
    } else {
      then.standing = Standing::revoked;
    }
    if (*since && happened(*since)) {
      past.records.push_back({std::move(then), **since});
    } else if (life.gained && life.gained->source != DateSource::certificate) {
      past.undated.push_back(record);
    }
  }
  return past;
}

}  // namespace certledger::access
