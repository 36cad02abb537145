#include "cli/audit_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cli/escape.hpp"
#include "importers/csv.hpp"

namespace certledger::cli {
namespace {

using checkout::AuditRow;
using AuditTable = std::vector<Strings>;

constexpr const char* gateway_caveat =
    "A revoked certificate worked until a gateway had it. That time is the word of whoever "
    "deployed it, and is unknown where nobody recorded it.";

// The columns of CSV, and the keys of JSON.
constexpr std::array audit_columns{
    "date",        "date_source",     "event",         "name",   "thumbprint", "expires",
    "key",         "reason",          "note",          "signer", "signed_at",  "entry",
    "commit",      "committed_at",    "delay_seconds", "change", "deployment", "deployed_at",
    "deployed_on", "disconnected_at", "gateways"};

std::string time_or(const std::optional<Time>& time, const char* otherwise) {
  return time ? time->text() : otherwise;
}

std::string refusal_in_words(const access::Evidence::AtGateway& seen) {
  return time_or(seen.refused, seen.failed ? "failed" : "unknown");
}

Strings rollout_cells(const std::optional<access::Reach>& reach) {
  if (!reach) return Strings(5);
  Strings refusing;
  Strings each;
  for (const auto& [gateway, seen] : reach->gateways) {
    if (seen.refused) refusing.push_back(gateway);
    each.push_back(fmt::format("{} refused={} disconnected={}", gateway, refusal_in_words(seen),
                               time_or(seen.disconnected, "unknown")));
  }
  return {std::string(reach->state), time_or(reach->last_refused(), ""), join(refusing, " "),
          time_or(reach->disconnected_everywhere(), ""), join(each, "; ")};
}

Strings audit_cells(const AuditRow& row) {
  const auto& [event, arrival] = row;
  const auto& entry = *event.entry;
  const auto* record = event.record;
  const auto delay = row.seconds_to_arrive();
  Strings cells{event.at.text(),
                std::string(name_of(event.source)),
                std::string(name_of(event.kind)),
                event.name(),
                record != nullptr ? record->thumbprint.hex() : "",
                record != nullptr ? time_or(record->expires, "") : "",
                entry.key_fingerprint,
                event.reason(),
                std::string(note_in(entry.statement)),
                entry.by.name,
                entry.by.at.text(),
                entry.id.hex(),
                arrival ? arrival->commit.hex() : "",
                arrival ? arrival->committed.text() : "",
                delay ? std::to_string(*delay) : "",
                std::string(name_of(event.turn))};
  for (auto& cell : rollout_cells(event.reach)) cells.push_back(std::move(cell));
  return cells;
}

Json reach_as_json(const access::Reach& reach) {
  auto all = Json::array();
  for (const auto& [gateway, seen] : reach.gateways) {
    auto item = Json::object();
    item.set("gateway", gateway)
        .set_unless_empty("refused_at", time_or(seen.refused, ""))
        .set_unless_empty("disconnected_at", time_or(seen.disconnected, ""))
        .set("failed", seen.failed);
    all.push(std::move(item));
  }
  return all;
}

Json rows_as_json(const std::vector<AuditRow>& rows) {
  auto all = Json::array();
  for (const auto& row : rows) {
    auto item = Json::object();
    const auto cells = audit_cells(row);
    for (std::size_t i = 0; i < cells.size(); ++i)
      item.set_unless_empty(audit_columns.at(i), cells[i]);
    // These two are text only in CSV.
    if (const auto delay = row.seconds_to_arrive())
      item.set("delay_seconds", static_cast<std::size_t>(*delay));
    if (row.event.reach) item.set("gateways", reach_as_json(*row.event.reach));
    all.push(std::move(item));
  }
  return all;
}

std::string audit_as_json(const checkout::Audit& audit) {
  auto json = Json::object();
  json.set("ledger_id", audit.ledger_id.hex()).set("since", audit.period.since.text());
  if (audit.period.until) json.set("until", audit.period.until->text());
  return json.set("history_checked", audit.has_history)
      .set("events", rows_as_json(audit.rows))
      .set("dated_outside", rows_as_json(audit.dated_outside))
      .set("caveat", gateway_caveat)
      .text();
}

std::string rows_as_csv(const std::vector<AuditRow>& rows) {
  auto text = importers::csv_line({audit_columns.begin(), audit_columns.end()});
  for (const auto& row : rows) text += importers::csv_line(audit_cells(row));
  return text;
}

std::string duration_in_words(std::int64_t seconds) {
  constexpr std::array<std::pair<std::int64_t, const char*>, 3> units{
      {{seconds_per_day, "day"}, {3600, "hour"}, {60, "minute"}}};
  for (const auto& [length, unit] : units) {
    if (seconds >= 2 * length) return counted(static_cast<std::size_t>(seconds / length), unit);
  }
  return counted(static_cast<std::size_t>(seconds), "second");
}

std::string event_in_words(const access::Event& event) {
  constexpr std::array events{"gained access", "revoked",      "key compromised", "pruned",
                              "root retired",  "signer added", "signer removed"};
  if (event.is_compromise()) return "key compromised";
  if (event.turn == access::Turn::none) return events.at(static_cast<std::size_t>(event.kind));
  if (event.turn == access::Turn::renewed && event.kind == access::EventKind::lost)
    return "superseded";
  return std::string(name_of(event.turn));
}

std::string who_in_words(const access::Event& event) {
  if (event.record == nullptr) return event.name();
  return fmt::format("{} ({})", event.name(), event.record->thumbprint.brief());
}

AuditTable events_table(const checkout::Audit& audit) {
  AuditTable table{{"DATE", "EVENT", "WHO", "SIGNER", "COMMIT", "TOOK", "REASON"}};
  for (const auto& row : audit.rows) {
    const auto& [event, arrival] = row;
    Strings why{event.reason(), std::string(note_in(event.entry->statement))};
    std::erase(why, "");
    const auto delay = row.seconds_to_arrive();
    const std::string no_commit = audit.has_history ? "uncommitted" : "unknown";
    const std::string no_delay = arrival ? "clocks disagree" : "-";
    table.push_back({date_in_words(event), event_in_words(event), who_in_words(event),
                     event.entry->by.name, arrival ? arrival->commit.brief() : no_commit,
                     delay ? duration_in_words(*delay) : no_delay, join(why, ": ")});
  }
  return table;
}

// A gateway goes by the last part of its id, unless another has the same.
std::map<std::string, std::string> short_gateway_names(const checkout::Audit& audit) {
  std::map<std::string, std::set<std::string>> ids;
  for (const auto& row : audit.rows) {
    if (!row.event.reach) continue;
    for (const auto& [id, seen] : row.event.reach->gateways)
      ids[id.substr(id.rfind('/') + 1)].insert(id);
  }
  std::map<std::string, std::string> names;
  for (const auto& [name, sharing] : ids) {
    for (const auto& id : sharing) names[id] = sharing.size() == 1 ? name : id;
  }
  return names;
}

AuditTable losses_table(const checkout::Audit& audit) {
  AuditTable table{{"WHO", "DECIDED", "GATEWAY", "REFUSED", "DISCONNECTED"}};
  const auto names = short_gateway_names(audit);
  for (const auto& [event, arrival] : audit.rows) {
    if (!event.reach) continue;
    const auto& reach = *event.reach;
    const auto who = who_in_words(event);
    const auto decided = (event.source == access::DateSource::found ? "by " : "") + event.at.text();
    for (const auto& [gateway, seen] : reach.gateways) {
      table.push_back({who, decided, names.at(gateway), refusal_in_words(seen),
                       time_or(seen.disconnected, "unknown")});
    }
    if (reach.void_since && !reach.is_refused_everywhere()) {
      table.push_back({who, decided, "all",
                       fmt::format("{} ({})", reach.void_since->text(),
                                   event.record->retired ? "root retired" : "expired"),
                       "unknown"});
    } else if (reach.gateways.empty()) {
      table.push_back({who, decided, "-", std::string(reach.state), "unknown"});
    }
  }
  return table;
}

// A bar ends a cell even inside a code span, unless it is escaped.
std::string table_as_markdown(const AuditTable& table) {
  std::string text;
  for (const auto& row : table) {
    for (const auto& cell : row) text += "| " + replace_all(for_markdown(cell), "|", "\\|") + " ";
    text += "|\n";
    if (&row == &table.front()) text += "|" + join(Strings(row.size(), "---"), "|") + "|\n";
  }
  return text;
}

Strings audit_remarks(const checkout::Audit& audit) {
  Strings remarks;
  if (!audit.rows.empty()) {
    remarks = {date_legend,
               "TOOK is the time from signing to the commit that brought the entry to this branch.",
               gateway_caveat};
  }
  if (const auto count = audit.dated_outside.size(); count > 0) {
    remarks.push_back(fmt::format(
        "Left out: {} recorded in this period, but dated outside it. The JSON form lists {}.",
        counted(count, "event"), count == 1 ? "it" : "them"));
  }
  return remarks;
}

void show_tables(const checkout::Audit& audit, bool markdown, Console& console) {
  const auto& [since, until] = audit.period;
  const auto title = fmt::format(
      "{}{} {}", markdown ? "## " : "",
      audit.rows.empty() ? "No changes of access" : "Changes of access",
      until ? fmt::format("from {} to {}", since.date(), until->date()) : "since " + since.date());
  console.say(title);
  for (const auto& table : {events_table(audit), losses_table(audit)}) {
    if (table.size() == 1) continue;
    console.say("");
    markdown ? console.data(table_as_markdown(table)) : console.table(table);
  }
  const auto remarks = audit_remarks(audit);
  if (!remarks.empty()) console.say("");
  for (const auto& remark : remarks) console.say(remark);
}

}  // namespace

std::string date_in_words(const access::Event& event) {
  if (event.source == access::DateSource::found) return "by " + event.at.date();
  return event.at.date() + (event.source == access::DateSource::certificate ? "" : "*");
}

void show_audit(const checkout::Audit& audit, std::string_view format, Console& console) {
  if (format == "json") {
    console.data(audit_as_json(audit));
  } else if (format == "csv") {
    console.data(rows_as_csv(audit.rows));
    if (!audit.dated_outside.empty()) console.note(audit_remarks(audit).back());
  } else {
    show_tables(audit, format == "markdown", console);
  }
}

}  // namespace certledger::cli
