#include <fmt/format.h>

#include <utility>

#include "cli/apply_summary.hpp"
#include "cli/plan_review.hpp"
#include "cli/verdict_report.hpp"
#include "deploy/apply.hpp"

namespace certledger::cli {
namespace {

struct ApplyCommandRequest {
  Strings saved_plan;
  PlanFlags plan;
};

Report outcome_report(const deploy::ApplyResult& result, const deploy::ApplyRequest& request) {
  auto report = review_report(result.plan, false);

  auto entries = Json::array();
  for (const auto& entry : result.signed_entries) entries.push(json_of(*entry));
  report.facts
      .set("applied", result.applied)

      .set("written", !result.signed_entries.empty())
      .set("entries", std::move(entries))
      .set("gateway_pending", request.plan.no_gateway);
  return report;
}

Status run_apply(const ApplyCommandRequest& typed, Context& context) {
  auto& console = context.console;
  auto flags = typed.plan;
  if (!typed.saved_plan.empty()) flags.request.saved_plan = typed.saved_plan.front();
  const deploy::ApplyRequest request{
      flags.request,
      context.shared.yes ? access::Attendance::unattended : access::Attendance::attended,
      context.shared.dry_run};
  const auto review = [&](const deploy::JudgedPlan& plan) {
    console.relay(plan.text + "\n");
    console.preview(review_report(plan, typed.plan.verbose));
  };

  const auto offer = [&](const std::string& retirement, const Findings& warnings) {
    console.say("");
    console.say("You can now " + retirement + ".");
    console.show(warnings);
  };

  const auto site = context.site(Access::write);
  if (deploy::lacks_terraform(site.deployment) && !flags.request.saved_plan) {
    deploy::Enforcer enforcer(site);
    return context.shared.dry_run ? tell_rehearsal(enforcer.look({}), {}, context)
                                  : tell_verdict(enforcer.enforce({}), {}, context);
  }
  TerraformHere here(flags, site, context);
  const auto result = deploy::apply(request, site, here.terraform, here.root, {review, offer});
  if (result.applied || !result.signed_entries.empty()) console.mark_written();
  if (!result.plan.proposal.departed.empty() || !result.issued.empty())
    context.expect_pushed_configuration();
  if (result.list) context.include_in_commit(*result.list);
  auto report = outcome_report(result, request);
  if (!context.shared.dry_run && !has_errors(result.plan.findings)) {
    tell_outcome(result, request, context);
    return tell_verdict(result.outcome, std::move(report), context);
  }
  if (context.shared.dry_run) console.note("dry run: nothing was signed or applied");
  report.facts.set("gateways", Json::array());
  if (context.wants_json()) console.report(std::move(report));
  return result.outcome.verdict.status;
}

}  // namespace

Command apply_command() {
  const auto request = std::make_shared<ApplyCommandRequest>();
  return {
      .name = "apply",
      .summary = "Apply with Terraform, and revoke every certificate that leaves",
      .description =
          "Plans as `certledger plan` does, or checks the saved PLAN again. Then it asks once, "
          "signs the revocations, applies, and records the new certificates.",
      .operands = {.usage = "[PLAN] [-- TERRAFORM-ARGS]",
                   .most = 1,
                   .target = &request->saved_plan,
                   .completion = Completion::file,
                   .passed_on = &request->plan.terraform_arguments},
      .options = plan_options(request->plan),
      .groups = {Group::gateways, Group::room, Group::list, Group::crl, Group::terraform,
                 Group::certificates, Group::remote, Group::recording},
      .uses = Uses::consent,
      .reports = true,
      .examples = {"certledger apply", "certledger apply --yes --commit -- -var-file=prod.tfvars"},
      .run = running(run_apply, request)};
}

}  // namespace certledger::cli
