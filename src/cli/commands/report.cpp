#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "access/evidence.hpp"
#include "checkout/report.hpp"
#include "cli/command.hpp"
#include "cli/escape.hpp"
#include "importers/csv.hpp"
#include "importers/dates.hpp"

namespace certledger::cli {
namespace {

using checkout::AuditRow;

constexpr const char* gateway_caveat =
    "A revoked certificate worked until a gateway had it. That time is the word of whoever "
    "deployed it, and is unknown where nobody recorded it.";

struct ReportRequest {
  std::optional<Time> since;
  std::optional<Time> until;
};

// An init entry bears the ledger's name, and adds its own signer.
std::string subject_of(const access::Event& event) {
  if (event.record != nullptr) return event.record->name;
  const auto grant = event.entry->grant();
  return grant ? std::string(grant->name) : event.entry->name();
}

// The columns of CSV, and the keys of JSON.
constexpr std::array audit_columns{"date",       "date_source",  "event",         "name",
                                   "thumbprint", "expires",      "key",           "reason",
                                   "note",       "signer",       "signed_at",     "entry",
                                   "commit",     "committed_at", "delay_seconds", "change",
                                   "deployment", "deployed_at",  "deployed_on"};
constexpr std::string_view numeric_column = "delay_seconds";

struct Deployed {
  std::string state;
  std::optional<Time> at;  // When the last gateway had it.
  Strings gateways;
};

Deployed deployment_of(const access::Event& event) {
  if (event.kind != access::EventKind::lost || event.record == nullptr) return {};
  const auto evidence = access::evidence_of(*event.record);
  Deployed deployed{std::string(name_of(evidence.rollout))};
  for (const auto& [gateway, known] : evidence.gateways) {
    if (!known.refused) continue;
    deployed.at = std::max(deployed.at, known.refused);
    deployed.gateways.push_back(gateway);
  }
  return deployed;
}

Strings audit_cells(const AuditRow& row) {
  const auto& [event, arrival] = row;
  const auto& entry = *event.entry;
  const auto* record = event.record;
  const auto delay = row.seconds_to_arrive();
  const auto deployed = deployment_of(event);
  return {event.at.text(),
          std::string(name_of(event.source)),
          std::string(name_of(event.kind)),
          subject_of(event),
          record != nullptr ? record->thumbprint.hex() : "",
          record != nullptr && record->expires ? record->expires->text() : "",
          entry.key_fingerprint,
          event.reason(),
          std::string(note_in(entry.statement)),
          entry.by.name,
          entry.by.at.text(),
          entry.id.hex(),
          arrival ? arrival->commit.hex() : "",
          arrival ? arrival->committed.text() : "",
          delay ? std::to_string(*delay) : "",
          std::string(name_of(event.turn)),
          deployed.state,
          deployed.at ? deployed.at->text() : "",
          join(deployed.gateways, " ")};
}

Json rows_as_json(const std::vector<AuditRow>& rows) {
  auto all = Json::array();
  for (const auto& row : rows) {
    auto item = Json::object();
    const auto cells = audit_cells(row);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (audit_columns.at(i) != numeric_column)
        item.set_unless_empty(audit_columns.at(i), cells[i]);
    }
    if (const auto delay = row.seconds_to_arrive())
      item.set(std::string(numeric_column), static_cast<std::size_t>(*delay));
    all.push(std::move(item));
  }
  return all;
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
  if (event.turn == access::Turn::none) return events.at(static_cast<std::size_t>(event.kind));
  if (event.turn == access::Turn::renewed && event.kind == access::EventKind::lost)
    return "superseded";
  return std::string(name_of(event.turn));
}

std::string deployment_in_words(const access::Event& event) {
  const auto deployed = deployment_of(event);
  if (deployed.state.empty()) return "-";
  return deployed.at ? deployed.at->text() : deployed.state;
}

std::vector<Strings> rows_as_table(const std::vector<AuditRow>& rows, bool has_history) {
  std::vector<Strings> table{
      {"DATE", "EVENT", "WHO", "SIGNER", "COMMIT", "TOOK", "DEPLOYED", "REASON"}};
  for (const auto& row : rows) {
    const auto& [event, arrival] = row;
    Strings why{event.reason(), std::string(note_in(event.entry->statement))};
    std::erase(why, "");
    const auto delay = row.seconds_to_arrive();
    const std::string no_commit = has_history ? "uncommitted" : "unknown";
    const std::string no_delay = arrival ? "clocks disagree" : "-";
    table.push_back({event.at.date() + (event.source == access::DateSource::certificate ? "" : "*"),
                     event_in_words(event),
                     event.record != nullptr ? event.record->label() : subject_of(event),
                     event.entry->by.name, arrival ? arrival->commit.brief() : no_commit,
                     delay ? duration_in_words(*delay) : no_delay, deployment_in_words(event),
                     join(why, ": ")});
  }
  return table;
}

// A bar ends a cell even inside a code span, unless it is escaped.
std::string table_as_markdown(const std::vector<Strings>& table) {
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
    remarks = {"A starred date is only its signer's claim. The others are in the certificate.",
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

void show_audit(const checkout::Audit& audit, const checkout::Period& period, bool has_history,
                Context& context) {
  auto& console = context.console;
  const auto title = fmt::format(
      "{} {}", audit.rows.empty() ? "No changes of access" : "Changes of access",
      period.until ? fmt::format("from {} to {}", period.since.date(), period.until->date())
                   : "since " + period.since.date());
  const auto table = rows_as_table(audit.rows, has_history);
  const auto remarks = audit_remarks(audit);
  if (context.shared.format == "markdown") {
    console.data(fmt::format("## {}\n", title));
    if (!audit.rows.empty()) console.data("\n" + table_as_markdown(table));
    if (!remarks.empty()) console.data("\n" + join(remarks, "\n") + "\n");
    return;
  }
  console.say(title);
  if (!audit.rows.empty()) {
    console.say("");
    console.table(table);
  }
  if (!remarks.empty()) console.say("");
  for (const auto& remark : remarks) console.say(remark);
}

Status run_report(const ReportRequest& request, Context& context) {
  context.no_effect("on report, which reads all of the history", context.deployment.ledger.trusted);
  if (!request.since)
    throw bad_input("report needs the day to start from", "add --since DATE, as YYYY-MM-DD");
  const checkout::Period period{*request.since, request.until};
  if (period.until && *period.until < period.since)
    throw bad_input("--until is before --since", "swap them, or correct the dates");
  // A trusted commit would seem to have brought everything that is older.
  context.deployment.ledger.trusted.reset();
  context.deployment.ledger.even_if_replaced = true;
  auto ledger = context.open(Access::read);
  context.console.show(ledger.check_not_behind(false));
  const auto audit = checkout::audit(ledger, period);
  if (context.wants_json()) {
    auto json = Json::object();
    json.set("ledger_id", ledger.id().hex()).set("since", period.since.text());
    if (period.until) json.set("until", period.until->text());
    json.set("history_checked", ledger.archive.has_value())
        .set("events", rows_as_json(audit.rows))
        .set("dated_outside", rows_as_json(audit.dated_outside))
        .set("caveat", gateway_caveat);
    context.console.data(json.text());
  } else if (context.shared.format == "csv") {
    context.console.data(rows_as_csv(audit.rows));
    if (!audit.dated_outside.empty()) context.console.note(audit_remarks(audit).back());
  } else {
    show_audit(audit, period, ledger.archive.has_value(), context);
  }
  return Status::fine;
}

}  // namespace

Command report_command() {
  const auto request = std::make_shared<ReportRequest>();
  const auto store_since = [request](const std::string& typed) {
    request->since = reading("--since", [&] { return importers::parse_date(typed); });
  };
  return {.name = "report",
          .summary = "List who gained and lost access in a period",
          .description =
              "Each row has the signer, the reason, the commit that brought it to this branch, and "
              "how long that took. Changes of signers, prunes and retired roots are listed too. "
              "A revocation also has the time when a gateway was seen to refuse it.",
          .options = {{"--since", "DATE", "The first day, in UTC; required", store_since},
                      expiry("--until", "The last day; by default there is none", request->until)},
          .formats = {"text", "csv", "json", "markdown"},
          .examples = {"certledger report --since 2026-01-01 --until 2026-03-31",
                       "certledger report --since 2026-01-01 --format csv"},
          .run = running(run_report, request)};
}

}  // namespace certledger::cli
