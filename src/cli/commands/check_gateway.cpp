#include "access/drift.hpp"
#include "cli/command.hpp"
#include "cli/enforcement.hpp"
#include "cli/plan_report.hpp"
#include "deploy/deployed.hpp"

namespace certledger::cli {
namespace {

struct CheckGatewayRequest {
  Strings file;
  LiveFlags live;
};

access::Verdict check_file(terraform::Snapshot deployed, const ledger::Inventory& inventory,
                           deploy::LiveOptions options) {
  auto& gate = options.gate;
  if (deployed.is_plan || deployed.managed_resources > 0)
    live::Crls(options.crl, {}, gate.now, gate.authorities).add_live(deployed, inventory);
  gate.gateway_ids.clear();
  gate.authorities.insert(gate.authorities.end(), options.intermediates.begin(),
                          options.intermediates.end());
  auto verdict = access::check_drift({deployed, &inventory, gate});
  if (!deployed.is_plan && deployed.managed_resources > 0) {
    verdict.findings.push_back(warning(
        "not-live", "a state says what Terraform last saw, and not what the gateway has now",
        "leave out the file, so that the gateway itself is read"));
  }
  return verdict;
}

Status run_check_gateway(const CheckGatewayRequest& request, Context& context) {
  std::optional<terraform::Snapshot> file;
  if (!request.file.empty()) {
    const auto& typed = request.live.options;
    context.no_effect("with a file", typed.gate.gateway_ids, typed.terraform.program,
                      typed.timeout_seconds);
    file = deploy::read_deployed(request.file.front());
  }
  auto options = live_request(request.live, context);
  auto ledger = context.open(Access::read);
  options.gate.now = ledger.now;
  const auto& inventory = ledger.inventory();
  auto [verdict, all_read] =
      file ? deploy::LiveVerdict{check_file(std::move(*file), inventory, options)}
           : deploy::check_live(deploy::find_gateways(options, inventory), inventory);

  Report report;
  // A ledger that is behind would call a gateway whole that lacks the newest revocations.
  report.findings = ledger.check_not_behind(true);
  append(report.findings, std::move(verdict.findings));
  report.title = verdict.examined.empty() ? "No gateway here takes certificates"
                                          : "The gateway has every revocation of the ledger";
  if (has_errors(report.findings)) report.title = "The gateway does not enforce the ledger";
  if (!all_read) report.title = "Not every gateway could be read";
  report_scope(report, verdict);
  const auto status = context.console.report(std::move(report));
  return all_read ? status : Status::cannot_check;
}

}  // namespace

Command check_gateway_command() {
  const auto request = std::make_shared<CheckGatewayRequest>();
  return {.name = "check-gateway",
          .summary = "Compare the live gateways with the ledger",
          .description =
              "Without FILE, it reads the gateways that `certledger enforce` writes to. FILE is a "
              "gateway as az, PowerShell or ARM prints it, or the output of `terraform show -json` "
              "for a refresh-only plan; - is standard input.",
          .operands = {"[FILE]", 0, 1, &request->file, Completion::file},
          .options = live_options(request->live),
          .formats = report_formats(),
          .reports = true,
          .examples = {"certledger check-gateway",
                       "az network vnet-gateway show -g vpn -n vpn | certledger check-gateway -"},
          .run = running(run_check_gateway, request)};
}

}  // namespace certledger::cli
