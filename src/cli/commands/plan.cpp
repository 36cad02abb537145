#include "cli/plan_review.hpp"
#include "cli/verdict_report.hpp"

namespace certledger::cli {
namespace {

struct PlanCommandRequest {
  PlanFlags plan;
  std::optional<Path> out;
  bool check = false;
};

Status run_plan(const PlanCommandRequest& typed, Context& context) {
  if (!typed.out) context.no_effect("without --out", context.shared.dry_run);
  auto& console = context.console;
  auto request = typed.plan.request;
  request.nightly = typed.check;
  const auto site = context.site(Access::read);
  if (deploy::lacks_terraform(site.deployment) && !typed.out) {
    const auto outcome = deploy::Enforcer(site).look({});
    return typed.check ? tell_verdict(outcome, {}, context) : tell_rehearsal(outcome, {}, context);
  }
  if (typed.out) live::require_plan_destination(*typed.out);

  TerraformHere here(typed.plan, site, context);
  const auto plan =
      deploy::plan(request, site, here.terraform, here.root, access::Attendance::unattended);

  const bool keeps = typed.out && !has_errors(plan.findings);
  if (keeps && !context.shared.dry_run) here.terraform.save_plan(*typed.out);
  console.relay(plan.text + "\n");
  const auto status = console.report(review_report(plan, typed.plan.verbose));
  if (keeps && context.wrote(*typed.out)) {
    console.say("");
    console.say("Saved the plan, which holds private keys. Give `certledger apply " +
                shell_word(typed.out->string()) + "` the same options.");
  }
  return status;
}

}  // namespace

Command plan_command() {
  const auto request = std::make_shared<PlanCommandRequest>();
  return {
      .name = "plan",
      .summary = "Show Terraform's plan, and who gains and loses access",
      .description =
          "Runs Terraform in this directory, with every certificate that leaves on the "
          "gateway's list, and checks the plan. It needs no key, and never writes the ledger.",
      .operands = {.usage = "[-- TERRAFORM-ARGS]", .passed_on = &request->plan.terraform_arguments},
      .options = joined(
          {value("--out", "FILE", "Keep the plan, for `certledger apply FILE`", request->out),
           flag("--check", "Fail if there is anything to apply, or the list is nearly full",
                request->check)},
          plan_options(request->plan)),
      .groups = {Group::gateways, Group::room, Group::list, Group::crl, Group::terraform,
                 Group::certificates, Group::remote},
      .also = {.dry_run = true},
      .formats = report_formats(),
      .reports = true,
      .examples = {"certledger plan", "certledger plan --out plan.bin -- -var-file=prod.tfvars"},
      .run = running(run_plan, request)};
}

}  // namespace certledger::cli
