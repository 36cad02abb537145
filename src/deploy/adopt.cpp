#include "deploy/adopt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "access/bans.hpp"
#include "base/limits.hpp"
#include "deploy/list_file.hpp"
#include "gateway/capacity.hpp"
#include "live/configuration.hpp"
#include "live/state_history.hpp"
#include "terraform/input.hpp"
#include "wiring/list_form.hpp"

namespace certledger::deploy {
namespace {

// Nothing for a file that is plainly no state. One that may be a damaged state is an error, since
// it may be the only one that holds a leaver.
std::optional<terraform::Snapshot> read_if_state(const Path& file,
                                                 const terraform::Selection& selection) {
  auto bytes = sys::read_file(file, limits::terraform_bytes);
  const bool named_state = contains(lower(file.filename().string()), "tfstate");
  if (trim(bytes).empty() || (!named_state && !terraform::looks_like_terraform(bytes)))
    return std::nullopt;
  return reading(file, [&]() -> std::optional<terraform::Snapshot> {
    const auto document = terraform::read_json(std::move(bytes));
    const auto root = document.root();
    if (!root["terraform_version"].exists() && !root["lineage"].exists() &&
        !root["encrypted_data"].exists())
      return std::nullopt;
    return terraform::read_snapshot(root, selection);
  });
}

access::PastStates read_past_states(const Strings& paths, const terraform::Selection& selection,
                                    checkout::InputReader& inputs) {
  access::PastStates past;
  for (const auto& path : paths) {
    if (!sys::is_directory(path)) {
      past.add(sys::input_name(path), checkout::read_terraform(path, selection), selection);
      continue;
    }
    const auto files = sys::files_under(path);
    const auto progress = inputs.prompter.progress();
    Strings others;
    for (std::size_t done = 0; const auto& file : files) {
      if (progress) progress("reading states", done++, files.size());
      if (const auto state = read_if_state(file, selection)) {
        past.add(file, *state, selection);
      } else {
        others.push_back(file);
      }
    }
    if (others.size() == files.size()) {
      throw bad_input("the directory " + path + " holds no Terraform state",
                      "download the state's older versions into it");
    }
    if (!others.empty())
      inputs.notes.push_back("passed over what is not a Terraform state: " +
                             join(abridged(others, 5), ", "));
  }
  return past;
}

terraform::Snapshot pull_current_state(const AdoptRequest& request, Validator& validator) {
  const sys::HeldInterrupts held;
  const live::Terraform terraform(request.terraform, {.needs_refresh = false});
  validator = validator_for(terraform);
  auto state = terraform.pull_state(request.rules.gate.selection);
  if (state && (!state->holdings.empty() || !state->gateways.empty())) return std::move(*state);
  throw bad_input(state ? "the state here has no client certificate and no point-to-site gateway"
                        : "Terraform has no state here",
                  "check the directory and the workspace; a new deployment starts with `certledger "
                  "init` and `certledger apply`");
}

// With it, a colleague can plan at once.
std::optional<Path> write_first_list(const WiringPlan& wiring, checkout::OpenOptions open,
                                     const access::GateOptions& gate,
                                     checkout::Prompter& prompter) {
  auto settings = checkout::load_settings();
  if (open.settings) settings.taken = open.settings->taken;
  ListOptions given{.variable = wiring.variable};
  for (const auto& output : settings.values(checkout::Setting::output)) given.output = output;
  if (wiring.module_folder) given.shape = terraform::Shape::module;
  given.module.limit = gate.limit ? *gate.limit : live::default_limit();
  open.settings = std::make_shared<const checkout::Settings>(std::move(settings));
  const auto ledger = checkout::VerifiedLedger::open(open, prompter);
  auto options = discover_list(ledger, given, {}).options;
  // Terraform loads only what lies in its own directory.
  if (!given.output && !sys::exists(options.output.value_or("")))
    options.output = Path(options.output.value_or("")).filename();
  const auto list =
      prepare_list(ledger, access::with_covered(ledger.inventory(), ledger.now), options);
  write_list(list);
  return list.is_current() ? std::nullopt : std::optional(list.path);
}

Findings read_history(const AdoptRequest& request, const std::string& workspace,
                      access::PastStates& past, checkout::Prompter& prompter) {
  auto warnings =
      live::read_state_history(workspace, request.rules.gate.selection, past, prompter.progress());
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

AdoptResult adopt(const AdoptRequest& request, const checkout::OpenOptions& open,
                  checkout::CommitOptions signing, checkout::InputReader& inputs,
                  const AdoptObserver& observer) {
  auto& prompter = inputs.prompter;
  auto rules = request.rules;
  rules.gate.now = sys::now();
  const auto& selection = rules.gate.selection;
  const auto settings = open.settings ? *open.settings : checkout::load_settings();
  AdoptResult result;
  auto past = read_past_states(request.old_states, selection, inputs);
  // The current state is read last, so that no version of the history is newer.
  if (request.state_history)
    result.warnings = read_history(request, settings.workspace, past, prompter);
  Validator validator;
  const auto current = pull_current_state(request, validator);
  result.old_states = past.versions().size();
  result.has_certificates = !access::ClientCertificates(current, nullptr, selection).all().empty();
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
  rules.gate.takes_crls = takes_crls(current, request.crl);
  result.adoption = access::adopt(valid, current, past, rules);
  append(result.warnings, throw_if_errors(access::guard(
                              result.adoption, request.allow_mass_revoke || request.check)));
  if (request.check) return result;
  if (rules.gate.takes_crls) {
    result.crls = adopt_crls(current, access::preview(valid, result.adoption, rules.gate.now),
                             request.crl, rules.gate.now);
    const auto& live = result.crls->revocations;
    auto& statements = result.adoption.statements;
    statements.insert(statements.end(), live.statements.begin(), live.statements.end());
    append(result.warnings, live.findings);
  }
  const auto after = access::preview(valid, result.adoption, rules.gate.now);
  if (!result.crls || result.has_gateways)
    append(result.warnings, as_warnings(gateway::check_room(
                                "the list", after.with(ledger::Standing::revoked).size(),
                                rules.gate.limit ? *rules.gate.limit : live::default_limit(), after,
                                rules.gate.now)));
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
    written.keep();
  }
  ledger.reset();

  // What is signed must not look undone, whatever becomes of the rest.
  try {
    if (!request.write) {
      wiring.wants_overlap = observer.wants_overlap;
      result.wiring = plan_wiring(wiring);
      if (result.wiring.changes.empty() || !observer.wants_wiring(result.wiring)) return result;
      WrittenWiring(result.wiring).keep();
    }
    result.wrote_wiring = !result.wiring.changes.empty();
    result.wired = result.wired || result.wrote_wiring;
    if (result.wrote_wiring && result.has_gateways)
      result.list = write_first_list(result.wiring, open, rules.gate, prompter);
  } catch (const Error& error) {
    result.later_warnings = as_warnings(error.findings());
  }
  return result;
}

access::Adoption read_local_backup(const checkout::ExaminedLedger& ledger,
                                   const terraform::Snapshot& current,
                                   const access::GateOptions& options) {
  const auto& settings = ledger.options.settings;
  const bool is_default = !settings || settings->workspace == checkout::default_workspace;
  const auto folder = is_default ? Path(".") : Path("terraform.tfstate.d") / settings->workspace;
  const auto file = folder / "terraform.tfstate.backup";
  access::PastStates past;
  try {
    if (const auto state =
            sys::is_file(file) ? read_if_state(file, options.selection) : std::nullopt)
      past.add(file, *state, options.selection);
  } catch (const Error&) {
    return {};  // It must never hold up a revocation.
  }
  return access::revoke_unrecorded(ledger.inventory(), current, past, options);
}

}  // namespace certledger::deploy
