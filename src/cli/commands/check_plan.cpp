#include "checkout/authorities.hpp"
#include "cli/command.hpp"
#include "cli/plan_report.hpp"

namespace certledger::cli {
namespace {

using terraform::Snapshot;

struct CheckPlanRequest {
  Strings file;
  bool no_ledger = false;
  bool no_gateway = false;
  bool allow_teardown = false;
  Strings readmitted;
};

Status run_check_plan(const CheckPlanRequest& request, Context& context) {
  if (request.no_ledger) context.no_ledger_is_read("with --no-ledger");
  const auto& deployment = context.deployment;
  context.no_effect("on check-plan", deployment.timeout_seconds);
  Snapshot plan;
  std::optional<checkout::VerifiedLedger> ledger;
  together([&] { plan = checkout::read_plan(request.file.front(), deployment.rules.selection); },
           [&] {
             if (!request.no_ledger) ledger.emplace(context.open(Access::read));
           });
  auto options = deployment.rules;
  options.no_gateway = request.no_gateway;
  options.allow_teardown = request.allow_teardown;
  options.readmitted = request.readmitted;
  if (plan.gateways.empty()) options.list_limit = deploy::list_limit(deployment);
  Findings findings;
  if (ledger) {
    options.now = ledger->now;
    findings = ledger->check_not_behind(false);
  }
  const auto* inventory = ledger ? &ledger->inventory() : nullptr;
  if (ledger && !options.no_gateway) deploy::Gateways(deployment).crls.add_live(plan, *inventory);
  const access::Assessment assessment(plan, inventory, options);
  auto verdict = access::check_plan(assessment);
  append(verdict.findings, deploy::check_reachable(deployment, assessment));
  verdict.findings.insert(verdict.findings.begin(), findings.begin(), findings.end());
  return context.console.report(
      plan_report(plan, access::access_change(assessment), std::move(verdict), ledger.has_value()));
}

}  // namespace

Command check_plan_command() {
  const auto request = std::make_shared<CheckPlanRequest>();
  return {
      .name = "check-plan",
      .summary = "Refuse a plan that would leave a certificate working",
      .description =
          "FILE is the output of `terraform show -json PLANFILE`; - is standard input. "
          "certledger-terraform(7) lists the rules.",
      .operands = {"FILE", 1, 1, &request->file, Completion::file},
      .options = {flag("--no-ledger", "Apply only the rules that need no ledger",
                       request->no_ledger),

                  flag("--no-gateway",
                       "The gateway is in another state, so check that the ledger revokes every "
                       "certificate that leaves",
                       request->no_gateway),
                  flag("--allow-teardown", "Let a gateway or its client configuration go away",
                       request->allow_teardown),
                  readmit_option(request->readmitted)},
      .groups = {Group::gateways, Group::room, Group::crl, Group::certificates},
      .formats = report_formats(),
      .reports = true,
      .examples = {"terraform show -json plan.bin | certledger check-plan -"},
      .run = running(run_check_plan, request)};
}

}  // namespace certledger::cli
