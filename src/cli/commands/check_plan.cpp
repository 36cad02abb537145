#include "checkout/authorities.hpp"
#include "cli/command.hpp"
#include "cli/crl_options.hpp"
#include "cli/emit_options.hpp"
#include "cli/plan_report.hpp"

namespace certledger::cli {
namespace {

using terraform::Snapshot;

struct CheckPlanRequest {
  Strings file;
  bool no_ledger = false;
  Strings other_roots;
  access::GateOptions gate;
  live::CrlOptions crl;
};

Status run_check_plan(const CheckPlanRequest& request, Context& context) {
  if (request.no_ledger) context.no_ledger_is_read("with --no-ledger");
  Snapshot plan;
  std::optional<checkout::VerifiedLedger> ledger;
  together([&] { plan = checkout::read_plan(request.file.front(), request.gate.selection); },
           [&] {
             if (!request.no_ledger) ledger.emplace(context.open(Access::read));
           });
  auto options = request.gate;
  options.authorities = checkout::read_authorities(context.inputs, request.other_roots);
  Findings findings;
  if (ledger) {
    options.now = ledger->now;
    findings = ledger->check_not_behind(false);
  }
  const auto* inventory = ledger ? &ledger->inventory() : nullptr;
  if (ledger && !options.no_gateway)
    live::Crls(request.crl, options.gateway_ids, options.now, options.authorities)
        .add_live(plan, *inventory);
  const access::Assessment assessment(plan, inventory, options);
  auto verdict = access::check_plan(assessment);
  verdict.findings.insert(verdict.findings.begin(), findings.begin(), findings.end());
  return context.console.report(
      plan_report(plan, access::access_change(assessment), std::move(verdict), ledger.has_value()));
}

}  // namespace

Command check_plan_command() {
  const auto request = std::make_shared<CheckPlanRequest>();
  return {.name = "check-plan",
          .summary = "Refuse a plan that would leave a certificate working",
          .description =
              "FILE is the output of `terraform show -json PLANFILE`; - is standard input. "
              "certledger-terraform(7) lists the rules.",
          .operands = {"FILE", 1, 1, &request->file, Completion::file},
          .options = joined(
              {flag("--no-ledger", "Apply only the rules that need no ledger", request->no_ledger),
               gateway_option(request->gate), gateway_id_option(request->gate),
               flag("--no-gateway",
                    "The gateway is in another state, so check that the ledger revokes every "
                    "certificate that leaves",
                    request->gate.no_gateway),
               other_roots_option(request->other_roots),
               flag("--allow-teardown", "Let a gateway or its client configuration go away",
                    request->gate.allow_teardown),
               limit_option(request->gate.limit),
               overlap_option(request->gate.overlap_days, request->gate.overlap_is_setting),
               readmit_option(request->gate)},
              joined(selection_options(request->gate.selection), crl_place_options(request->crl))),
          .formats = report_formats(),
          .reports = true,
          .examples = {"terraform show -json plan.bin | certledger check-plan -"},
          .run = running(run_check_plan, request)};
}

}  // namespace certledger::cli
