#include "cli/command.hpp"
#include "cli/plan_report.hpp"
#include "cli/verdict_report.hpp"

namespace certledger::cli {
namespace {

Status run_check_gateway(const Strings& file, Context& context) {
  const auto& deployment = context.deployment;
  std::optional<terraform::Snapshot> shown;
  if (!file.empty()) {
    context.no_effect("with a file", deployment.typed_gateway_ids, deployment.terraform.program,
                      deployment.timeout_seconds);
    shown = deploy::read_deployed(file.front(), deployment.rules.selection);
  }
  const auto site = context.site(Access::read);
  const auto outcome =
      shown ? deploy::judge_file(site, std::move(*shown))
            : deploy::Enforcer(site).look(deploy::pull_state(deployment, site.gateways));
  Report report;
  report_scope(report, outcome.verdict.scope, false);
  return tell_verdict(outcome, std::move(report), context);
}

}  // namespace

Command check_gateway_command() {
  const auto request = std::make_shared<Strings>();
  return {.name = "check-gateway",
          .summary = "Give the verdict on the live gateways, or on one in a file",
          .description =
              "Without FILE, it reads the gateways that `certledger enforce` writes to. FILE is a "
              "gateway as az, PowerShell or ARM prints it, or the output of `terraform show -json` "
              "for a refresh-only plan; - is standard input.",
          .operands = {"[FILE]", 0, 1, request.get(), Completion::file},
          .groups = {Group::gateways, Group::room, Group::crl, Group::terraform,
                     Group::certificates, Group::remote},
          .formats = report_formats(),
          .reports = true,
          .examples = {"certledger check-gateway",
                       "az network vnet-gateway show -g vpn -n vpn | certledger check-gateway -"},
          .run = running(run_check_gateway, request)};
}

}  // namespace certledger::cli
