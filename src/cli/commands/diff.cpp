#include "checkout/diff.hpp"

#include <fmt/format.h>

#include <set>

#include "cli/command.hpp"
#include "cli/plan_report.hpp"
#include "cli/review.hpp"
#include "gateway/capacity.hpp"
#include "system/process.hpp"

namespace certledger::cli {
namespace {

struct DiffCommand {
  Strings revisions;
  std::optional<std::string> plan;
};

// The plan is of the working tree, so it is held against the ledger there. Whether that one
// verifies is for the rest of the review to say. It returns who would be left without access.
Strings review_plan(const terraform::Snapshot& plan, Context& context, Report& report) {
  auto options = context.deployment.rules_at(sys::now());
  options.list_limit = deploy::list_limit(context.deployment);
  auto how = context.deployment.ledger;
  how.no_history = true;
  std::optional<checkout::ExaminedLedger> ledger;
  if (const auto path = checkout::find_ledger(how); path && sys::exists(*path))
    ledger.emplace(how, context.console);
  const auto* inventory = ledger ? &ledger->inventory() : nullptr;
  options.workflow.kind = access::Workflow::Kind::review;
  const access::Assessment assessment(plan, inventory, options);
  auto findings = access::check_plan(assessment).findings;
  std::set<std::string> losing;
  if (!has_errors(findings)) {
    const auto change = access::access_change(assessment);
    report_access(report, change);
    for (const auto& holder : change.losing) {
      if (!holder.keeps_another) losing.insert(holder.name);
    }
  }
  append(report.findings, std::move(findings));
  return {losing.begin(), losing.end()};
}

std::string title_with_plan(const Report& report, const Strings& losing, const std::string& base) {
  if (has_errors(report.findings)) return "The plan does not show what it does to access";
  if (losing.empty()) return fmt::format("What merging into {} and applying would do", base);
  return fmt::format("{} will lose access once this is merged into {} and applied",
                     join(abridged(losing, 5), ", "), base);
}

// Whoever is taken out of the configuration shows only in a plan.
void say_no_plan_was_seen(Report& report) {
  report.is_partial = true;
  report.sections.push_back(
      {"Not reviewed",
       {{"This saw only the ledger. A change to Terraform's configuration can also give or take "
         "access, and only a plan shows that."}}});
}

Status run_diff(const DiffCommand& command, Context& context) {
  const auto& deployment = context.deployment;
  const auto& rules = deployment.rules;
  context.no_effect("on diff, which reads no gateway", deployment.typed_gateway_ids,
                    deployment.timeout_seconds);
  if (!command.plan) {
    context.no_effect("without --plan", rules.gateways, rules.selection.attributes,
                      rules.selection.match, deployment.overlap_days, deployment.other_root_files,
                      deployment.ledger.trusted);
  }
  std::optional<terraform::Snapshot> plan;
  if (command.plan) plan = checkout::read_plan(*command.plan, rules.selection);
  checkout::DiffRequest request;
  if (!command.revisions.empty()) request.base = command.revisions.front();
  if (command.revisions.size() == 2) request.head = command.revisions.back();
  auto options = context.deployment.ledger;
  // A branch's own settings must not narrow the review of that branch.
  if (context.deployment.ledger.settings->taken.contains(Setting::ledger)) options.path.reset();
  const auto diff = checkout::diff(request, options, context.console);
  auto report = review(diff, deploy::list_limit(deployment), sys::now());
  const bool was_refused = has_errors(report.findings);
  report.facts.set("plan_seen", plan.has_value());
  if (plan) {
    const auto losing = review_plan(*plan, context, report);
    if (!was_refused) report.title = title_with_plan(report, losing, diff.base_name);
  } else if (!was_refused) {
    say_no_plan_was_seen(report);
  }
  return context.console.report(std::move(report));
}

}  // namespace

Command diff_command() {
  const auto request = std::make_shared<DiffCommand>();
  return {.name = "diff",
          .summary = "Show who gains and loses access if a change is merged",
          .description =
              "Compares every ledger in HEAD with the one in BASE. By default, that is the working "
              "tree with the remote's default branch, or with the last commit if there is no "
              "remote. A branch that only lacks the base's newer entries passes.",
          .operands = {"[BASE [HEAD]]", 0, 2, &request->revisions},
          .options = {value("--plan", "FILE",
                            "Also say what this plan, from `terraform show -json`, does to access",
                            request->plan)},
          .groups = {Group::gateways, Group::room, Group::certificates},
          .formats = report_formats(),
          .reports = true,
          .examples = {"certledger diff",
                       "certledger diff origin/main --plan plan.json --format markdown"},
          .run = running(run_diff, request)};
}

}  // namespace certledger::cli
