#include "checkout/report.hpp"

#include <memory>
#include <optional>
#include <string>

#include "cli/audit_report.hpp"
#include "cli/command.hpp"
#include "importers/dates.hpp"

namespace certledger::cli {
namespace {

struct ReportRequest {
  std::optional<Time> since;
  std::optional<Time> until;
  access::EventFilter filter;
};

Status run_report(const ReportRequest& request, Context& context) {
  auto& how = context.deployment.ledger;
  context.no_effect("on report, which reads all of the history", how.trusted);
  if (!request.since)
    throw bad_input("report needs the day to start from", "add --since DATE, as YYYY-MM-DD");
  const checkout::Period period{*request.since, request.until};
  if (period.until && *period.until < period.since)
    throw bad_input("--until is before --since", "swap them, or correct the dates");
  // A trusted commit would seem to have brought everything that is older.
  how.trusted.reset();
  how.even_if_replaced = true;
  auto ledger = context.open(Access::read);
  context.console.show(ledger.check_not_behind(false));
  show_audit(checkout::audit(ledger, period, request.filter),
             context.shared.format.value_or("text"), context.console);
  return Status::fine;
}

}  // namespace

Command report_command() {
  const auto request = std::make_shared<ReportRequest>();
  const auto store_since = [request](const std::string& typed) {
    request->since = reading("--since", [&] { return importers::parse_date(typed); });
  };
  auto events = values("--event", "EVENT", "Only these events", request->filter.events);
  events.choices = access::event_names();
  return {.name = "report",
          .summary = "List who gained and lost access in a period",
          .description = "Each loss has the times when each gateway refused and disconnected it.",
          .options = {{"--since", "DATE", "The first day, in UTC; required", store_since},
                      expiry("--until", "The last day", request->until),
                      values("--name", "GLOB", "Only these people", request->filter.names),
                      events},
          .formats = {"text", "csv", "json", "markdown"},
          .examples = {"certledger report --since 2026-01-01 --until 2026-03-31",
                       "certledger report --since 2026-01-01 --event left --format csv"},
          .run = running(run_report, request)};
}

}  // namespace certledger::cli
