#include "cli/command.hpp"
#include "cli/verdict_report.hpp"

namespace certledger::cli {
namespace {

Status run_enforce(Context& context) {
  const auto site = context.site(Access::write);
  const auto state = deploy::pull_state(site.deployment, site.gateways);
  deploy::Enforcer enforcer(site);
  if (context.shared.dry_run) return tell_rehearsal(enforcer.look(state), {}, context);
  return tell_verdict(enforcer.enforce(state), {}, context);
}

}  // namespace

Command enforce_command() {
  return {
      .name = "enforce",
      .summary = "Make the gateways refuse all that the ledger revokes, without Terraform",
      .description =
          "It only adds to each gateway's list, waits for the update, and ends the sessions of "
          "those who lost access. It uses your own login of az or aws, and needs no signing key.",
      .groups = {Group::gateways, Group::room, Group::crl, Group::terraform, Group::certificates,
                 Group::remote, Group::recording},
      .uses = Uses::key,
      .reports = true,
      .examples = {"certledger enforce", "certledger enforce --dry-run"},
      .run = run_enforce};
}

}  // namespace certledger::cli
