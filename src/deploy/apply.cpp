#include "deploy/apply.hpp"

#include <algorithm>
#include <utility>

#include "deploy/ca_source.hpp"
#include "system/process.hpp"

namespace certledger::deploy {
namespace {

// A plan that waited for an answer longer than this is held against the gateways again.
constexpr std::int64_t fresh_plan_seconds = 60;

class Application {
 public:
  Application(const ApplyRequest& request, const Site& site, live::Terraform& terraform,
              RootModule& root, const ApplyObserver& observer)
      : request_(request), site_(site), terraform_(terraform), root_(root), observer_(observer) {}

  ApplyResult run() && {
    if (!request_.dry_run) result_.signed_entries = record_ca_directory(site_);
    review();
    if (has_errors(plan_.findings)) result_.outcome.verdict.status = Status::check_failed;
    if (request_.dry_run || has_errors(plan_.findings)) return std::move(result_);
    const bool needs_apply = plan_.read.snapshot.needs_apply;
    if (needs_apply || !plan_.proposal.statements.empty() || !plan_.stale_crls.empty())
      agree_and_sign();

    attempt([&] { write_the_list(); });
    // Shared before any gateway is written, it is seen by a colleague who writes after that.
    if (!result_.signed_entries.empty()) ledger_.share();
    const auto signed_before = result_.signed_entries.size();
    TerraformsPart part{true, plan_.newly_listed};
    if (needs_apply) run_terraform(part);
    attempt([&] { enforce(part); });
    if (failures_.status == Status::fine && result_.outcome.verdict.status == Status::fine)
      attempt([&] { offer_retirement(); });
    if (result_.signed_entries.size() > signed_before) attempt([&] { write_the_list(); });

    result_.outcome.verdict.add(failures_.findings, failures_.status);
    return std::move(result_);
  }

 private:
  // Once something has changed, a step that fails must not keep the later ones from running.
  template <typename Step>
  bool attempt(const Step& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      failures_.add(error.findings(), error.status());
      return false;
    }
  }

  bool is_admin_present() {
    if (request_.attendance == access::Attendance::unattended) return false;
    try {
      ledger_.require_signer(ledger::Role::admin, false);
      return true;
    } catch (const Error&) {
      return false;  // The finding about the limit says what an admin can do.
    }
  }

  [[nodiscard]] bool keeps_a_list() const {
    const auto& list = root_.list();
    return list.exists || site_.deployment.list.output ||
           (!request_.plan.no_gateway && (list.declared || plan_.takes_a_list));
  }

  void review() {
    if (keeps_a_list()) root_.write_list({}, {}, true);
    shown_ = ledger_.entries().size();
    auto request = request_.plan;
    request.is_for_apply = true;
    plan_ = plan(request, site_, terraform_, root_, request_.attendance,
                 [&] { return is_admin_present(); });

    observer_.review(plan_);
  }

  void sign(const Ledger::Edit& edit) {
    std::ranges::copy(ledger_.record(edit, Ledger::Asking::allowed),
                      std::back_inserter(result_.signed_entries));
  }

  // Signs what was agreed to, with the lock that was not held during the question.
  void sign_if_unchanged(const access::Change& change) {
    sign([&](const ledger::Inventory&) {
      if (ledger_.entries().size() != shown_) {
        throw refused("stale-plan",
                      "the ledger has changed since it was read, so nothing was signed",
                      "run the command again");
      }
      sys::stop_if_interrupted();
      return change;
    });
  }

  void agree_and_sign() {
    const auto& proposal = plan_.proposal;
    can_sign_ = proposal.issues || !proposal.statements.empty();
    if (can_sign_) ledger_.require_signer(proposal.role_needed(), false);
    const auto asked = ledger_.now();
    const bool only_records = proposal.count(ledger::Action::add) == proposal.statements.size();
    ledger_.agree(only_records ? "Apply?" : checkout::for_good_question);
    if (request_.plan.saved_plan || ledger_.now().seconds > asked.seconds + fresh_plan_seconds)
      require_no_overwrite();
    if (can_sign_ && proposal.statements.empty())
      ledger_.require_signer(ledger::Role::writer, true);
    access::Change agreed = proposal;
    agreed.inferred = {};  // The review has judged how many may go.
    sign_if_unchanged(agreed);
  }

  // Terraform cannot tell that a plan is stale when only a gateway has changed, as by `enforce`.
  void require_no_overwrite() {
    Strings addresses;
    for (const auto& [address, change] : plan_.read.snapshot.gateways) {
      if (change.written && change.before && change.after) addresses.push_back(address);
    }
    if (addresses.empty()) return;
    site_.announce("reading the gateway again, since it may have changed since the plan was made");
    throw_if_errors(access::check_undoes_nothing(plan_.read.snapshot, terraform_.refresh(addresses),
                                                 addresses, plan_.inventory, plan_.rules));
  }

  void write_the_list() {
    if (!keeps_a_list()) return;
    if (const auto list =
            root_.write_list(plan_.proposal.unsigned_revocations, request_.plan.unlisted, false)) {
      result_.list = list->path;
      failures_.add(list->warnings);
    }
  }

  void run_terraform(TerraformsPart& part) {
    if (!request_.plan.no_gateway) {
      attempt([&] { enforcer_.deliver_crls(plan_.read.snapshot); });
      attempt([&] { enforcer_.look_early(plan_.read.snapshot); });
    }
    site_.announce("applying with " + terraform_.program());
    part.succeeded = result_.applied = attempt([&] { terraform_.apply(plan_.read, part.failed); });
    attempt([&] { record_state(); });
  }

  void record_state() {
    // The gateways are looked at next, and that wants all that was pushed during the apply.
    enforcer_.has_fetched = true;
    auto fetching = site_.start([&] { ledger_.fetch(); });
    state_ = terraform_.pull_state();
    fetching.get();
    if (!state_ && !result_.applied) return;
    if (!state_) {
      throw cannot_check("the apply succeeded, but `state pull` shows no state to record",
                         "check the backend, and run `certledger apply` again");
    }
    state_->fresh = state_->applied = true;
    Strings gone;
    sign([&, &state = *state_](const ledger::Inventory& inventory) {
      auto rules = plan_.rules;
      rules.now = ledger_.now();
      rules.overlap_days = 0;  // Nobody has agreed to any more of that.
      const access::Assessment assessment(state, &inventory, rules);
      access::Applied applied{&plan_.inventory};
      for (const auto& each : assessment.certificates) {
        if (each.copy == nullptr || each.record != nullptr) continue;
        applied.issued.insert(each.thumbprint);
        result_.issued.emplace(each.address, each.name);
      }
      auto change = access::record_applied(assessment, applied);
      gone = change.departed;
      // A job without a key may deploy what others have signed.
      return can_sign_ || !applied.issued.empty() ? static_cast<access::Change>(change)
                                                  : access::Change();
    });
    if (gone.empty()) return;
    throw refused("unrevoked-removal",
                  "these certificates have left Terraform, which the plan did not show",
                  "run `certledger apply` again to revoke them", abridged(gone));
  }

  void enforce(const TerraformsPart& part) {
    if (request_.plan.no_gateway) {
      throw_if_errors(access::check_doubts(ledger_.inventory(), ledger_.now()));
      return;
    }
    if (part.succeeded) site_.gateways.forget_removed_by(plan_.read.snapshot);
    // Without a newer state, the plan still shows the gateways. It says nothing of what was
    // written.
    auto known = part;
    known.succeeded = part.succeeded && (state_ || !plan_.read.snapshot.needs_apply);
    result_.outcome = enforcer_.enforce({state_ ? state_ : plan_.read.snapshot}, known);
    std::ranges::copy(result_.outcome.evidence, std::back_inserter(result_.signed_entries));
  }

  // Only a finished apply shows that a root is really gone, so this is a question of its own.
  void offer_retirement() {
    const auto& planned = plan_.read.snapshot;
    const auto& proof = state_ ? *state_ : planned;
    if (!site_.deployment.list.other_roots.empty() || sys::HeldInterrupts::pending()) return;
    for (const auto& root :
         edit::retirable_roots(plan_.inventory, proof, edit::roots_given_up(planned))) {
      shown_ = ledger_.entries().size();
      const auto change = edit::retire(ledger_.inventory(), root, proof);
      if (!is_admin_present() || !agrees_to(root, change)) {
        result_.retirable.push_back(root.subject);
        continue;
      }
      sign_if_unchanged(change);
      result_.retired.push_back(root.subject);
    }
  }

  bool agrees_to(const crypto::Certificate& root, const edit::RetireChange& change) {
    observer_.offer(describe_retirement(root, change), change.findings);
    try {
      ledger_.agree(checkout::for_good_question);
      return true;
    } catch (const Error&) {
      return false;  // The apply has succeeded all the same.
    }
  }

  const ApplyRequest& request_;
  const Site& site_;
  Ledger& ledger_ = site_.ledger;
  live::Terraform& terraform_;
  RootModule& root_;
  const ApplyObserver& observer_;
  Enforcer enforcer_{site_};
  ApplyResult result_;
  JudgedPlan& plan_ = result_.plan;
  std::size_t shown_ = 0;  // How many entries the ledger had when a change was made from it.
  bool can_sign_ = false;
  std::optional<terraform::Snapshot> state_;  // After the apply.
  access::Verdict failures_;
};

}  // namespace

ApplyResult apply(const ApplyRequest& request, const Site& site, live::Terraform& terraform,
                  RootModule& root, const ApplyObserver& observer) {
  return Application(request, site, terraform, root, observer).run();
}

}  // namespace certledger::deploy
