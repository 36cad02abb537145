#include <algorithm>
#include <set>

#include "access/audit.hpp"
#include "cli/audit_report.hpp"
#include "cli/command.hpp"
#include "importers/csv.hpp"
#include "ledger/expiry.hpp"

namespace certledger::cli {
namespace {

using ledger::Record;

struct ListRequest {
  std::vector<ledger::Standing> statuses;
  Strings names;
  std::optional<std::size_t> expiring_days;
  std::optional<Time> at;
};

struct Listed {
  const Record* record = nullptr;
  const access::Event* since = nullptr;  // Only with --at.
  bool expired = false;
};
using Listing = std::vector<Listed>;

bool is_wanted(const Record& record, const ListRequest& request, Time day) {
  const auto& statuses = request.statuses;
  const auto& days = request.expiring_days;
  if (days && (!record.is_active() || !record.expires ||
               *record.expires > day.plus_days(static_cast<std::int64_t>(*days))))
    return false;
  return (statuses.empty() || std::ranges::count(statuses, access::status_of(record)) > 0) &&
         selected_by(request.names, access::holder_of(record));
}

std::string_view expiry_source(const Record& record) {
  using access::DateSource;
  if (!record.expires) return "";
  return name_of(doubt_about_expiry(record).empty() ? DateSource::certificate : DateSource::signer);
}

// The columns of CSV, and the keys of JSON.
std::vector<std::pair<std::string, std::string>> fields_of(const Listed& listed) {
  const auto& record = *listed.record;
  const auto& revocation = record.revocation;
  std::vector<std::pair<std::string, std::string>> fields{
      {"name", access::holder_of(record)},
      {"thumbprint", record.thumbprint.hex()},
      {"status", std::string(name_of(access::status_of(record)))},
      {"expires", record.expires ? record.expires->text() : ""},
      {"revoked_at", revocation ? record.revoked_at.text() : ""},
      {"reason", revocation ? std::string(name_of(revocation->reason)) : ""},
      {"note", revocation ? revocation->note : ""},
      {"subject", record.cert.subject},
      {"issuer", record.cert.issuer},
      {"serial", record.cert.serial},
      {"sha256", record.cert.sha256},
      {"address", record.cert.from.address}};
  if (listed.since == nullptr) return fields;
  fields.emplace_back("since", listed.since->at.text());
  fields.emplace_back("since_source", name_of(listed.since->source));
  fields.emplace_back("expires_source", expiry_source(record));
  fields.emplace_back("expired", listed.expired ? "true" : "false");
  return fields;
}

std::string as_json(const Listing& listing) {
  auto all = Json::array();
  for (const auto& listed : listing) {
    const auto& record = *listed.record;
    auto item = Json::object();
    for (const auto& [key, value] : fields_of(listed)) item.set_unless_empty(key, value);
    if (listed.since != nullptr) item.set("expired", listed.expired);
    if (const auto start = record.cert.not_before) item.set("not_before", start->text());
    item.set_unless_empty("expires_source", expiry_source(record));
    item.set("external", record.external).set("root_retired", record.retired);
    all.push(std::move(item));
  }
  return all.text();
}

std::string as_csv(const Listing& listing, bool dated) {
  const auto line = [](const Listed& listed, auto part) {
    Strings cells;
    for (const auto& field : fields_of(listed)) cells.push_back(field.*part);
    return importers::csv_line(cells);
  };
  using Field = std::pair<std::string, std::string>;
  const access::PastRecord blank;
  auto text = line({&blank.record, dated ? &blank.since : nullptr}, &Field::first);
  for (const auto& listed : listing) text += line(listed, &Field::second);
  return text;
}

std::vector<Strings> as_table(const Listing& listing, bool dated) {
  std::vector<Strings> rows{{"NAME", "THUMBPRINT", "STATUS", "EXPIRES", "REMARK"}};
  if (dated) rows.front().insert(rows.front().begin() + 3, "SINCE");
  for (const auto& [record, since, expired] : listing) {
    std::string remark = record->external ? "external" : "";
    if (record->runs_out) remark = "renewed, and left to run out";
    if (const auto& why = record->revocation)
      remark = why->note.empty() ? name_of(why->reason) : why->note;
    std::string status(name_of(access::status_of(*record)));
    if (record->retired) status += ", root retired";
    if (expired && record->is_active()) status += ", but expired";
    auto& row =
        rows.emplace_back(Strings{access::holder_of(*record), record->thumbprint.hex(), status,
                                  record->expires ? record->expires->date() : "-", remark});
    if (since == nullptr) continue;
    if (!doubt_about_expiry(*record).empty()) row[3] += "*";
    row.insert(row.begin() + 3, date_in_words(*since));
  }
  return rows;
}

void show_listing(const Listing& listing, bool dated, bool ledger_is_empty, Context& context) {
  auto& console = context.console;
  if (context.wants_json()) {
    console.data(as_json(listing));
  } else if (context.shared.format == "csv") {
    console.data(as_csv(listing, dated));
  } else if (context.shared.format == "names") {
    std::set<std::string> names;
    for (const auto& listed : listing) names.insert(listed.record->name + "\n");
    console.data(join({names.begin(), names.end()}, ""));
  } else if (listing.empty()) {
    console.note(ledger_is_empty ? "no certificates yet; `certledger add FILE` records one"
                                 : "no certificate matches");
  } else {
    console.table(as_table(listing, dated));
    if (dated) console.note(date_legend);
  }
}

Findings warn_of_unknown_starts(const access::Past& past, const ListRequest& request, Time day) {
  Strings labels;
  for (const auto* record : past.undated) {
    if (selected_by(request.names, record->name)) labels.push_back(record->label());
  }
  if (labels.empty()) return {};
  return {warning("no-start",
                  "these are left out, but may have been valid on " + day.date() +
                      ": they were recorded later, with no start of validity to rely on",
                  "their certificates have that date, and `certledger inspect FILE` shows it",
                  abridged(labels))};
}

Status run_list(const ListRequest& request, Context& context) {
  context.deployment.ledger.even_if_replaced = true;
  const auto ledger = context.open(Access::read);
  const auto& inventory = ledger.inventory();
  const auto day = request.at.value_or(ledger.now);
  Listing listing;
  access::Past past;
  if (request.at) {
    past = access::standing_at(ledger.judgement().valid, inventory, day);
    for (const auto& [record, since] : past.records)
      listing.push_back({&record, &since, record.expires && *record.expires < day});
  } else {
    for (const auto* record : inventory.by_name()) listing.push_back({record});
  }
  std::erase_if(listing,
                [&](const Listed& each) { return !is_wanted(*each.record, request, day); });
  show_listing(listing, request.at.has_value(), inventory.records.empty(), context);
  if (const auto count = inventory.revoked_serials.size(); count > 0) {
    context.console.note(counted(count, "revoked serial") +
                         " with no certificate cannot be listed here; `certledger log` shows each");
  }
  context.console.show(warn_of_unknown_starts(past, request, day));
  return Status::fine;
}

}  // namespace

Command list_command() {
  const auto request = std::make_shared<ListRequest>();
  return {
      .name = "list",
      .summary = "List the certificates",
      .description = "The CSV form is safe to open in a spreadsheet: no cell starts a formula.",
      .options = {choice("--status", "STATUS", "Only those with this status", request->statuses,
                         by_name<ledger::Standing>({ledger::Standing::active,
                                                    ledger::Standing::revoked,
                                                    ledger::Standing::pruned})),
                  values("--name", "GLOB", "Only those whose name matches", request->names),
                  number("--expiring", "DAYS",
                         "Only active ones that expire within so many days, or have expired",
                         request->expiring_days),
                  expiry("--at", "Show the status at the end of that day, in UTC", request->at)},
      .formats = {"text", "json", "csv", "names"},
      .examples = {"certledger list --status revoked", "certledger list --at 2026-03-31",
                   "certledger list --expiring 30 --format csv"},
      .run = running(run_list, request)};
}

}  // namespace certledger::cli
