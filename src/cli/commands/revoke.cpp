#include "edit/revoke.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checkout/other_ledgers.hpp"
#include "cli/command.hpp"
#include "cli/everywhere.hpp"
#include "cli/verdict_report.hpp"
#include "deploy/ca_source.hpp"
#include "deploy/deployment.hpp"
#include "deploy/revocations.hpp"
#include "gateway/capacity.hpp"
#include "live/configuration.hpp"
#include "live/crl_files.hpp"
#include "system/process.hpp"

namespace certledger::cli {
namespace {

struct RevokeRequest {
  Strings targets;
  ledger::Reason reason = ledger::Reason::unspecified;
  std::optional<std::string> password_file;
  bool now = false;
  bool all_ledgers = false;
  bool if_known = false;
};

struct Revocation {
  ledger::Entries entries;
  edit::RevokeChange change;
};

Everywhere everywhere(Strings names, const RevokeRequest& request, const Context& context) {
  return {std::move(names), request.reason, request.now, context.shared.share.push};
}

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
  auto typed = request.targets;
  std::erase_if(typed, [&](const std::string& name) {
    const bool is_absent = request.if_known && checkout::records_of(wider, name).empty();
    if (is_absent) console.say(name + " has no certificate here.");
    return is_absent;
  });
  const auto targets = context.inputs.find_people(wider, typed);
  Revocation done{{},
                  edit::revoke(ledger.inventory(), targets, request.reason, context.shared.note,
                               ledger.now, {&wider, state_unseen})};
  const auto& change = done.change;
  // Runs side by side must not ask for a passphrase at the same time.
  const auto turn =
      request.if_known && ledger.repository
          ? std::optional(checkout::lock_directory(console, ledger.repository->common_dir()))
          : std::nullopt;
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
  if (!request.if_known)
    console.show(check_elsewhere(everywhere(change.people, request, context), context));
  return done;
}

// A new certificate on the stolen key would let the thief in again.
void tell_how_to_rekey(const Revocation& done, const terraform::Snapshot* state, Context& context) {
  const auto& settings = *context.deployment.ledger.settings;
  const auto& ledger = context.ledger().verified();
  const auto after = access::preview(ledger.judgement().valid, done.change, ledger.now);
  std::string replacements;

  bool is_terraforms = false;
  for (const auto& statement : done.change.statements) {
    const auto* revoke = std::get_if<ledger::Revoke>(&statement);
    const auto* record = revoke != nullptr ? after.find(revoke->sha1) : nullptr;
    if (record == nullptr) continue;
    is_terraforms = is_terraforms || !record->cert.from.empty();
    const auto address = state != nullptr ? terraform::key_address(*state, record->cert.spki) : "";
    if (!address.empty() && !contains(replacements, shell_word("-replace=" + address)))
      replacements += " " + shell_word("-replace=" + address);
  }
  if (done.change.revoked.empty()) return;
  if (!is_terraforms && replacements.empty()) {
    context.console.say(
        "To let them in again, issue a certificate on a NEW key, and record it with `certledger "
        "add FILE`.");
    return;
  }
  const auto& directory = context.deployment.terraform.directory;
  std::string sharing = context.shared.share.commit ? "--commit " : "";
  if (context.shared.share.push) sharing = "--push ";
  context.console.say(
      replacements.empty()
          ? "To give them a new key and certificate, run this with their key's address:"
          : "To give them a new key and certificate:");
  context.console.say(fmt::format(
      "  {}{}certledger apply {}--{}",
      directory.empty() ? "" : "cd " + shell_word(sys::display_path(directory)) + " && ",
      settings.has_workspace_ledgers() ? "TF_WORKSPACE=" + shell_word(settings.workspace) + " "
                                       : "",
      sharing, replacements.empty() ? " -replace=ADDRESS" : replacements));
}

// Whoever types a name at a terminal most likely wants that person out now.
std::optional<Status> offer_the_rest(const RevokeRequest& request, const Revocation& done,
                                     Context& context) {
  const auto& deployment = context.deployment;
  const auto& repository = context.ledger().verified().repository;
  const bool has_gateways =
      deployment.takes_crl() || !deployment.gateway_ids().empty() || live::has_terraform(".");
  if (context.shared.yes || context.shared.format || done.entries.empty() ||
      done.change.people.empty() || !has_gateways)
    return std::nullopt;
  const bool can_push = repository && !git::leading_remotes(repository->branches()).empty();
  const auto answer =
      context.console.ask(fmt::format("Refuse and disconnect them now, in every ledger{}? [y/N] ",
                                      can_push ? ", and push" : ""),
                          false);
  if (!answer || (lower(trim(*answer)) != "y" && lower(trim(*answer)) != "yes"))
    return std::nullopt;
  Report unused;
  context.console.show(context.share(unused).findings);
  return revoke_everywhere({done.change.people, request.reason, true, can_push}, true, context);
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

void tell_of_crl_files(const Revocation& done, Context& context) {
  if (done.entries.empty()) return;
  auto& ledger = context.ledger();
  const auto inventory = ledger.revocations().inventory;
  context.console.show(
      live::check_remembered_crls(ledger.verified().path, inventory, context.deployment.crl.file));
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

void refuse_options_of_gateways(std::string_view when, Context& context) {
  const auto& deployment = context.deployment;
  const auto& crl = deployment.crl;
  const auto& rules = deployment.rules;
  context.no_effect(when, deployment.typed_gateway_ids, rules.gateways, deployment.other_root_files,
                    deployment.terraform.program, crl.file, crl.variable, crl.servers, crl.ca_files,
                    crl.key_files, rules.selection.attributes, rules.selection.match,
                    deployment.overlap_days);
}

Status revoke_for_later(const RevokeRequest& request, Context& context) {
  const auto site = context.site(Access::write);
  context.console.show(context.ledger().verified().findings());
  if (!context.shared.dry_run) deploy::record_ca_directory(site);
  const auto done =
      sign_revocation(request, nullptr, deploy::has_seen_a_state(site.ledger.inventory()), context);
  if (const auto status = offer_the_rest(request, done, context)) return *status;
  tell_what_is_left(done, context);
  if (!context.shared.dry_run)
    context.console.show(deploy::mark_ca_directory(site, site.ledger.revocations().inventory));
  tell_of_crl_files(done, context);
  if (request.reason == ledger::Reason::key_compromise) {
    const auto state = deploy::has_seen_a_state(site.ledger.inventory())
                           ? deploy::pull_state(site.deployment, site.gateways)
                           : deploy::SeenState();
    tell_how_to_rekey(done, state.snapshot ? &*state.snapshot : nullptr, context);
  }
  auto report = report_of(done);
  const auto shared = context.share(report);
  context.console.show(report.findings = shared.findings);
  const auto status = has_errors(shared.findings) ? shared.failure : Status::fine;
  if (context.wants_json()) context.console.report(std::move(report));
  return status;
}

// The ledger is locked for the signing alone, since a state and a gateway may keep us waiting.
Status revoke_now(const RevokeRequest& request, Context& context) {
  const auto site = context.site(Access::write);
  context.console.show(context.ledger().verified().findings());
  const auto state = [&] {
    const sys::HeldInterrupts held;
    auto fetching = site.start([&] { site.ledger.fetch(); });
    auto pulled = deploy::pull_state(site.deployment, site.gateways);
    fetching.get();
    return pulled;
  }();
  if (!context.shared.dry_run) deploy::record_ca_directory(site);
  auto ours = state;
  const bool state_unseen =
      has_errors(deploy::keep_if_ours(ours, site.deployment, site.ledger.inventory(), true));
  const auto done =
      sign_revocation(request, ours.snapshot ? &*ours.snapshot : nullptr, state_unseen, context);

  if (request.if_known && done.change.people.empty() && !state_unseen) return Status::fine;
  if (request.reason == ledger::Reason::key_compromise)
    tell_how_to_rekey(done, ours.snapshot ? &*ours.snapshot : nullptr, context);
  // Shared before any gateway is written, it is seen by a colleague who writes after that.
  if (!context.shared.dry_run) site.ledger.share();

  tell_of_crl_files(done, context);

  deploy::Enforcer enforcer(site);
  enforcer.has_fetched = !context.shared.share.push;
  // A name or a stolen key covers certificates that only the state may show.
  enforcer.needs_clients =
      !done.change.people.empty() || request.reason == ledger::Reason::key_compromise;
  if (context.shared.dry_run) return tell_rehearsal(enforcer.look(state), report_of(done), context);
  return tell_verdict(enforcer.enforce(state), report_of(done), context);
}

Status run_revoke(const RevokeRequest& request, Context& context) {
  context.inputs.password_file = request.password_file;
  if (!request.now) {
    refuse_options_of_gateways("without --now", context);
    context.no_effect("without --now", context.deployment.timeout_seconds,
                      context.deployment.offline);
  }
  if (request.all_ledgers) {
    const auto* when = "with --all-ledgers, where each ledger's settings say that";
    refuse_options_of_gateways(when, context);
    context.no_effect(when, context.deployment.rules.limit, request.password_file);
    // Each run fetches for itself, and says so if it cannot.
    std::ignore = context.site(Access::write);
    if (std::ranges::any_of(request.targets, [&](const auto& name) {
          return checkout::records_of(context.ledger().inventory(), name).empty();
        }))
      context.ledger().fetch();
    return revoke_everywhere(everywhere(request.targets, request, context), false, context);
  }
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
                  flag("--all-ledgers", "Do the same in every ledger of the repository",
                       request->all_ledgers),
                  flag("--if-known", "Pass over a name that this ledger does not have",
                       request->if_known),
                  choice("--reason", "REASON", "Why, as RFC 5280 names it; by default unspecified",
                         request->reason, by_name(edit::lasting_reasons())),
                  password_option(request->password_file)},
      .groups = {Group::gateways, Group::room, Group::crl, Group::terraform, Group::certificates,
                 Group::remote, Group::recording},
      .uses = Uses::consent,
      .examples =
          {"certledger revoke alice --now --push --reason keyCompromise --note \"laptop stolen\"",
           "certledger revoke 9D4E0C1B --yes"},
      .run = running(run_revoke, request)};
}

}  // namespace certledger::cli
