#include "cli/plan_review.hpp"

#include <utility>

#include "checkout/authorities.hpp"
#include "cli/plan_report.hpp"
#include "crypto/fingerprint.hpp"

namespace certledger::cli {
namespace {

void add_signing_section(Report& report, std::string heading, const Strings& lines,
                         bool stands_out = false) {
  if (lines.empty()) return;
  auto& section = report.sections.emplace_back(Section{std::move(heading), {}, stands_out});
  for (const auto& line : lines) section.items.push_back({line});
}

live::TerraformOptions terraform_options(const PlanFlags& flags, Context& context) {
  auto options = context.deployment.terraform;
  if (!options.directory.empty()) {
    throw Error(
        Status::bad_input,
        {failure("wrong-workspace", "that ledger belongs to another directory's configuration",
                 "run this command in " + sys::display_path(options.directory))});
  }
  options.arguments = flags.terraform_arguments;
  options.keeps_standard_output = context.shared.format.has_value();
  options.verbose = flags.verbose;
  options.colour = context.console.results_have_colour();
  return options;
}

}  // namespace

Options plan_options(PlanFlags& flags) {
  auto& target = flags.request;
  const Option unlist{
      .name = "--unlist",
      .value = "THUMBPRINT",
      .help = "Take a thumbprint that the ledger does not revoke off the gateway's list",
      .store =
          [&target](const std::string& typed) {
            target.unlisted.insert(crypto::parse_thumbprint(typed));
          },
      .repeatable = true};
  return {
      flag("--verbose", "Also show the module's own resources, and what was examined",
           flags.verbose),
      readmit_option(target.readmitted),
      unlist,
      flag("--allow-mass-revoke", "Go ahead even if that revokes most or all of the certificates",
           target.allow_mass_revoke),
      flag("--allow-teardown", "Let a gateway or its client configuration go away",
           target.allow_teardown),
      behind_option(target.allow_behind),
      flag("--no-gateway", "The gateway is in another state", target.no_gateway),
      flag("--restored", "The state was restored from a backup, and is not stale",
           target.restored)};
}

TerraformHere::TerraformHere(const PlanFlags& flags, const deploy::Site& site, Context& context)
    : terraform(terraform_options(flags, context),
                {.saved_plan = flags.request.saved_plan.has_value(),
                 .needs_refresh = !flags.request.no_gateway},
                flags.request.no_gateway ? nullptr : &site.gateways.crls.keys()),
      root(site.deployment, context.ledger(), terraform) {}

Report review_report(const deploy::JudgedPlan& plan, bool verbose) {
  const bool passes = !has_errors(plan.findings);
  auto verdict = plan.scope;
  verdict.findings = plan.findings;
  auto report = plan_report(plan.read.snapshot, plan.access, std::move(verdict), true, verbose);
  auto statements = Json::array();
  if (passes) {
    const auto& proposal = plan.proposal;
    auto gone = proposal.departed;
    gone.insert(gone.end(), proposal.covered.begin(), proposal.covered.end());
    gone.insert(gone.end(), proposal.from_gateway.begin(), proposal.from_gateway.end());
    add_signing_section(report, "To record", proposal.recorded);
    add_signing_section(report, "To let run out", proposal.running_out);
    add_signing_section(report, "To revoke for good", gone);
    add_signing_section(report, "To sign the CRL again for", plan.stale_crls);
    add_signing_section(report, "To make the list fit", plan.shortening, true);
    for (const auto& statement : proposal.statements) statements.push(json_of(statement));
  }
  report.facts.set("to_sign", std::move(statements));
  return report;
}

}  // namespace certledger::cli
