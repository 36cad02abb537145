#include "deploy/enforce.hpp"

#include <algorithm>

#include "access/drift.hpp"
#include "access/sessions.hpp"

namespace certledger::deploy {
namespace {

class Enforcer {
 public:
  Enforcer(const FoundGateways& found, const ledger::Inventory& inventory, Reach reach,
           const live::Announce& announce)
      : found_(found), inventory_(inventory), reach_(reach), announce_(announce) {}

  Enforcement run() {
    result_.findings = found_.findings;
    for (const auto& live : found_.gateways) result_.gateways.push_back({live->name(), live->id()});
    if (reach_ != Reach::dry_run)
      on_each([&](live::LiveGateway& live, GatewayOutcome&) { live.start(inventory_, announce_); });
    on_each([&](live::LiveGateway& live, GatewayOutcome& outcome) { serve(live, outcome); });

    Strings strangers;
    for (const auto& outcome : result_.gateways) {
      append(result_.findings, outcome.findings);
      if (outcome.gateway && !outcome.is_evidence) strangers.push_back(outcome.name);
    }
    append(result_.findings,
           check_strangers(strangers, strangers.size() == found_.gateways.size()));
    if (has_errors(result_.findings))
      result_.status = std::max(result_.status, Status::check_failed);
    if (reach_ != Reach::dry_run) observe();
    return std::move(result_);
  }

 private:
  template <typename Step>
  void on_each(const Step& step) {
    for (std::size_t i = 0; i < found_.gateways.size(); ++i) {
      auto& outcome = result_.gateways[i];
      if (has_errors(outcome.findings)) continue;
      try {
        step(*found_.gateways[i], outcome);
      } catch (const Error& error) {
        append(outcome.findings, error.findings());
        result_.status = std::max(result_.status, error.status());
      }
    }
  }

  void observe() {
    std::set<Thumbprint> added;
    for (const auto& outcome : result_.gateways) {
      if (!outcome.is_evidence) continue;
      access::Observation seen{outcome.id, outcome.in_force, {}, outcome.update_failed()};
      for (const auto* record : outcome.added) seen.newly_listed.insert(record->thumbprint);
      added.insert(seen.newly_listed.begin(), seen.newly_listed.end());
      result_.observations.push_back(std::move(seen));
    }
    if (result_.observations.empty()) return;
    // The others' evidence alone would make a revocation look deployed. A mistyped id is left out,
    // since nothing could ever put its failure right.
    for (const auto& outcome : result_.gateways) {
      if (!outcome.gateway && found_.is_in_state(outcome.id))
        result_.observations.push_back({outcome.id, {}, added, true});
    }
  }

  void serve(live::LiveGateway& live, GatewayOutcome& outcome) {
    auto enforced = reach_ == Reach::dry_run ? live::Enforced{live.read()}
                                             : live.enforce(inventory_, announce_);
    outcome.gateway = enforced.gateway;
    outcome.written = enforced.written;
    outcome.findings = std::move(enforced.warnings);
    outcome.is_evidence = found_.serves(*outcome.gateway, inventory_);
    judge(outcome, enforced.added);
    if (reach_ != Reach::lists && outcome.is_evidence &&
        (reach_ == Reach::dry_run || outcome.gateway->health == gateway::Health::settled))
      end_sessions_on(live, outcome, enforced.added);
  }

  // What was read back is held to the same rules as in `check-gateway`.
  void judge(GatewayOutcome& outcome, std::set<Thumbprint>& added) const {
    terraform::Snapshot deployed;
    deployed.gateways[outcome.name] = {outcome.gateway, outcome.gateway};
    const access::Assessment assessment(deployed, &inventory_, found_.gate);
    const bool settled = outcome.gateway->health == gateway::Health::settled;
    for (const auto& each : assessment.certificates) {
      if (each.cause != access::Cause::revoked) continue;
      const auto now = each.at(assessment.gateways.front()).before;
      if (now == access::Acceptance::listed && settled) outcome.in_force.insert(each.thumbprint);
      if (now == access::Acceptance::accepted && reach_ == Reach::dry_run)
        added.insert(each.thumbprint);
      if (added.contains(each.thumbprint)) outcome.added.push_back(each.record);
    }
    if (reach_ == Reach::dry_run || has_errors(outcome.findings)) return;
    for (auto& finding : access::check_drift(assessment).findings) {
      if (std::ranges::count(outcome.findings, finding.message, &Finding::message) == 0)
        outcome.findings.push_back(std::move(finding));
    }
  }

  // Not to see the sessions is a warning. To see one that must end, and fail to, is an error.
  void end_sessions_on(live::LiveGateway& live, GatewayOutcome& outcome,
                       const std::set<Thumbprint>& added) const {
    const access::SessionRules rules(inventory_, found_.gate.now, outcome.id, added);
    const auto people = rules.people_to_disconnect();
    if (people.empty()) return;
    live::Sessions sessions;
    try {
      sessions = live.sessions();
    } catch (const Error& error) {
      auto findings = as_warnings(error.findings());
      findings.back().details.push_back("a session may still be open for " +
                                        join(abridged(people), ", "));
      append(outcome.findings, std::move(findings));
    }
    std::erase_if(sessions,
                  [&](const auto& each) { return !rules.must_end(each.name, each.since); });
    if (sessions.empty()) return;
    if (reach_ != Reach::dry_run) throw_if_errors(live.disconnect(sessions).failures);
    std::set<std::string> names;
    for (const auto& session : sessions) names.insert(session.name);
    outcome.disconnected = {names.begin(), names.end()};
  }

  const FoundGateways& found_;
  const ledger::Inventory& inventory_;
  Reach reach_;
  const live::Announce& announce_;
  Enforcement result_;
};

}  // namespace

Enforcement enforce(const FoundGateways& found, const ledger::Inventory& inventory, Reach reach,
                    const live::Announce& announce) {
  return Enforcer(found, inventory, reach, announce).run();
}

}  // namespace certledger::deploy
