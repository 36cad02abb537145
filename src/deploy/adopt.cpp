#include "deploy/adopt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "access/bans.hpp"
#include "base/limits.hpp"
#include "deploy/list_file.hpp"
#include "deploy/old_states.hpp"
#include "gateway/capacity.hpp"
#include "live/configuration.hpp"
#include "live/crl_places.hpp"
#include "live/state_history.hpp"
#include "terraform/input.hpp"
#include "wiring/list_form.hpp"

namespace certledger::deploy {
namespace {

terraform::Snapshot pull_current_state(const Deployment& deployment, live::CaKeys& keys,
                                       Validator& validator) {
  const sys::HeldInterrupts held;
  live::TerraformProgram terraform(deployment.terraform, {.needs_refresh = false}, &keys);
  validator = validator_for(terraform);
  auto state = terraform.pull_state();
  if (state && (!state->holdings.empty() || !state->gateways.empty())) return std::move(*state);
  throw bad_input(state ? "the state here has no client certificate and no point-to-site gateway"
                        : "Terraform has no state here",
                  "check the directory and the workspace; a new deployment starts with `certledger "
                  "init` and `certledger apply`");
}

bool is_from_state(const ledger::EntryPtr& entry) {
  const auto* add = entry->as<ledger::Add>();
  return add != nullptr && !add->cert.from.address.empty();
}

Findings read_history(const AdoptRequest& request, const terraform::Selection& selection,
                      const std::string& workspace, access::PastStates& past,
                      checkout::Prompter& prompter) {
  auto warnings = live::read_state_history(workspace, selection, past, prompter.progress());
  if (!request.check || warnings.empty()) return warnings;
  warnings.front().severity = Severity::error;
  throw Error(Status::cannot_check, warnings);
}

// Where there is no ledger yet, `start` is a dry run of starting one.
std::optional<checkout::VerifiedLedger> open_or_rehearse_start(const AdoptRequest& request,
                                                               const edit::InitRequest& start,
                                                               const checkout::OpenOptions& open,
                                                               checkout::Prompter& prompter,
                                                               AdoptResult& result) {
  std::optional<checkout::VerifiedLedger> ledger;
  if (const auto found = checkout::find_ledger(open);
      request.check || (found && sys::exists(*found))) {
    append(result.warnings,
           ledger.emplace(checkout::VerifiedLedger::open(open, prompter)).findings());
    append(result.warnings, ledger->check_not_behind(false));
    result.ledger = ledger->named;
  } else {
    // What would stop the first entry must stop the ledger from being started.
    if (!open.no_history) checkout::require_repository(sys::current_directory());
    if (open.pinned_id) throw checkout::no_ledger("here with the id that is pinned");
    result.started = init(start, open, prompter);
    append(result.warnings, result.started->warnings);
    result.ledger = result.started->path;
  }
  return ledger;
}

}  // namespace

AdoptResult adopt(const AdoptRequest& request, const Deployment& deployment,
                  const checkout::OpenOptions& open, checkout::CommitOptions signing,
                  checkout::InputReader& inputs, const AdoptObserver& observer) {
  auto& prompter = inputs.prompter;
  access::AdoptOptions rules{deployment.rules_at(sys::now()), request.allow_foreign_state};
  live::CrlPlaces crls(deployment.crl, {});
  const auto& selection = rules.gate.selection;
  const auto settings = open.settings ? *open.settings : checkout::load_settings();
  AdoptResult result;
  auto past = read_past_states(request.old_states, selection, inputs);
  // The current state is read last, so that no version of the history is newer.
  if (request.state_history)
    result.warnings = read_history(request, selection, settings.workspace, past, prompter);
  Validator validator;
  const auto current = pull_current_state(deployment, crls.keys(), validator);
  result.old_states = past.versions().size();
  result.has_gateways = std::ranges::any_of(current.gateways, [&](const auto& each) {
    return selected_by(rules.gate.gateways, each.first);
  });

  auto start = request.init;
  start.key = signing.key;
  start.dry_run = true;
  auto ledger = open_or_rehearse_start(request, start, open, prompter, result);
  const auto configuration = live::read_configuration();
  result.wired = wiring::declared_shape(configuration, terraform::module_variable) ||
                 wiring::declared_shape(configuration, terraform::default_variable);

  const auto valid = ledger ? ledger->judgement().valid : ledger::Entries();
  rules.gate.takes_crls = takes_crls(current, deployment.crl);
  result.adoption = access::adopt(valid, current, past, rules);
  append(result.warnings, throw_if_errors(access::guard(
                              result.adoption, request.allow_mass_revoke || request.check)));
  if (request.check) return result;
  note_comments(result.adoption, current, validator);
  result.is_first_look =
      !result.adoption.recorded.empty() && std::ranges::none_of(valid, is_from_state);
  if (rules.gate.takes_crls) {
    result.crls = adopt_crls(current, access::preview(valid, result.adoption, rules.gate.now),
                             deployment.crl);
    const auto& live = result.crls->revocations;
    auto& statements = result.adoption.statements;
    statements.insert(statements.end(), live.statements.begin(), live.statements.end());
    append(result.warnings, live.findings);
  }
  const auto after = access::preview(valid, result.adoption, rules.gate.now);
  if (!result.crls || result.has_gateways)
    append(result.warnings,
           as_warnings(gateway::check_room("the list", after.with(ledger::Standing::revoked).size(),
                                           list_limit(deployment), after, rules.gate.now)));
  WiringInputs wiring{current,   rules.gate,         after, settings, result.ledger,
                      validator, request.module_text};
  if (result.crls) wiring.crl_settings = result.crls->settings;
  if (request.write) {
    wiring.wants_overlap = observer.wants_overlap;
    result.wiring = plan_wiring(wiring);
  }
  observer.preview(result);
  if (signing.dry_run) return result;

  // The files come first, since they can be taken back and a signature cannot.
  if (!ledger || !result.wiring.changes.empty())
    checkout::obtain_consent(std::exchange(signing.consent, checkout::Consent::given), prompter);
  {
    WrittenWiring written(result.wiring);
    if (!ledger) {
      start.dry_run = false;
      result.started = init(start, open, prompter);
      ledger.emplace(checkout::VerifiedLedger::open(open, prompter));
    }
    signing.allow_mass_revoke = request.allow_mass_revoke;
    result.signed_entries = checkout::commit(*ledger, result.adoption, signing, prompter);
    ledger.reset();
    result.outcome = written.finish(deployment, open, prompter);
  }

  // What is signed must not look undone, whatever becomes of the rest.
  try {
    if (!request.write) {
      wiring.wants_overlap = observer.wants_overlap;
      result.wiring = plan_wiring(wiring);
      if (result.wiring.changes.empty() || !observer.wants_wiring(result.wiring)) return result;
      result.outcome = WrittenWiring(result.wiring).finish(deployment, open, prompter);
    }
    result.wired = result.wired || result.outcome.is_written;
  } catch (const Error& error) {
    result.later_warnings = as_warnings(error.findings());
  }
  return result;
}

}  // namespace certledger::deploy
