#include "deploy/adopt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "access/admission.hpp"
#include "access/bans.hpp"
#include "base/limits.hpp"
#include "deploy/ca_adoption.hpp"
#include "deploy/ca_source.hpp"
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

// A team whose CA is elsewhere may have no Terraform at all, and then has no state.
std::optional<terraform::Snapshot> pull_current_state(const Deployment& deployment,
                                                      live::CaKeys& keys, Validator& validator) {
  const auto& crl = deployment.crl;
  if (!live::has_terraform(".") && (lacks_terraform(deployment) || find_ca_directory({}, crl)))
    return std::nullopt;
  const sys::HeldInterrupts held;
  live::TerraformProgram terraform(deployment.terraform, {.needs_refresh = false}, &keys);
  validator = validator_for(terraform);
  auto state = terraform.pull_state();
  if (state &&
      (!state->holdings.empty() || !state->gateways.empty() || !state->crl.endpoints.empty()))
    return state;
  if (crl.ca_directory || !crl.servers.empty() || !crl.ca_files.empty() ||
      find_ca_directory({}, crl))
    return state;
  throw bad_input(state ? "the state here has no client certificate and no point-to-site gateway"
                        : "Terraform has no state here",
                  "check the directory and the workspace, or name easy-rsa's with --ca-directory; "
                  "a new deployment starts with `certledger "
                  "init` and `certledger apply`");
}

void add_to(access::Change& all, const access::Change& more) {
  all.statements.insert(all.statements.end(), more.statements.begin(), more.statements.end());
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

void adopt_ca_directory(live::CaKeys& keys, const ledger::Entries& valid, Time now,
                        bool allow_mass_revoke, AdoptResult& result) {
  auto* directory = keys.directory();
  if (directory == nullptr) return;
  result.ca_directory = directory->name();
  result.from_ca = change_from(*directory, access::preview(valid, result.adoption, now), now);
  append(result.warnings, throw_if_errors(access::guard(result.from_ca, allow_mass_revoke)));
  add_to(result.adoption, result.from_ca);
}

}  // namespace

AdoptResult adopt(const AdoptRequest& request, const Deployment& deployment,
                  const checkout::OpenOptions& open, checkout::CommitOptions signing,
                  checkout::InputReader& inputs, const AdoptObserver& observer) {
  auto& prompter = inputs.prompter;
  access::AdoptOptions rules{deployment.rules_at(sys::now()), request.allow_foreign_state};
  auto crl = deployment.crl;
  live::CrlPlaces crls(crl, deployment.set_gateway_ids);
  const auto& selection = rules.gate.selection;
  const auto settings = open.settings ? *open.settings : checkout::load_settings();
  AdoptResult result;
  auto past = read_past_states(request.old_states, selection, inputs);
  // The current state is read last, so that no version of the history is newer.
  if (request.state_history)
    result.warnings = read_history(request, selection, settings.workspace, past, prompter);
  Validator validator;
  auto pulled = pull_current_state(deployment, crls.keys(), validator);
  const bool has_state = pulled.has_value();
  const auto current = std::move(pulled).value_or(terraform::Snapshot());
  if (!crl.ca_directory && !request.check) {
    crl.ca_directory = find_ca_directory(current, crl);
    if (crl.ca_directory) crls.keys().take_directory(*crl.ca_directory);
  }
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
  if (has_state) result.adoption = access::adopt(valid, current, past, rules);
  append(result.warnings, throw_if_errors(access::guard(
                              result.adoption, request.allow_mass_revoke || request.check)));
  if (request.check) return result;
  note_comments(result.adoption, current, validator);
  result.is_first_look =
      !result.adoption.recorded.empty() && std::ranges::none_of(valid, is_from_state);
  adopt_ca_directory(crls.keys(), valid, rules.gate.now, request.allow_mass_revoke, result);
  if (takes_crls(current, crl)) {
    result.crls = adopt_crls(
        current, access::preview(valid, result.adoption, rules.gate.now), crl, crls,
        signing.consent == checkout::Consent::given || signing.dry_run ? nullptr : &prompter);
    add_to(result.adoption, result.crls->revocations);
    append(result.warnings, result.crls->revocations.findings);
  }
  const auto after = access::preview(valid, result.adoption, rules.gate.now);
  result.undecided = access::check_admitted(valid, ledger::take_inventory(valid, rules.gate.now),
                                            result.adoption, rules.gate.now);
  if (!result.crls || result.has_gateways)
    append(result.warnings,
           as_warnings(gateway::check_room("the list", after.to_list().size(),
                                           list_limit(deployment), after, rules.gate.now)));
  WiringInputs wiring{current,   rules.gate,         after, settings, result.ledger,
                      validator, request.module_text};
  wiring.crl_settings = settings_to_keep(
      crl, result.crls ? result.crls->settings : checkout::SettingValues(), settings);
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
