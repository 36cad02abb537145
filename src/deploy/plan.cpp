#include "deploy/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "access/bans.hpp"
#include "access/evidence.hpp"
#include "access/freshness.hpp"
#include "access/wiring_proof.hpp"
#include "deploy/wiring_trial.hpp"
#include "edit/prune.hpp"
#include "terraform/other_roots.hpp"
#include "terraform/output.hpp"

namespace certledger::deploy {
namespace {

using Listed = std::set<Thumbprint>;

// A changed list can change what else is planned, but a sound configuration soon comes to rest.
constexpr int most_replans = 3;

Listed listed_by(const terraform::RevokedList& list) {
  Listed listed;
  for (const auto& each : list) listed.insert(each.thumbprint);
  return listed;
}

bool gets_the_list(const gateway::GatewayChange& change) {
  const auto& side = change.after ? change.after : change.before;
  return !side || side->delivery == gateway::Delivery::list_variable;
}

// The module stores the ledger's part of the list, and can foresee only Terraform's own leavers.
// Any other revocation, as of an entry from the portal, would be a change in the next plan.
bool module_lacks_any(const access::Assessment& assessment, const Listed& offered,
                      const Listed& wanted) {
  return std::ranges::any_of(assessment.certificates, [&](const auto& each) {
    const bool foreseen = each.record != nullptr && assessment.clients.watches(*each.record) &&
                          (each.copy == nullptr || each.leaves());
    return !foreseen && wanted.contains(each.thumbprint) && !offered.contains(each.thumbprint);
  });
}

Findings check_nothing_to_do(const JudgedPlan& plan) {
  Strings details;
  if (plan.read.snapshot.needs_apply) details.emplace_back("Terraform has changes");
  for (const auto* statements :
       {&plan.proposal.statements, &plan.proposal.unsigned_revocations.statements}) {
    for (const auto& statement : *statements)
      details.push_back("to sign: " + ledger::describe_action(statement));
  }
  if (details.empty()) return {};
  return {failure("not-applied", "the ledger, the configuration and what is deployed do not agree",
                  "run `certledger apply` on a terminal", abridged(details))};
}

class Planner {
 public:
  Planner(const PlanRequest& request, const Site& site, live::Terraform& terraform,
          RootModule& root, access::Attendance attendance)
      : request_(request),
        site_(site),
        terraform_(terraform),
        root_(root),
        list_(root.list()),
        attendance_(attendance),

        entries_(site.ledger.entries()),
        rules_(plan_.rules = site.deployment.rules_at(site.ledger.now())) {
    using Kind = access::Workflow::Kind;
    rules_.workflow = {request.saved_plan ? Kind::saved_plan : Kind::apply, list_.variable, false,
                       list_.depends_on};
    rules_.no_gateway = request.no_gateway;
    rules_.allow_teardown = request.allow_teardown;
    rules_.readmitted = request.readmitted;
    rules_.unlisted = request.unlisted;
    rules_.list_limit = list_.options.module.limit;
    known_ = preview({});
  }

  JudgedPlan run(const std::function<bool()>& may_shorten) && {
    if (request_.saved_plan) {
      run_terraform([&] { return terraform_.load_plan(*request_.saved_plan); });
    } else {
      make_first_plan();
    }
    read();
    take_backup();
    settle();
    if (!request_.saved_plan && over_limit_ && may_shorten && may_shorten()) prune_or_retire();

    auto doubts = access::check_doubts(plan_.inventory, rules_.now);
    if (request_.nightly) {
      append(plan_.findings, check_nothing_to_do(plan_));
      append(plan_.findings, access::check_no_failures(known_));
    }
    append(plan_.findings, request_.nightly ? doubts : as_warnings(doubts));
    append(plan_.findings, plan_.read.warnings);
    append(plan_.findings, extra_.findings);
    append(plan_.findings, of_checkout_);
    return std::move(plan_);
  }

 private:
  [[nodiscard]] ledger::Inventory preview(const access::Change& change) const {
    return access::preview(entries_, change, rules_.now);
  }

  [[nodiscard]] terraform::RevokedList list_of(const ledger::Inventory& inventory) const {
    auto list = terraform::revoked_list(inventory);
    terraform::leave_out_issued_by(list, inventory, list_.options.other_roots);
    return list;
  }

  // Null under --no-gateway, which leaves every gateway to another run.
  [[nodiscard]] live::CrlVariable* crl_variable() const {
    return request_.no_gateway ? nullptr : site_.gateways.crls.variable();
  }

  // Terraform warns of a value that nothing takes. The gate checks the limit, so the module has
  // none.
  std::optional<std::string> variable_for(const ledger::Inventory& inventory,
                                          const terraform::RevokedList& list) {
    if (!plan_.read.list && (request_.no_gateway ? !list_.declared : list_.unused))
      return std::nullopt;
    return root_.list_variable(inventory, list,
                               {.allow_mass_revoke = request_.allow_mass_revoke,
                                .records_new = true,
                                .unlist = request_.unlisted});
  }

  // A branch under review is often behind, or cannot fetch. It is an apply that must not be.
  void catch_up() {
    auto& ledger = site_.ledger;
    auto unfetched = ledger.fetch();
    if (!unfetched.empty() && (request_.is_for_apply || request_.nightly))
      throw Error(Status::cannot_check, std::move(unfetched));
    of_checkout_ = as_warnings(unfetched);
    if (request_.is_for_apply || !request_.allow_behind)
      append(of_checkout_, throw_if_errors(ledger.check_current(request_.is_for_apply &&
                                                                !request_.allow_behind)));
    elsewhere_ = ledger.revocations();
  }

  // The first plan needs nothing from the remote, so the fetch runs beside it. If both fail, being
  // behind may be why Terraform did, and that is what is said.
  void run_terraform(const std::function<std::string()>& make_plan) {
    auto catching_up = site_.start([&] {
      if (!std::exchange(has_caught_up_, true)) catch_up();
    });
    try {
      plan_.text = make_plan();
    } catch (const Error&) {
      catching_up.get();
      throw;
    }
    catching_up.get();
  }

  void plan_with(const ledger::Inventory& inventory, const terraform::RevokedList& list) {
    site_.announce(plan_.text.empty() && !offered_
                       ? "planning with " + terraform_.program()
                       : fmt::format("planning again, with {} on the list",
                                     counted(list.size(), "revoked certificate")));
    live::OwnVariables variables{offered_ = variable_for(inventory, list)};
    if (auto* crl = crl_variable()) crl->offer(terraform_, inventory, variables);
    listed_ = listed_by(list_of(inventory));
    run_terraform([&] { return terraform_.plan(variables); });
  }

  [[nodiscard]] ledger::Inventory expected_ledger(const std::set<std::string>& replaced) const {
    access::Change expected;
    for (const auto* record : known_.with(ledger::Standing::active)) {
      const auto& address = record->cert.from.address;
      if (!record->runs_out &&
          (replaced.contains(address) || terraform_.is_told_to_replace(address)))
        expected.statements.emplace_back(
            ledger::Revoke{record->name, record->thumbprint, ledger::Reason::superseded});
    }
    return access::with_covered(preview(expected), rules_.now);
  }

  // A certificate that is replaced must be listed. Guessing that from -replace spares a plan, and
  // from the plan's text the reading of one. If a guess is wrong, `settle` plans again.
  void make_first_plan() {
    auto expected = expected_ledger({});
    plan_with(expected, list_of(expected));
    if (!list_.declared || request_.no_gateway || rules_.overlap_days != 0) return;
    expected = expected_ledger(terraform::replaced_addresses(plan_.text));
    if (const auto list = list_of(expected); list.size() > listed_.size())
      plan_with(expected, list);
  }

  void read() {
    plan_.read = terraform_.read_plan(list_.variable);
    plan_.text = terraform::without_own_lines(plan_.text, plan_.read.quiet_module);
    rules_.workflow.declared = plan_.read.list.has_value();
    auto& snapshot = plan_.read.snapshot;
    snapshot.fresh = (request_.restored || access::is_fresh(snapshot, known_)) &&
                     (!request_.saved_plan || !snapshot.lineage.empty());
  }

  // A plain apply may have issued and destroyed a certificate before the ledger saw it.
  void take_backup() {
    auto found =
        access::revoke_unrecorded(known_, plan_.read.snapshot, root_.local_backup(), rules_);
    for (auto* group :
         {&found.leftovers.of_former_users, &found.leftovers.replaced, &found.leftovers.harmless})
      std::ranges::move(*group, std::back_inserter(from_backup_));
    add_extra(found);
  }

  void add_extra(const access::Change& change) {
    if (change.statements.empty()) return;
    std::ranges::copy(change.statements, std::back_inserter(extra_.statements));
    append(extra_.findings, change.findings);
    known_ = preview(extra_);
  }

  // Returns the list that the gateways should have.
  terraform::RevokedList propose(const access::Assessment& assessment) {
    auto& proposal = plan_.proposal = access::propose(assessment, attendance_);
    std::ranges::copy(extra_.statements, std::back_inserter(proposal.statements));
    std::ranges::copy(from_backup_, std::back_inserter(proposal.departed));
    plan_.findings = access::guard(proposal, request_.allow_mass_revoke);
    append(plan_.findings, access::check_not_older(assessment, elsewhere_.branches_ahead));
    plan_.inventory = preview(proposal);
    std::ranges::copy(elsewhere_.elsewhere.statements,
                      std::back_inserter(proposal.unsigned_revocations.statements));
    if (proposal.unsigned_revocations.statements.empty()) return list_of(plan_.inventory);
    access::Change all{proposal.statements};
    std::ranges::copy(proposal.unsigned_revocations.statements, std::back_inserter(all.statements));
    return list_of(preview(all));
  }

  [[nodiscard]] bool is_outdated(const access::Assessment& assessment,
                                 const terraform::RevokedList& list) {
    if (const auto* crl = crl_variable(); crl != nullptr && crl->is_outdated(plan_.inventory))
      return true;
    if (!plan_.read.list || variable_for(plan_.inventory, list) == offered_) return false;
    const auto wanted = listed_by(list);
    // Without a gateway, nothing in the plan shows what has become of the list. The module would
    // list a certificate that it does not know to be running out.
    const bool may_list_too_many =
        plan_.read.snapshot.gateways.empty() &&
        (!std::ranges::includes(wanted, listed_) || !plan_.proposal.running_out.empty());
    return may_list_too_many || access::lists_differ(assessment, wanted) ||
           (is_module() && module_lacks_any(assessment, listed_, wanted));
  }

  [[nodiscard]] bool is_module() const { return list_.options.shape == terraform::Shape::module; }

  // Each plan is assessed once. If its list lacks what that finds, there is another plan.
  void settle() {
    auto& crls = site_.gateways.crls;
    for (int replans = 0;; ++replans) {
      over_limit_ = false;
      auto& snapshot = plan_.read.snapshot;
      if (!request_.no_gateway) crls.add_planned(snapshot, known_);
      access::Assessment assessment(snapshot, &known_, rules_);
      const auto list = propose(assessment);
      if (has_errors(plan_.findings)) return;

      if (request_.saved_plan || !is_outdated(assessment, list)) {
        if (!request_.no_gateway) follow_crls(assessment);
        judge(assessment, listed_by(list));
        return;
      }
      if (replans == most_replans) {
        throw refused("unsettled-plan", "each new plan takes out other certificates than the last",
                      "make sure that no certificate depends on the revocation list");
      }
      plan_with(plan_.inventory, list);
      read();
    }
  }

  // What a CRL is to hold follows from the proposal, with no second plan.
  void follow_crls(access::Assessment& assessment) {
    auto& snapshot = plan_.read.snapshot;
    plan_.stale_crls.clear();
    if (std::ranges::all_of(snapshot.gateways,
                            [](const auto& each) { return gets_the_list(each.second); }))
      return;
    site_.gateways.crls.add_planned(snapshot, plan_.inventory);
    assessment.reread_gateways();
    for (const auto& [address, store] : site_.gateways.crls.stores(&snapshot, plan_.inventory)) {
      if (!request_.nightly && !snapshot.gateways.contains(address) && store->place.server_roots)
        continue;  // It is down.
      const auto review = store->review();
      const auto faults = review.faults(address);
      if (has_errors(faults) || !review.due.empty()) plan_.stale_crls.push_back(address);
      if (!request_.nightly) continue;
      if (has_errors(faults)) append(plan_.findings, faults);
      append(plan_.findings, store->check_ready());
    }
  }

  // The wiring may be by hand, or adopt may not have been able to ask Terraform.
  [[nodiscard]] bool needs_trial(const access::Assessment& assessment) const {
    const auto& seen = assessment.input().revocations;
    return seen && seen->is_new && !request_.saved_plan && !request_.no_gateway &&
           access::leaves_a_list_unproven(assessment);
  }

  void judge(const access::Assessment& assessment, const Listed& wanted) {
    plan_.access = access::access_change(assessment);
    plan_.newly_listed = access::newly_listed(assessment);
    auto& scope = plan_.scope = access::check_plan(assessment, &plan_.proposal);
    over_limit_ = has_errors(scope.room);
    for (auto& finding : scope.room) {
      if (request_.nightly) finding.severity = Severity::error;
    }
    auto& findings = plan_.findings;
    append(findings, std::exchange(scope.findings, {}));
    append(findings, std::exchange(scope.room, {}));
    append(findings, check_reachable(site_.deployment, assessment));
    if (is_module()) {
      append(findings, access::check_module_sees_all(assessment, wanted));
      append(findings, access::check_module_accepts(assessment.input(), plan_.inventory));
      append(findings, access::check_module_is_given_all(assessment));
      if (!has_errors(findings) && needs_trial(assessment))
        append(findings, try_wiring(terraform_, root_, plan_.inventory, rules_));
    }
    plan_.takes_a_list = std::ranges::any_of(
        assessment.input().gateways, [](const auto& each) { return gets_the_list(each.second); });
    if (plan_.read.list || !plan_.takes_a_list || request_.no_gateway || has_errors(findings))
      return;
    findings.push_back(warning(
        "not-wired",
        fmt::format("the configuration has no variable {}, so the list does not reach the gateway",
                    list_.variable),
        hint_for(access::Remedy::list_revoked, rules_.workflow)));
  }

  void make_room(const access::Change& change, const Strings& described) {
    if (change.statements.empty() || !over_limit_) return;
    add_extra(change);
    std::ranges::copy(described, std::back_inserter(plan_.shortening));
    settle();
  }

  void prune_or_retire() {
    const auto prune = edit::prune(site_.ledger.inventory(), {}, {}, rules_.now);
    Strings pruned;
    for (const auto& each : prune.pruned) pruned.push_back("prune " + each.describe());
    make_room(prune, pruned);
    // A root that is left out on purpose serves a gateway elsewhere.
    if (!list_.options.other_roots.empty()) return;
    for (const auto& root : edit::retirable_roots(plan_.inventory, plan_.read.snapshot)) {
      const auto retire = edit::retire(plan_.inventory, root, plan_.read.snapshot);
      make_room(retire, {describe_retirement(root, retire)});
    }
  }

  const PlanRequest& request_;
  const Site& site_;
  live::Terraform& terraform_;
  RootModule& root_;
  const DiscoveredList& list_;
  access::Attendance attendance_;
  bool has_caught_up_ = false;
  Revocations elsewhere_;
  Findings of_checkout_;
  ledger::Entries entries_;
  JudgedPlan plan_;
  access::GateOptions& rules_;
  access::Change extra_;     // What the backup shows, and what makes room.
  ledger::Inventory known_;  // The ledger with that.
  Strings from_backup_;
  std::optional<std::string> offered_;  // The variable that the current plan was given.
  Listed listed_;                       // And what it revokes.
  bool over_limit_ = false;
};

}  // namespace

JudgedPlan plan(const PlanRequest& request, const Site& site, live::Terraform& terraform,
                RootModule& root, access::Attendance attendance,
                const std::function<bool()>& may_shorten) {
  return Planner(request, site, terraform, root, attendance).run(may_shorten);
}

std::string describe_retirement(const crypto::Certificate& root, const edit::RetireChange& change) {
  return fmt::format(
      "retire the root {}, which no gateway in this state trusts: that takes {} off the list, and "
      "revokes {}",
      root.subject, counted(change.unlisted.size(), "revoked certificate"),
      counted(change.revoked.size(), "active one"));
}

}  // namespace certledger::deploy
