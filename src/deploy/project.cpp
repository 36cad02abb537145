#include "deploy/project.hpp"

#include <utility>

#include "deploy/ca_adoption.hpp"
#include "deploy/ca_source.hpp"
#include "deploy/old_states.hpp"
#include "live/configuration.hpp"
#include "live/crl_places.hpp"
#include "live/state_history.hpp"
#include "wiring/list_form.hpp"

namespace certledger::deploy {
namespace {

class ProjectHere final : public Project {
 public:
  ProjectHere(const AdoptRequest& request, const Deployment& deployment, checkout::OpenOptions open,
              checkout::CommitOptions signing, checkout::InputReader& inputs)
      : request_(request),
        deployment_(deployment),
        open_(std::move(open)),
        signing_(std::move(signing)),
        inputs_(inputs) {
    signing_.allow_mass_revoke = request.allow_mass_revoke;
  }

  Time now() override { return rules_.now; }

  access::PastStates past_states(Findings& warnings) override {
    auto past = read_past_states(request_.old_states, rules_.selection, inputs_);
    if (!request_.state_history) return past;
    auto unread =
        live::read_state_history(settings_.workspace, rules_.selection, past, prompter_.progress());
    if (request_.check && !unread.empty()) {
      unread.front().severity = Severity::error;
      throw Error(Status::cannot_check, unread);
    }
    append(warnings, std::move(unread));
    return past;
  }

  std::optional<terraform::Snapshot> current_state() override {
    auto pulled = pull();
    if (pulled) state_ = *pulled;
    if (!crl_.ca_directory && !request_.check) {
      crl_.ca_directory = find_ca_directory(state_, crl_);
      if (crl_.ca_directory) crls_.keys().take_directory(*crl_.ca_directory);
    }
    return pulled;
  }

  OpenedLedger open_ledger(Findings& warnings) override {
    if (const auto found = checkout::find_ledger(open_);
        request_.check || (found && sys::exists(*found))) {
      auto& ledger = ledger_.emplace(checkout::VerifiedLedger::open(open_, prompter_));
      append(warnings, ledger.findings());
      append(warnings, ledger.check_not_behind(false));
      return {path_ = ledger.named, ledger.judgement().valid};
    }
    if (!open_.no_history) checkout::require_repository(sys::current_directory());
    if (open_.pinned_id) throw checkout::no_ledger("here with the id that is pinned");
    const auto rehearsed = init(true);
    append(warnings, rehearsed.warnings);
    return {path_ = rehearsed.path, {}, rehearsed};
  }

  bool takes_the_list() override {
    const auto configuration = live::read_configuration();
    return wiring::declared_shape(configuration, terraform::module_variable) ||
           wiring::declared_shape(configuration, terraform::default_variable);
  }

  void note_comments(access::Change& change) override {
    deploy::note_comments(change, state_, validator_);
  }

  FromCa read_ca(const ledger::Inventory& so_far) override {
    auto* directory = crls_.keys().directory();
    if (directory == nullptr) return {};
    return {directory->name(), change_from(*directory, so_far, now())};
  }

  std::optional<CrlAdoption> read_crls(const ledger::Inventory& so_far) override {
    if (!takes_crls(state_, crl_)) return std::nullopt;
    const bool asks = signing_.consent != checkout::Consent::given && !request_.dry_run;
    auto found = adopt_crls(state_, so_far, crl_, crls_, asks ? &prompter_ : nullptr);
    chosen_ = found.settings;
    return found;
  }

  WiringPlan plan_wiring(const ledger::Inventory& after, const WantsOverlap& ask) override {
    return deploy::plan_wiring({state_, rules_, after, settings_, path_, validator_,
                                request_.module_text, settings_to_keep(crl_, chosen_, settings_),
                                ask});
  }

  void agree() override {
    checkout::obtain_consent(std::exchange(signing_.consent, checkout::Consent::given), prompter_);
  }

  std::unique_ptr<PendingWiring> write(const WiringPlan& plan) override {
    return write_wiring(plan, deployment_, open_, prompter_);
  }

  edit::NewLedger start_ledger() override { return init(false); }

  ledger::Entries sign(const access::Change& change) override {
    auto ledger = ledger_ ? std::move(*ledger_) : checkout::VerifiedLedger::open(open_, prompter_);
    ledger_.reset();
    return checkout::commit(ledger, change, signing_, prompter_);
  }

 private:
  std::optional<terraform::Snapshot> pull() {
    if (!live::has_terraform(".") && (lacks_terraform(deployment_) || find_ca_directory({}, crl_)))
      return std::nullopt;
    const sys::HeldInterrupts held;
    live::TerraformProgram terraform(deployment_.terraform, {.needs_refresh = false},
                                     &crls_.keys());
    validator_ = validator_for(terraform);
    auto state = terraform.pull_state();
    if (state &&
        (!state->holdings.empty() || !state->gateways.empty() || !state->crl.endpoints.empty()))
      return state;
    if (crl_.ca_directory || !crl_.servers.empty() || !crl_.ca_files.empty() ||
        find_ca_directory({}, crl_))
      return state;
    throw bad_input(state ? "the state here has no client certificate and no point-to-site gateway"
                          : "Terraform has no state here",
                    "check the directory and the workspace, or name easy-rsa's with "
                    "--ca-directory; a new deployment starts with `certledger init` and "
                    "`certledger apply`");
  }

  edit::NewLedger init(bool dry_run) {
    auto start = request_.init;
    start.key = signing_.key;
    start.dry_run = dry_run;
    return edit::init(start, open_, prompter_);
  }

  const AdoptRequest& request_;
  const Deployment& deployment_;
  checkout::OpenOptions open_;
  checkout::CommitOptions signing_;
  checkout::InputReader& inputs_;
  checkout::Prompter& prompter_ = inputs_.prompter;
  access::GateOptions rules_ = deployment_.rules_at(sys::now());
  live::CrlOptions crl_ = deployment_.crl;  // With the CA's directory, once that is found.
  live::CrlPlaces crls_{crl_, deployment_.set_gateway_ids};
  checkout::Settings settings_ = open_.settings ? *open_.settings : checkout::load_settings();
  Validator validator_;
  terraform::Snapshot state_;
  std::optional<checkout::VerifiedLedger> ledger_;
  Path path_;                       // The ledger's.
  checkout::SettingValues chosen_;  // For the CRL.
};

}  // namespace

std::unique_ptr<Project> project_here(const AdoptRequest& request, const Deployment& deployment,
                                      checkout::OpenOptions open, checkout::CommitOptions signing,
                                      checkout::InputReader& inputs) {
  return std::make_unique<ProjectHere>(request, deployment, std::move(open), std::move(signing),
                                       inputs);
}

}  // namespace certledger::deploy
