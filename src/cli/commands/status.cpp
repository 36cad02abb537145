#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "access/assessment.hpp"
#include "access/audit.hpp"
#include "cli/command.hpp"
#include "cli/coverage.hpp"
#include "deploy/list_file.hpp"
#include "deploy/status.hpp"
#include "live/configuration.hpp"
#include "system/process.hpp"

namespace certledger::cli {
namespace {

using ledger::Standing;

constexpr std::size_t most_shown = 4;

struct StatusCommand {
  std::optional<std::string> list;
};

// Each fact goes to the screen and to the JSON form at once.
class Screen {
 public:
  void counts(const checkout::ExaminedLedger& ledger) {
    const auto count = [&](Standing standing) {
      const auto number = static_cast<std::size_t>(std::ranges::count_if(
          ledger.inventory().records,
          [&](const auto& each) { return access::status_of(each.second) == standing; }));
      report.facts.set(std::string(name_of(standing)), number);
      return fmt::format("{} {}", number, name_of(standing));
    };
    rows.push_back({"Ledger id", ledger.id().hex()});
    rows.push_back(
        {"Certificates",
         join({count(Standing::active), count(Standing::revoked), count(Standing::pruned)}, ", ")});
    report.facts.set("ledger_id", ledger.id().hex());
  }

  void room(const deploy::LedgerStatus& status) {
    const auto limit = status.limit;
    report.facts.set("limit", limit).set("prunable", status.prunable);
    if (!status.forecast) return;
    const auto& outlook = *status.forecast;
    const auto left = limit - std::min(limit, status.listed);
    rows.push_back(
        {"Revocation list",
         fmt::format(
             "{} in the ledger, of the {} that a gateway takes; room for {} more{}", status.listed,
             limit, left,
             status.prunable == 0 ? "" : fmt::format("; prune would free {}", status.prunable))});
    const auto when = [](const std::optional<Time>& time) {
      return time ? "on " + time->date()
                  : fmt::format("not within {} years", gateway::forecast_years);
    };
    // A forecast of many years only distracts.
    if (outlook.full_unpruned && *outlook.full_unpruned < sys::now().plus_days(365))
      rows.push_back(
          {"Room runs out", fmt::format("{} with pruning, {} without ({} revoked in the past year)",
                                        when(outlook.full_pruned), when(outlook.full_unpruned),
                                        outlook.revoked_in_past_year)});
    report.facts.set("room", left);
    if (outlook.full_pruned) report.facts.set("room_runs_out", outlook.full_pruned->date());
    if (outlook.full_unpruned)
      report.facts.set("room_runs_out_unpruned", outlook.full_unpruned->date());
  }

  void attention(const deploy::LedgerStatus& status) {
    const auto dated = [](const ledger::Records& records) {
      Strings lines;
      for (const auto* record : records)
        lines.push_back(record->label() + " on " + record->expires.value_or(Time()).date());
      return lines;
    };
    report.facts.set("running_out", status.running_out).set("not_deployed", status.undeployed);
    if (!status.undeployed.empty()) {
      list("Not known to be deployed", "not_deployed", status.undeployed);
      rows.push_back({"", "`certledger enforce` deploys and confirms that"});
    }
    if (!status.running_out.empty())
      list("Renewed, running out", "running_out", status.running_out);
    list("Expiring in 30 days", "expiring", dated(status.expiring));
    list("Expired", "expired", dated(status.expired));
    list("Several active", "several_active", status.several_active);
    if (!status.uncommitted) return;
    Strings lines;
    for (const auto& entry : *status.uncommitted)
      lines.push_back(describe_action(entry->statement));
    list("Uncommitted", "uncommitted", lines);
  }

  void crl(const Path& file, bool current) {
    rows.push_back(
        {"CRL", sys::display_path(file) +
                    (current ? " is current" : " is not current; run `certledger enforce`")});
    report.facts.set("crl", current ? "current" : "stale");
  }

  void tfvars(const deploy::LedgerStatus& status, bool shown) {
    const auto* state =
        std::array{"missing", "stale", "current"}.at(static_cast<std::size_t>(status.list_state));
    const bool current = status.list_state == deploy::ListState::current;
    if (shown)
      rows.push_back(
          {"tfvars",
           fmt::format(
               "{} is {}{}", sys::display_path(status.list), state,
               current ? "" : "; `certledger apply` writes it, with all that the gateway lists")});
    report.facts.set("tfvars", state);
  }

  std::vector<Strings> rows;
  Report report;

 private:
  void list(std::string heading, const std::string& key, const Strings& items) {
    report.facts.set(key, items);
    if (items.empty()) rows.push_back({heading, "none"});
    for (const auto& item : abridged(items, most_shown))
      rows.push_back({std::exchange(heading, ""), item});
  }
};

Status run_status(const StatusCommand& command, Context& context) {
  auto& deployment = context.deployment;
  context.no_effect("on status, which reads no gateway", deployment.rules.gateways,
                    deployment.timeout_seconds, deployment.other_root_files,
                    deployment.crl.key_files);
  if (command.list) deployment.list.output = command.list;
  checkout::ExaminedLedger ledger(context.open_options(Access::read), context.console);
  Screen screen;
  screen.report.findings = ledger.findings();
  const bool sound = !has_errors(ledger.findings());
  screen.rows.push_back(
      {"Ledger", ledger.file().shown +
                     (sound ? " verifies, " + describe_coverage(ledger) : " does not verify")});
  // Figures from a ledger that fails would only mislead.
  if (sound) {
    const auto status = deploy::status(ledger, deployment);
    append(screen.report.findings, status.warnings);
    add_coverage(ledger, screen.report.facts);
    screen.counts(ledger);
    screen.room(status);
    screen.attention(status);
    screen.tfvars(status, deploy::takes_list(deployment));
    if (status.crl_is_current) screen.crl(deployment.crl.file.value_or(""), *status.crl_is_current);
  }
  if (!context.wants_json()) context.console.table(screen.rows);
  return context.console.report(std::move(screen.report));
}

}  // namespace

Command status_command() {
  const auto request = std::make_shared<StatusCommand>();
  return {.name = "status",
          .summary = "Show what needs attention, on one screen",
          .description =
              "It fails only when the ledger does not verify. It reads no gateway: what it says of "
              "deployment is what `apply` and `enforce` have recorded.",
          .options = {value("--tfvars", "FILE", "The list's file, if it is not beside the ledger",
                            request->list)
                          .with_setting(Setting::output)},
          .groups = {Group::gateways, Group::room, Group::crl},
          .reports = true,
          .examples = {"certledger status"},
          .run = running(run_status, request)};
}

}  // namespace certledger::cli
