#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/scaffolds.hpp"
#include "cli/wiring_report.hpp"
#include "deploy/adopt.hpp"

namespace certledger::cli {
namespace {

std::string can_still_connect(std::size_t count, const char* noun) {
  return counted(count, noun) + " can still connect, and will be revoked for good:";
}

Strings actions_of(const access::Change& change) {
  Strings actions;
  for (const auto& each : change.statements) actions.push_back(ledger::describe_action(each));
  return actions;
}

void preview_adoption(const deploy::AdoptResult& result, Console& console) {
  const auto& adoption = result.adoption;
  const auto& leftovers = adoption.leftovers;
  if (result.started) {
    console.say(fmt::format("To start {}, with {} ({}) as its admin.",
                            sys::display_path(result.ledger), result.started->signer,
                            result.started->key_source));
  }
  auto gone = adoption.departed;
  if (result.crls) console.list("Gateways that take a CRL:", result.crls->gateways);
  console.list("To record:", adoption.recorded);
  console.list("To import from the gateway's list:", adoption.from_gateway);
  gone.insert(gone.end(), adoption.covered.begin(), adoption.covered.end());
  console.list("To revoke for good:", gone);
  console.list("To leave to run out:", adoption.running_out);
  console.list("To take from " + result.from_ca.directory + ":", actions_of(result.from_ca.change));
  if (result.crls)
    console.list("To import from the live CRL:", actions_of(result.crls->revocations));
  console.list(can_still_connect(leftovers.former_users, "former user"), leftovers.of_former_users);
  console.list(can_still_connect(leftovers.replaced.size(), "replaced certificate"),
               leftovers.replaced);
  console.list("To revoke, though they have expired or their root is no longer trusted:",
               leftovers.harmless);
  if (result.old_states == 0 && result.is_first_look) {
    console.say(
        "No older state was given, so nobody who was removed before today was looked for. Give "
        "adopt the state's older versions, or --state-history, now or later.");
  } else if (result.old_states > 0 && leftovers.former_users == 0) {
    console.say(fmt::format("In {}, no former user was found who still needs revoking.",
                            counted(result.old_states, "older state")));
  }
  console.show(result.warnings);
  show_wiring_changes(result.wiring, console);
}

// With --yes, nobody is asked, and nothing is done that was not asked for.
bool accepts_offer(Context& context, const std::string& question) {
  const auto answer = context.shared.yes || context.shared.dry_run
                          ? std::nullopt
                          : context.console.ask(question + " [y/N] ", false);
  return answer && (lower(trim(*answer)) == "y" || lower(trim(*answer)) == "yes");
}

deploy::AdoptObserver adopt_observer(Context& context) {
  return {.preview =
              [&](const deploy::AdoptResult& found) {
                context.show_notes();
                preview_adoption(found, context.console);
              },
          .wants_overlap =
              [&](std::size_t days) {
                return accepts_offer(
                    context, fmt::format("Certificates renew early. Let a renewed one work for up "
                                         "to {} more, until it expires?",
                                         counted(days, "day")));
              },
          .wants_wiring =
              [&](const deploy::WiringPlan& plan) {
                if (!accepts_offer(context, "See the changes that wire the configuration?"))
                  return false;
                show_wiring_changes(plan, context.console);
                return accepts_offer(context, "Write them?");
              }};
}

deploy::AdoptResult adopt_here(const deploy::AdoptRequest& request, Context& context) {
  const auto project =
      deploy::project_here(request, context.deployment,
                           context.open_options(request.check ? Access::read : Access::write),
                           context.commit_options(Consent::required), context.inputs);
  return deploy::adopt(request, context.deployment, *project, adopt_observer(context));
}

Status check_old_states(const deploy::AdoptRequest& request, Context& context) {
  if (request.write || (request.old_states.empty() && !request.state_history)) {
    throw bad_input("--check looks through older states, and writes nothing",
                    "give it --state-history or an OLD-STATE, and no --write");
  }
  const auto result = adopt_here(request, context);
  context.show_notes();
  const auto& leftovers = result.adoption.leftovers;
  auto found = leftovers.of_former_users;
  found.insert(found.end(), leftovers.replaced.begin(), leftovers.replaced.end());
  context.console.show(result.warnings);
  if (!found.empty()) {
    throw refused("slipped-through",
                  "Terraform once issued these certificates and has destroyed them, and they can "
                  "still connect",
                  "run this command without --check to revoke them, and then `certledger apply`",
                  found);
  }
  context.console.say(fmt::format("In {}, nobody was found who still needs revoking.",
                                  counted(result.old_states, "older state")));
  if (context.wants_json()) {
    context.console.data(Json::object()
                             .set("ok", true)
                             .set("written", false)
                             .set("old_states", result.old_states)
                             .text());
  }
  return Status::fine;
}

Status run_adopt(const deploy::AdoptRequest& typed, Context& context) {
  auto request = typed;
  context.no_effect("on adopt", context.deployment.typed_gateway_ids,
                    context.deployment.timeout_seconds);
  context.deployment.terraform.arguments = request.terraform_arguments;
  request.init.order = context.deployment.order;
  request.init.note = context.shared.note;
  request.dry_run = context.shared.dry_run;
  // A script may put -- before its files, as any command allows.
  if (auto& words = context.deployment.terraform.arguments;
      std::ranges::all_of(words, sys::exists)) {
    request.old_states.insert(request.old_states.end(), words.begin(), words.end());
    words.clear();
  }
  if (request.check) return check_old_states(request, context);
  auto& console = context.console;
  const auto result = adopt_here(request, context);
  if (result.outcome.is_written) console.mark_written();
  context.ignore_secrets();
  // Running the same command again must finish the job, so these two are not refused.
  if (!result.started)
    console.show(as_warnings(context.typed.without_effect("when there is a ledger already",
                                                          {&typed.init.name, &typed.init.signer})));
  context.include_in_commit(result.ledger.parent_path() / ".gitattributes");
  for (const auto& change : result.wiring.changes) {
    if (result.outcome.is_written) context.include_in_commit(change.path);
  }
  if (result.outcome.list) context.include_in_commit(*result.outcome.list);
  const auto& adoption = result.adoption;
  const bool written =
      !context.shared.dry_run && (result.started || !result.signed_entries.empty());
  if (context.shared.dry_run) {
    console.note("dry run: nothing was written");
  } else if (written) {
    console.mark_written();
    console.say(fmt::format(
        "Recorded {} and revoked {}, in {}.",
        adoption.recorded.size() + result.from_ca.change.count(ledger::Action::add),
        std::ranges::count_if(
            adoption.statements,
            [](const auto& each) { return ledger::is_revocation(ledger::action_of(each)); }),
        sys::display_path(result.ledger)));
    if (result.started) console.say("Ledger id: " + result.started->id.hex());
  } else {
    console.say(result.outcome.is_written ? "The ledger has all of it already."
                                          : "The ledger has all of it already; nothing changed.");
  }
  console.show(result.later_warnings);
  if (has_errors(result.outcome.findings) && !result.wiring.changes.empty())
    console.say("The wiring is taken out again, so the configuration is as it was.");
  console.show(throw_if_errors(result.outcome.findings));
  if (!context.shared.dry_run)
    tell_next_steps(result, context.shared.share.commit || context.shared.share.push, console);
  throw_if_errors(result.undecided);
  if (!context.wants_json()) return Status::fine;

  auto entries = Json::array();
  for (const auto& entry : result.signed_entries) entries.push(json_of(*entry));
  if (result.signed_entries.empty()) {
    for (const auto& statement : adoption.statements) entries.push(json_of(statement));
  }
  console.data(Json::object()
                   .set("ok", true)
                   .set("written", written)
                   .set("entries", std::move(entries))
                   .set("former_users", adoption.leftovers.former_users)
                   .set("wired", result.wired)
                   .set("wrote_wiring", result.outcome.is_written)
                   .text());
  return Status::fine;
}

}  // namespace

Command adopt_command() {
  const auto request = std::make_shared<deploy::AdoptRequest>();
  request->module_text = scaffold_text("module");

  return {
      .name = "adopt",
      .summary = "Take on a deployment that Terraform or easy-rsa already manages",
      .description =
          "Starts a ledger if there is none, imports the gateway's list, and records the current "
          "state, and the directory of easy-rsa or `openssl ca` if it finds one. Each OLD-STATE is "
          "an older version of the state, or a directory of them: whoever "
          "was removed since, and never revoked, is revoked now.",
      .operands = {.usage = "[OLD-STATE...] [-- TERRAFORM-OPTION...]",
                   .most = any_number,
                   .target = &request->old_states,
                   .completion = Completion::file,
                   .passed_on = &request->terraform_arguments},
      .options =
          {flag("--write", "Also wire the configuration, or upgrade its wiring", request->write),
           flag("--state-history", "Read the older versions of an azurerm backend, through az",
                request->state_history),
           flag("--check", "Sign nothing, and fail if an older state shows someone to revoke",
                request->check),
           name_text("--name", "A new ledger's name; by default the directory's",
                     request->init.name),
           name_text("--signer", "Your name in a new ledger; by default git's user.email",
                     request->init.signer),

           flag("--allow-foreign-state",
                "Accept old states that share no lineage and no certificate with the current one",
                request->allow_foreign_state),
           flag("--allow-mass-revoke",
                "Go ahead even if that revokes most or all of the certificates",
                request->allow_mass_revoke)},
      .groups = {Group::gateways, Group::room, Group::crl, Group::terraform, Group::certificates,
                 Group::recording},
      .uses = Uses::consent,
      .examples = {"certledger adopt --write", "certledger adopt --state-history --check",
                   "certledger adopt state-versions/ terraform.tfstate.backup"},
      .run = running(run_adopt, request)};
}

}  // namespace certledger::cli
