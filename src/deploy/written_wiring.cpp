#include "deploy/written_wiring.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "access/bans.hpp"
#include "checkout/file_transaction.hpp"
#include "deploy/list_file.hpp"
#include "live/configuration.hpp"

namespace certledger::deploy {
namespace {

void require_no_interrupt() {
  if (sys::HeldInterrupts::pending())
    throw refused("interrupted", "interrupted, so the wiring is taken out again", "run it again");
}

// `get` installs the new module and needs no network. Only a new provider takes an `init`.
void validate(const Validator& validator) {
  sys::Outcome outcome;
  for (const auto& install : {Strings{"get", "-no-color"},
                              Strings{"init", "-no-color", "-backend=false", "-input=false"}}) {
    outcome = validator.run(install);
    if (outcome.succeeded) outcome = validator.run({"validate", "-no-color"});
    require_no_interrupt();
    if (outcome.succeeded) return;
  }
  throw refused(
      "invalid-wiring",
      validator.program +
          " does not accept the configuration with these changes, so every file is as it was",
      fmt::format("mend what `{} validate` reports without them, or make them by hand; without "
                  "--write, adopt still records and revokes",
                  validator.program),
      lines_said(outcome.errors + outcome.output, 40));
}

ListOptions first_list(const WiringPlan& plan, const checkout::VerifiedLedger& ledger,
                       const Deployment& deployment) {
  ListOptions given{.variable = plan.variable};
  for (const auto& output : ledger.options.settings->values(checkout::Setting::output))
    given.output = output;
  if (plan.module_folder) given.shape = terraform::Shape::module;
  given.module.limit = deployment.rules.limit.value_or(live::default_limit());
  auto options = discover_list(ledger, given, {}).options;
  // Terraform loads only what lies in its own directory.
  if (!given.output && !sys::exists(options.output.value_or("")))
    options.output = Path(options.output.value_or("")).filename();
  return options;
}

class WrittenWiring final : public PendingWiring {
 public:
  WrittenWiring(const WiringPlan& plan, const Deployment& deployment,
                const checkout::OpenOptions& open, checkout::Prompter& prompter);
  WiringOutcome finish() override;

 private:
  void prove(WiringOutcome& outcome);

  const WiringPlan& plan_;
  const Deployment& deployment_;
  const checkout::OpenOptions& open_;
  checkout::Prompter& prompter_;
  sys::HeldInterrupts held_;
  std::optional<checkout::FileTransaction> files_;
};

WrittenWiring::WrittenWiring(const WiringPlan& plan, const Deployment& deployment,
                             const checkout::OpenOptions& open, checkout::Prompter& prompter)
    : plan_(plan), deployment_(deployment), open_(open), prompter_(prompter) {
  if (plan.changes.empty() && !plan.has_gateways) return;
  auto& files = files_.emplace();
  try {
    files.write(plan.changes);
    const bool is_new =
        files.follows_a_killed_one() ||
        std::ranges::any_of(plan.changes, wiring::is_configuration_file, &wiring::FileChange::path);
    if (is_new && !live::read_configuration().empty()) {
      for (const auto& path : {Path(".terraform.lock.hcl"), module_manifest()}) files.watch(path);
      validate(plan.validator);
    }
    files.require_untouched();
  } catch (const Error& error) {
    auto findings = error.findings();
    append(findings, files.undo());
    throw Error(error.status(), findings);
  }
}

void WrittenWiring::prove(WiringOutcome& outcome) {
  auto open = open_;
  auto settings = checkout::load_settings();
  if (open.settings) settings.taken = open.settings->taken;
  open.settings = std::make_shared<const checkout::Settings>(std::move(settings));
  open.access = checkout::Access::read;
  auto ledger = checkout::VerifiedLedger::open(open, prompter_);
  const auto options = first_list(plan_, ledger, deployment_);
  const auto covered = [&] { return access::with_covered(ledger.inventory(), ledger.now); };
  const auto inventory = covered();
  const auto variable = [&](const terraform::RevokedList& list, terraform::ModuleOptions given) {
    auto form = options;
    form.hcl = false;
    form.module = std::move(given);
    return list_text(ledger, inventory, list, form);
  };
  live::TerraformProgram terraform(deployment_.terraform, {.needs_refresh = false});
  static_cast<WiringTrial&>(outcome) = try_wiring(
      terraform, variable, {inventory, deployment_.rules_at(ledger.now), {}, plan_.left_to_hand});
  outcome.is_tried = true;
  require_no_interrupt();
  if (files_) files_->require_untouched();
  if (has_errors(outcome.findings)) return;
  // With the list, a colleague can plan at once. Someone may have revoked during the trial.
  const auto lock = ledger.lock_current(prompter_);
  const auto list = prepare_list(ledger, covered(), options);
  if (list.is_current() || (list.old_text && !outcome.is_written)) return;
  write_list(list);
  outcome.list = list.path;
  outcome.is_written = true;
}

WiringOutcome WrittenWiring::finish() {
  WiringOutcome outcome;
  if (!files_) return outcome;
  outcome.is_written = !plan_.changes.empty() || files_->follows_a_killed_one();
  try {
    if (plan_.has_gateways) prove(outcome);
  } catch (const Error& error) {
    append(outcome.findings, error.findings());
  }
  if (has_errors(outcome.findings)) {
    append(outcome.findings, files_->undo());
    outcome.is_written = false;
  } else {
    files_->keep();
  }
  return outcome;
}

}  // namespace

std::unique_ptr<PendingWiring> write_wiring(const WiringPlan& plan, const Deployment& deployment,
                                            const checkout::OpenOptions& open,
                                            checkout::Prompter& prompter) {
  return std::make_unique<WrittenWiring>(plan, deployment, open, prompter);
}

}  // namespace certledger::deploy
