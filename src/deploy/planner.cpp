#include "deploy/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "edit/prune.hpp"
#include "edit/retire.hpp"
#include "terraform/other_roots.hpp"
#include "terraform/saved_plan.hpp"

#include "access/evidence.hpp"
#include "access/freshness.hpp"
#include "deploy/adopt.hpp"
#include "live/configuration.hpp"

namespace certledger::deploy {
namespace {

// A changed list can change what else is planned, but a sound configuration soon comes to rest.
constexpr int most_replans = 3;

std::set<Thumbprint> listed_by(const terraform::RevokedList& list) {
  std::set<Thumbprint> listed;
  for (const auto& each : list) listed.insert(each.thumbprint);
  return listed;
}

std::string planning_again(std::size_t listed) {
  return fmt::format("planning again, with {} on the list", counted(listed, "revoked certificate"));
}

bool takes_crl(const gateway::GatewayChange& change) {
  const auto& side = change.after ? change.after : change.before;
  return side && !side->lists_thumbprints();
}

// The module stores the ledger's part of the list, and can foresee only Terraform's own leavers.
// Any other revocation, as of an entry from the portal, would be a change in the next plan.
bool is_news_to_module(const access::Assessment& assessment, const std::set<Thumbprint>& offered,
                       const std::set<Thumbprint>& wanted) {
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

}  // namespace

std::string describe_retirement(const crypto::Certificate& root, const edit::RetireChange& change) {
  return fmt::format(
      "retire the root {}, which no gateway in this state trusts: that takes {} off the list, and "
      "revokes {}",
      root.subject, counted(change.unlisted.size(), "revoked certificate"),
      counted(change.revoked.size(), "active one"));
}

Planner::Planner(const PlanRequest& request, std::optional<Path> saved_plan,
                 const checkout::VerifiedLedger& ledger, live::Announce announce)
    : request_(request),
      saved_plan_(std::move(saved_plan)),
      ledger_(ledger),
      announce_(std::move(announce)),
      terraform_(request.terraform, {.saved_plan = saved_plan_.has_value(),
                                     .needs_refresh = !request.gate.no_gateway}),
      list_(discover_list(ledger, request.list, terraform_.arguments().variable_files)),
      warnings_(terraform_.arguments().warnings) {
  request_.gate.now = ledger.now;
  using Kind = access::Workflow::Kind;
  request_.gate.workflow = {saved_plan_ ? Kind::saved_plan : Kind::apply, list_.variable};
  list_.options.module.limit = request.gate.limit ? *request.gate.limit : live::default_limit();
  if (list_.options.shape == terraform::Shape::module) {
    request_.gate.workflow.depends_on = live::module_depends_on_line().value_or("");
    if (!request.gate.unlisted.empty() || !request.list.other_roots.empty()) permit_.emplace();
  }
  if (request.gate.no_gateway) return;
  crls_.emplace(request.crl, request.gate.gateway_ids, ledger.now, request.list.other_roots)
      .watch(terraform_);
}

void Planner::read(const std::string& plan_bytes) {
  plan_.read = terraform_.read_plan(request_.gate.selection, list_.variable);
  request_.gate.workflow.declared = plan_.read.list.has_value();
  auto made_from = terraform::state_of_saved_plan(plan_bytes);
  if (saved_plan_ || !made_from) {
    const auto state =
        terraform_.pull_state(request_.gate.selection).value_or(terraform::Snapshot());
    const terraform::StateVersion current{state.lineage, state.serial.value_or(0)};
    if (made_from && (made_from->serial != current.serial ||
                      (!made_from->lineage.empty() && made_from->lineage != current.lineage))) {
      throw refused("stale-plan",
                    "the plan is stale: the state has changed since it was made, or is another one",
                    "check the workspace, and plan again with `certledger plan --out FILE`");
    }
    if (!made_from && saved_plan_) {
      warnings_.push_back(warning(
          "unchecked-plan",
          "the plan is encrypted or remote, so only the apply can tell whether it is stale, and "
          "its revocations are signed before that",
          "if the state may have changed since, run `certledger apply` without the plan"));
      return;
    }
    made_from = current;
  }
  auto& snapshot = plan_.read.snapshot;
  snapshot.lineage = made_from->lineage;
  if (!snapshot.lineage.empty()) snapshot.serial = made_from->serial;
  snapshot.fresh = request_.restored || access::is_fresh(snapshot, ledger_.inventory());
}

terraform::RevokedList Planner::list_of(const ledger::Inventory& inventory) const {
  auto list = terraform::revoked_list(inventory);
  terraform::leave_out_issued_by(list, inventory, list_.options.other_roots);
  return list;
}

std::optional<std::string> Planner::variable_for(const ledger::Inventory& inventory,
                                                 const terraform::RevokedList& list) const {
  if (request_.gate.no_gateway && !list_.declared) return std::nullopt;
  // Terraform warns of a value that nothing takes. Terragrunt has its root module elsewhere.
  if (list_.unused && !plan_.read.list && !terraform_.is_terragrunt()) return std::nullopt;
  auto options = list_.options;
  options.hcl = false;
  // The gate checks the limit, and knows how to make room.
  options.module.limit = 0;
  options.module.allow_mass_revoke = request_.allow_mass_revoke;
  options.module.records_new = true;
  if (permit_) permit_->grant(options.module, request_.gate.unlisted);
  return list_text(ledger_, inventory, list, options);
}

void Planner::plan_with(const ledger::Inventory& inventory, std::optional<std::string> variable) {
  if (crls_) crls_->offer(terraform_, inventory);
  offered_ = std::move(variable);
  listed_ = listed_by(list_of(inventory));
  plan_.text = terraform_.plan(offered_);
}

// What is judged and applied is a private copy, which nothing can change in between.
void Planner::load(const Path& saved_plan) {
  const auto bytes = sys::read_file(saved_plan, limits::terraform_bytes);
  plan_.text = terraform_.load_plan(bytes);
  read(bytes);
}

// Returns the list that the gateways should have.
terraform::RevokedList Planner::propose(const access::Assessment& assessment,
                                        access::Attendance attendance) {
  auto& proposal = plan_.proposal;
  proposal = access::propose(assessment, attendance);
  proposal.statements.insert(proposal.statements.end(), extra_.statements.begin(),
                             extra_.statements.end());
  proposal.departed.insert(proposal.departed.end(), from_backup_.begin(), from_backup_.end());
  plan_.findings = access::guard(proposal, request_.allow_mass_revoke);
  plan_.inventory = access::preview(ledger_.judgement().valid, proposal, ledger_.now);
  const auto& waiting = proposal.unsigned_revocations.statements;
  if (waiting.empty()) return list_of(plan_.inventory);
  access::Change all{proposal.statements};
  all.statements.insert(all.statements.end(), waiting.begin(), waiting.end());
  return list_of(access::preview(ledger_.judgement().valid, all, ledger_.now));
}

// Without a gateway, nothing in the plan shows what has become of the list. The module would list
// a certificate that it does not know to be running out.
bool Planner::may_list_too_many(const std::set<Thumbprint>& wanted) const {
  return plan_.read.snapshot.gateways.empty() &&
         (!std::ranges::includes(wanted, listed_) || !plan_.proposal.running_out.empty());
}

void Planner::settle(access::Attendance attendance) {
  for (int replans = 0;; ++replans) {
    over_limit_ = false;
    const auto extended =
        extra_.statements.empty()
            ? std::nullopt
            : std::optional(access::preview(ledger_.judgement().valid, extra_, ledger_.now));
    const auto* inventory = extended ? &*extended : &ledger_.inventory();
    auto& snapshot = plan_.read.snapshot;
    if (crls_) crls_->add_planned(snapshot, *inventory);
    std::optional<access::Assessment> assessment(std::in_place, snapshot, inventory, request_.gate);
    const auto list = propose(*assessment, attendance);
    if (has_errors(plan_.findings)) return;
    const auto wanted = listed_by(list);
    auto variable = variable_for(plan_.inventory, list);
    const bool list_is_outdated =
        plan_.read.list && variable != offered_ &&
        (access::lists_differ(*assessment, wanted) || may_list_too_many(wanted) ||
         (list_.options.shape == terraform::Shape::module &&
          is_news_to_module(*assessment, listed_, wanted)));
    if (saved_plan_ || (!list_is_outdated && !(crls_ && crls_->is_outdated(plan_.inventory)))) {
      // What a CRL is to hold follows from the proposal, with no second plan.
      if (crls_ && std::ranges::any_of(snapshot.gateways,
                                       [](const auto& each) { return takes_crl(each.second); })) {
        crls_->add_planned(snapshot, plan_.inventory);
        assessment.emplace(snapshot, inventory, request_.gate);
        plan_.stale_crls = crls_->check_current(&snapshot, plan_.inventory);
      }
      judge(*assessment, wanted);
      return;
    }
    if (replans == most_replans) {
      throw refused("unsettled-plan", "each new plan takes out other certificates than the last",
                    "make sure that no certificate depends on the revocation list");
    }
    announce_(planning_again(wanted.size()));
    plan_with(plan_.inventory, std::move(variable));
    read(terraform_.plan_bytes());
  }
}

void Planner::judge(const access::Assessment& assessment, const std::set<Thumbprint>& wanted) {
  plan_.access = access::access_change(assessment);
  auto& verdict = plan_.verdict = access::check_plan(assessment, &plan_.proposal);
  over_limit_ = has_errors(verdict.room);
  for (auto& finding : verdict.room) {
    if (request_.nightly) finding.severity = Severity::error;
  }
  auto& findings = plan_.findings;
  append(findings, std::exchange(verdict.findings, {}));
  append(findings, std::exchange(verdict.room, {}));
  if (list_.options.shape == terraform::Shape::module) {
    append(findings, access::check_module_sees_all(assessment, wanted));
    append(findings, access::check_module_accepts(assessment.input(), plan_.inventory));
  }
  plan_.takes_a_list = !std::ranges::all_of(
      assessment.input().gateways, [](const auto& each) { return takes_crl(each.second); });
  if (plan_.read.list || !plan_.takes_a_list || request_.gate.no_gateway || has_errors(findings))
    return;
  findings.push_back(warning(
      "not-wired",
      fmt::format("the configuration has no variable {}, so the list does not reach the gateway",
                  list_.variable),
      hint_for(access::Remedy::list_revoked, request_.gate.workflow)));
}

void Planner::make_room(const access::Change& change, const Strings& described,
                        access::Attendance attendance) {
  if (change.statements.empty() || !over_limit_) return;
  extra_.statements.insert(extra_.statements.end(), change.statements.begin(),
                           change.statements.end());
  plan_.shortening.insert(plan_.shortening.end(), described.begin(), described.end());
  append(warnings_, change.findings);
  settle(attendance);
}

void Planner::prune_or_retire(access::Attendance attendance) {
  const auto prune = edit::prune(ledger_.inventory(), {}, {}, ledger_.now);
  Strings pruned;
  for (const auto& each : prune.pruned) pruned.push_back("prune " + each.describe());
  make_room(prune, pruned, attendance);
  // A root that is left out on purpose serves a gateway elsewhere.
  if (!list_.options.other_roots.empty()) return;
  for (const auto& root : edit::retirable_roots(plan_.inventory, plan_.read.snapshot)) {
    const auto retire = edit::retire(plan_.inventory, root, plan_.read.snapshot);
    make_room(retire, {describe_retirement(root, retire)}, attendance);
  }
}

ledger::Inventory Planner::expected_ledger(const std::set<std::string>& replaced) const {
  access::Change expected;
  for (const auto* record : ledger_.inventory().with(ledger::Standing::active)) {
    const auto& address = record->cert.from.address;
    if (!record->runs_out &&
        (replaced.contains(address) || terraform_.arguments().replaces(address)))
      expected.statements.emplace_back(
          ledger::Revoke{record->name, record->thumbprint, ledger::Reason::superseded});
  }
  return access::with_covered(access::preview(ledger_.judgement().valid, expected, ledger_.now),
                              ledger_.now);
}

// A certificate that is replaced must be listed. Guessing that from -replace spares a plan, and
// from the plan's text the reading of one. If a guess is wrong, `settle` plans again.
void Planner::make_first_plan() {
  announce_("planning with " + terraform_.program());
  auto known = expected_ledger({});
  plan_with(known, variable_for(known, list_of(known)));
  if (list_.declared && !request_.gate.no_gateway && request_.gate.overlap_days == 0) {
    known = expected_ledger(terraform::replaced_addresses(plan_.text));
    if (const auto list = list_of(known); list.size() > listed_.size()) {
      announce_(planning_again(list.size()));
      plan_with(known, variable_for(known, list));
    }
  }
  read(terraform_.plan_bytes());
}

JudgedPlan Planner::run(access::Attendance attendance, const std::function<bool()>& may_shorten) {
  if (saved_plan_) {
    load(*saved_plan_);
  } else {
    make_first_plan();
  }
  auto found = read_local_backup(ledger_, plan_.read.snapshot, request_.gate);
  extra_.statements = std::move(found.statements);
  for (auto* group :
       {&found.leftovers.of_former_users, &found.leftovers.replaced, &found.leftovers.harmless})
    std::ranges::move(*group, std::back_inserter(from_backup_));
  settle(attendance);
  if (!saved_plan_ && over_limit_ && may_shorten && may_shorten()) prune_or_retire(attendance);
  auto open_questions = access::check_doubts(plan_.inventory, ledger_.now);
  if (request_.nightly) {
    append(plan_.findings, check_nothing_to_do(plan_));
    append(plan_.findings, plan_.stale_crls);
    append(plan_.findings, access::check_no_failures(ledger_.inventory()));
  }
  append(plan_.findings, request_.nightly ? open_questions : as_warnings(open_questions));
  append(plan_.findings, warnings_);
  return std::move(plan_);
}

}  // namespace certledger::deploy
