#include "deploy/adopt.hpp"

#include <algorithm>
#include <utility>

#include "access/admission.hpp"
#include "gateway/capacity.hpp"

namespace certledger::deploy {
namespace {

bool is_from_state(const ledger::EntryPtr& entry) {
  const auto* add = entry->as<ledger::Add>();
  return add != nullptr && !add->cert.from.address.empty();
}

class Adopter {
 public:
  Adopter(const AdoptRequest& request, const Deployment& deployment, Project& project,
          const AdoptObserver& observer)
      : request_(request), deployment_(deployment), project_(project), observer_(observer) {}

  AdoptResult run() && {
    read_states();
    if (request_.check) return std::move(result_);
    read_other_records();
    if (request_.write) plan_wiring();
    observer_.preview(result_);
    if (request_.dry_run) return std::move(result_);
    write_and_sign();
    // What is signed must not look undone, whatever becomes of the rest.
    try {
      if (!request_.write) offer_wiring();
    } catch (const Error& error) {
      result_.later_warnings = as_warnings(error.findings());
    }
    result_.wired = result_.wired || result_.outcome.is_written;
    return std::move(result_);
  }

 private:
  [[nodiscard]] ledger::Inventory so_far() const {
    return access::preview(valid_, adoption_, rules_.now);
  }

  void add(const access::Change& more) {
    std::ranges::copy(more.statements, std::back_inserter(adoption_.statements));
  }

  void guard(const access::Change& change) {
    append(result_.warnings,
           throw_if_errors(access::guard(change, request_.allow_mass_revoke || request_.check)));
  }

  void read_states() {
    const auto past = project_.past_states(result_.warnings);
    // The current state is read last, so that no version of the history is newer.
    const auto state = project_.current_state();
    auto ledger = project_.open_ledger(result_.warnings);
    valid_ = std::move(ledger.valid);
    result_.ledger = ledger.path;
    result_.started = ledger.to_start;
    result_.old_states = past.versions().size();
    result_.wired = project_.takes_the_list();
    if (!state) return;
    result_.has_gateways = std::ranges::any_of(state->gateways, [&](const auto& each) {
      return selected_by(rules_.gateways, each.first);
    });
    adoption_ = access::adopt(valid_, *state, past, {rules_, request_.allow_foreign_state});
    guard(adoption_);
    result_.is_first_look =
        !adoption_.recorded.empty() && std::ranges::none_of(valid_, is_from_state);
  }

  void read_other_records() {
    project_.note_comments(adoption_);
    result_.from_ca = project_.read_ca(so_far());
    guard(result_.from_ca.change);
    add(result_.from_ca.change);
    const auto& crls = result_.crls = project_.read_crls(so_far());
    if (crls) {
      add(crls->revocations);
      append(result_.warnings, crls->revocations.findings);
    }
    after_ = so_far();
    result_.undecided = access::check_admitted(valid_, ledger::take_inventory(valid_, rules_.now),
                                               adoption_, rules_.now);
    if (crls && !result_.has_gateways) return;
    append(result_.warnings,
           as_warnings(gateway::check_room("the list", after_.to_list().size(),
                                           list_limit(deployment_), after_, rules_.now)));
  }

  void plan_wiring() { result_.wiring = project_.plan_wiring(after_, observer_.wants_overlap); }

  // The files come first, since they can be taken back and a signature cannot.
  void write_and_sign() {
    if (result_.started || !result_.wiring.changes.empty()) project_.agree();
    const auto written = project_.write(result_.wiring);
    if (result_.started) result_.started = project_.start_ledger();
    result_.signed_entries = project_.sign(adoption_);
    result_.outcome = written->finish();
  }

  void offer_wiring() {
    plan_wiring();
    if (!result_.wiring.changes.empty() && observer_.wants_wiring(result_.wiring))
      result_.outcome = project_.write(result_.wiring)->finish();
  }

  const AdoptRequest& request_;
  const Deployment& deployment_;
  Project& project_;
  const AdoptObserver& observer_;
  access::GateOptions rules_ = deployment_.rules_at(project_.now());
  AdoptResult result_;
  access::Adoption& adoption_ = result_.adoption;
  ledger::Entries valid_;
  ledger::Inventory after_;  // The ledger with all that is to be signed.
};

}  // namespace

AdoptResult adopt(const AdoptRequest& request, const Deployment& deployment, Project& project,
                  const AdoptObserver& observer) {
  return Adopter(request, deployment, project, observer).run();
}

}  // namespace certledger::deploy
