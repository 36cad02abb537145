#include "edit/revoke.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checkout/other_ledgers.hpp"
#include "cli/command.hpp"
#include "cli/verdict_report.hpp"
#include "deploy/deployment.hpp"
#include "deploy/revocations.hpp"
#include "gateway/capacity.hpp"

namespace certledger::cli {
namespace {

struct RevokeRequest {
  Strings targets;
  ledger::Reason reason = ledger::Reason::unspecified;
  std::optional<std::string> password_file;
  bool now = false;
};

struct Revocation {
  ledger::Entries entries;
  edit::RevokeChange change;
};

Revocation sign_revocation(const RevokeRequest& request, const terraform::Snapshot* state,
                           bool state_unseen, Context& context) {
  auto& console = context.console;
  auto& ledger = context.ledger().verified();
  const auto lock =
      context.shared.dry_run ? std::nullopt : std::optional(context.ledger().lock_current());
  Findings warnings;
  const auto wider = deploy::with_certificates_elsewhere(
      ledger, state, context.deployment.rules.selection, warnings);
  console.show(warnings);
  const auto targets = context.inputs.find_targets(wider, request.targets);
  Revocation done{{},
                  edit::revoke(ledger.inventory(), targets, request.reason, context.shared.note,
                               ledger.now, {&wider, state_unseen})};
  const auto& change = done.change;
  if (!change.statements.empty() && !context.shared.dry_run) {
    ledger.require_writable();
    context.ledger().require_signer(ledger::Role::writer, false);
  }
  context.show_notes();
  done.entries = checkout::commit(
      ledger, change, context.ledger().signing(), console, [&](const Findings& findings) {
        for (const auto* record : change.already_revoked)
          console.say(record->label() + " is already revoked" +
                      (change.statements.empty() ? "; nothing changed" : ""));
        console.list(fmt::format("To revoke for good ({}){}:", name_of(request.reason),
                                 request.now ? ", and to put on the gateway now" : ""),
                     change.revoked);
        console.show(findings);
      });
  if (!done.entries.empty()) console.mark_written();
  console.show(checkout::check_other_ledgers(ledger, change.people));
  return done;
}

void tell_what_is_left(const Revocation& done, Context& context) {
  auto& console = context.console;
  if (context.shared.dry_run && !done.change.statements.empty())
    console.note("dry run: nothing was written");
  if (done.change.revoked.empty()) return;
  const auto& ledger = context.ledger().verified();
  const auto limit = deploy::list_limit(context.deployment);
  const auto overflow =
      limit == 0
          ? Findings()
          : gateway::check_fit(access::preview(ledger.judgement().valid, done.change, ledger.now),
                               limit, ledger.now);
  if (!done.entries.empty()) {
    console.say(fmt::format(
        "Revoked {}. The gateway learns of it {}after `certledger enforce` or `certledger "
        "apply`{}.",
        counted(done.change.count(ledger::Action::revoke), "certificate"),
        overflow.empty() ? "" : "once its list has room, ",
        deploy::takes_list(context.deployment) ? ", or `certledger tfvars` and an apply" : ""));
  }
  console.show(overflow);
}

Report report_of(const Revocation& done) {
  auto entries = Json::array();
  for (const auto& entry : done.entries) entries.push(json_of(*entry));
  for (const auto& statement : done.entries.empty() ? done.change.statements : ledger::Statements())
    entries.push(json_of(statement));
  Report report;
  report.facts.set("written", !done.entries.empty()).set("entries", std::move(entries));
  return report;
}

Status revoke_for_later(const RevokeRequest& request, Context& context) {
  const auto& deployment = context.deployment;
  const auto& crl = deployment.crl;
  const auto& rules = deployment.rules;
  context.no_effect("without --now", deployment.typed_gateway_ids, rules.gateways,
                    deployment.timeout_seconds, deployment.other_root_files,
                    deployment.terraform.program, crl.file, crl.variable, crl.ca_files,
                    crl.key_files, rules.selection.attributes, rules.selection.match,
                    deployment.overlap_days);
  const auto site = context.site(Access::write);
  context.console.show(context.ledger().verified().findings());
  const auto done =
      sign_revocation(request, nullptr, deploy::has_seen_a_state(site.ledger.inventory()), context);
  tell_what_is_left(done, context);
  auto report = report_of(done);
  report.findings = context.share(report);
  context.console.show(report.findings);
  const auto status = has_errors(report.findings) ? Status::check_failed : Status::fine;
  if (context.wants_json()) context.console.report(std::move(report));
  return status;
}

// The ledger is locked for the signing alone, since a state and a gateway may keep us waiting.
Status revoke_now(const RevokeRequest& request, Context& context) {
  const auto site = context.site(Access::write);
  context.console.show(context.ledger().verified().findings());
  const auto state = deploy::pull_state(site.deployment, site.gateways);
  auto ours = state;
  const bool state_unseen =
      has_errors(deploy::keep_if_ours(ours, site.deployment, site.ledger.inventory(), true));
  const auto done =
      sign_revocation(request, ours.snapshot ? &*ours.snapshot : nullptr, state_unseen, context);

  deploy::Enforcer enforcer(site);
  // A name or a stolen key covers certificates that only the state may show.
  enforcer.needs_clients =
      !done.change.people.empty() || request.reason == ledger::Reason::key_compromise;
  if (context.shared.dry_run) return tell_rehearsal(enforcer.look(state), report_of(done), context);
  return tell_verdict(enforcer.enforce(state), report_of(done), context);
}

Status run_revoke(const RevokeRequest& request, Context& context) {
  context.inputs.password_file = request.password_file;
  return request.now ? revoke_now(request, context) : revoke_for_later(request, context);
}

}  // namespace

Command revoke_command() {
  const auto request = std::make_shared<RevokeRequest>();
  return {
      .name = "revoke",
      .summary = "Revoke people or certificates, for good",
      .description =
          "WHAT is a name, which covers every certificate issued to that person until now; or one "
          "certificate's thumbprint, a unique prefix of that, its serial or its file.",
      .operands = {"WHAT...", 1, any_number, &request->targets, Completion::certificate},
      .options = {flag("--now", "Also put it on the gateways at once, as `certledger enforce` does",
                       request->now),
                  choice("--reason", "REASON", "Why, as RFC 5280 names it; by default unspecified",
                         request->reason, by_name(edit::lasting_reasons())),
                  password_option(request->password_file)},
      .groups = {Group::gateways, Group::room, Group::crl, Group::terraform, Group::certificates,
                 Group::recording},
      .uses = Uses::consent,
      .examples = {"certledger revoke alice --now --reason keyCompromise --note \"laptop stolen\"",
                   "certledger revoke 9D4E0C1B --yes"},
      .run = running(run_revoke, request)};
}

}  // namespace certledger::cli
