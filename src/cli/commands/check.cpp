#include "deploy/check.hpp"

#include "cli/command.hpp"
#include "cli/plan_report.hpp"
#include "cli/verdict_report.hpp"
#include "deploy/wiring_trial.hpp"

namespace certledger::cli {
namespace {

Status run_check(const bool& verbose, Context& context) {
  const auto site = context.site(Access::read);
  auto outcome = deploy::check(site, deploy::pull_state(site.deployment, site.gateways),
                               verbose ? site.announce : live::Announce());
  outcome.verdict.add(deploy::check_wiring(site.deployment, context.ledger()));
  Report report;
  report_scope(report, outcome.verdict.scope, false);
  if (verbose) {
    context.console.list("Examined:", outcome.verdict.scope.examined);
    context.console.list("Left out:", outcome.verdict.scope.left_out);
  }
  return tell_verdict(outcome, std::move(report), context);
}

}  // namespace

Command check_command() {
  const auto verbose = std::make_shared<bool>();
  return {
      .name = "check",
      .summary = "Prove that everyone who should be out is out, and look ahead",
      .description =
          "It is the one command for a nightly job, and changes nothing. It also fails for a CRL, "
          "a CA or a server's certificate that is about to expire, for a list that is nearly full, "
          "and if a signer's key, a login or the CA's key would be missing for an urgent "
          "revocation.",
      .options = {flag("--verbose", "Also list each read that it made, and what came back",
                       *verbose)},
      .groups = {Group::gateways, Group::room, Group::crl, Group::terraform, Group::certificates,
                 Group::remote},
      .also = {.key = true},
      .formats = report_formats(),
      .reports = true,
      .examples = {"certledger check", "certledger check --format json"},
      .run = running(run_check, verbose)};
}

}  // namespace certledger::cli
