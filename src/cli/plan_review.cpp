#include "cli/plan_review.hpp"

#include <utility>

#include "checkout/authorities.hpp"
#include "cli/crl_options.hpp"
#include "cli/emit_options.hpp"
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

}  // namespace

Options plan_options(PlanFlags& flags) {
  auto& target = flags.request;
  const Option unlist{
      .name = "--unlist",
      .value = "THUMBPRINT",
      .help = "Take a thumbprint that the ledger does not revoke off the gateway's list",
      .store =
          [&target](const std::string& typed) {
            target.gate.unlisted.insert(crypto::parse_thumbprint(typed));
          },
      .repeatable = true};
  const Options own{
      flag("--verbose", "Also say what was examined, and what was left out", flags.verbose),
      overlap_option(target.gate.overlap_days, target.gate.overlap_is_setting),
      readmit_option(target.gate),
      unlist,
      terraform_option(target.terraform.program),
      flag("--allow-mass-revoke", "Go ahead even if that revokes most or all of the certificates",
           target.allow_mass_revoke),
      flag("--allow-teardown", "Let a gateway or its client configuration go away",
           target.gate.allow_teardown),
      behind_option(target.allow_behind),
      flag("--no-gateway", "The gateway is in another state", target.gate.no_gateway),
      flag("--restored", "The state was restored from a backup, and is not stale", target.restored),
      other_roots_option(flags.other_roots),
      gateway_option(target.gate),
      gateway_id_option(target.gate),
      limit_option(target.gate.limit)};
  return joined(joined(own, selection_options(target.gate.selection)),
                joined(list_options(target.list), crl_options(target.crl)));
}

deploy::PlanRequest plan_request(const PlanFlags& flags, Context& context) {
  auto request = flags.request;
  request.gate.authorities = checkout::read_authorities(context.inputs, flags.other_roots);
  request.crl = with_passwords(request.crl, context);
  request.list.other_roots = request.gate.authorities;
  request.terraform.keeps_standard_output = context.shared.format.has_value();
  request.terraform.colour = context.console.results_have_colour();
  return request;
}

live::Announce announcer(Console& console) {
  return [&console](const std::string& step) { console.note(step); };
}

Report review_report(const deploy::JudgedPlan& plan, bool verbose) {
  const bool passes = !has_errors(plan.findings);
  auto verdict = plan.verdict;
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
    add_signing_section(
        report, "To revoke for good, unless you first exempt them with certledger add --external",
        proposal.never_seen);
    Strings crls;
    for (const auto& finding : plan.stale_crls) crls.push_back(finding.message);
    add_signing_section(report, "To deliver", crls);
    add_signing_section(report, "To make the list fit", plan.shortening, true);
    for (const auto& statement : proposal.statements) statements.push(json_of(statement));
  }
  report.facts.set("to_sign", std::move(statements));
  return report;
}

}  // namespace certledger::cli
