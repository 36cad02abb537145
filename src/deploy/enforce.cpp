#include "deploy/enforce.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>

#include "access/bans.hpp"
#include "access/derivation.hpp"
#include "access/evidence.hpp"
#include "access/gate_gateway.hpp"
#include "deploy/ca_source.hpp"
#include "system/process.hpp"

namespace certledger::deploy {
namespace {

using access::Sighting;

// Each further round means that someone else wrote or revoked during the one before.
constexpr int most_rounds = 4;

bool has_failed_before(const ledger::Inventory& inventory, const std::string& gateway_id) {
  return std::ranges::any_of(inventory.with(ledger::Standing::revoked), [&](const auto* record) {
    return access::evidence_of(*record).at(gateway_id).failed;
  });
}

// Terraform reads a gateway back after it writes. For a login that cannot, that word does for the
// list, though not for the sessions, nor after an update that failed.
void take_terraforms_word(const FoundGateway& found, const Standing& standing, const Site& site,
                          const TerraformsPart& terraform, Sighting& seen) {
  if (seen.gateway || !found.in_state || !terraform.succeeded) return;
  const auto& inventory = standing.known.inventory;
  if (!terraform.written.contains(found.address) && has_failed_before(inventory, seen.id)) return;
  seen.gateway = found.in_state;
  seen.at = site.ledger.now();
  seen.write_failed = false;
  if (!site.deployment.looks_at_sessions) {
    seen.why_no_sessions = sessions_waived;
  } else if (standing.roll->needs_sessions()) {
    seen.findings.back().hint += how_to_waive_sessions;
    return;
  }
  seen.findings.clear();
  seen.status = Status::fine;
}

bool delivers(const terraform::Snapshot& plan, gateway::Delivery how) {
  return std::ranges::any_of(plan.gateways, [&](const auto& each) {
    return each.second.before && each.second.before->delivery == how;
  });
}

Sighting left_by(const TerraformsPart& terraform, const std::string& address) {
  Sighting seen;
  if (const auto found = terraform.written.find(address); found != terraform.written.end()) {
    seen.added = found->second;
    seen.written = terraform.succeeded;
  }
  seen.write_failed = std::ranges::count(terraform.failed, address) > 0;
  return seen;
}

}  // namespace

Standing::Standing(const Site& site, SeenState seen, bool needs_clients)
    : known(site.ledger.revocations()), state(std::move(seen)) {
  const auto& deployment = site.deployment;
  take_ca_directory(site, known);
  append(known.unseen, keep_if_ours(state, deployment, known.inventory, needs_clients));
  auto rules = deployment.rules_at(site.ledger.now());
  rules.authorities = authorities = site.gateways.authorities(snapshot());
  const auto& input = state.snapshot ? *state.snapshot : nothing;
  assessment = std::make_unique<access::Assessment>(input, &known.inventory, rules);

  // The state may hold certificates that a revocation covers, and that no entry names.
  if (const auto change = access::revoke_covered(*assessment); !change.statements.empty()) {
    known.inventory =
        access::with_covered(access::preview(known.valid, change, rules.now), rules.now);
    assessment = std::make_unique<access::Assessment>(input, &known.inventory, rules);
  }
  roll = std::make_unique<access::Roll>(*assessment);
}

access::Verdict Standing::verdict_on(access::Sightings sightings) const {
  auto verdict = access::judge(*assessment, *roll, std::move(sightings));
  verdict.add(known.findings);
  verdict.add(known.unseen, Status::cannot_check);
  if (const auto& unread = assessment->clients.unread(); !unread.empty())
    verdict.add({access::unread_resources(unread)}, Status::cannot_check);
  return verdict;
}

Outcome judge_file(const Site& site, terraform::Snapshot shown) {
  const bool is_state = !shown.is_plan && shown.managed_resources > 0;
  const bool is_terraforms = shown.is_plan || is_state;
  site.ledger.fetch();
  auto standing = std::make_shared<Standing>(site, SeenState{shown}, false);
  if (is_terraforms) site.gateways.crls.add_live(shown, standing->known.inventory);

  const access::Assessment selection(shown, &standing->known.inventory,
                                     standing->assessment->options);
  access::GateResult scope;
  auto findings = access::check_selection(selection, access::Side::before, scope);
  access::Sightings sightings;
  bool is_remembered = false;
  for (const auto& [address, change, selected, index] : selection.gateways) {
    if (!change->before || !selected) continue;
    if (change->vanished) {
      findings.push_back(failure(
          "gateway-removed", address + " or its client configuration was removed outside Terraform",
          "if that is not meant, `certledger apply` makes it again, with its list"));
      continue;
    }
    is_remembered =
        is_remembered || (is_state && change->before->delivery == gateway::Delivery::list_variable);
    sightings.push_back({.name = address,
                         .id = change->before->id,
                         .address = address,
                         .gateway = change->before,
                         .at = site.ledger.now(),
                         .why_no_sessions = "a file shows no sessions"});
  }
  if (sightings.empty() && findings.empty()) {
    findings.push_back(failure("no-gateway", "the input shows no deployed point-to-site gateway",
                               "give the output of `az network vnet-gateway show`, or a "
                               "refresh-only plan of the state that holds the gateway"));
  }
  auto verdict = standing->verdict_on(std::move(sightings));
  std::ranges::move(scope.left_out, std::back_inserter(verdict.scope.left_out));
  verdict.add(std::move(findings));
  if (is_remembered) {
    verdict.add({failure("not-live",
                         "a state says what Terraform last saw, and not what the gateway has now",
                         "leave out the file, so that the gateway itself is read")},
                Status::cannot_check);
  }
  return {std::move(standing), std::move(verdict)};
}

// Returns whether anything was written.
bool Enforcer::visit_all(const Standing& standing, const Choice& reach_for,
                         const TerraformsPart& terraform) {
  const auto& inventory = standing.known.inventory;
  const auto found = site_.gateways.find(standing.snapshot(), inventory);
  std::atomic wrote = false;
  const auto visit = [&](const FoundGateway& each, Sighting seen) {
    if (const auto early = early_.find(each.live->id());
        early != early_.end() && early->second.done.valid()) {
      early->second.done.get();
      if (early->second.seen && !seen.write_failed) seen = std::move(*early->second.seen);
    }
    const auto reach = reach_for(each, seen);
    if (!reach) return seen;
    const bool was_written = std::exchange(seen.written, false);
    seen =
        Visit{site_, inventory, *standing.roll, standing.authorities, *reach, checks_readiness}.at(
            each, std::move(seen));
    if (seen.written) wrote = true;
    seen.written = seen.written || was_written;
    take_terraforms_word(each, standing, site_, terraform, seen);
    return seen;
  };

  // An interrupt must reach the programs that the threads run, and leave nothing half written.
  const sys::HeldInterrupts held;
  std::vector<std::future<Sighting>> visits;
  for (const auto& each : found) {
    each.live->waiting = site_.announce;
    if (trace) each.live->trace = trace;
    const auto known = std::ranges::find(sightings_, each.live->name(), &Sighting::name);
    visits.push_back(std::async(
        found.size() == 1 ? std::launch::deferred : std::launch::async, visit, std::cref(each),
        known != sightings_.end() ? *known : left_by(terraform, each.address)));
  }
  sightings_.clear();
  for (auto& each : visits) sightings_.push_back(each.get());
  std::erase_if(sightings_, [](const Sighting& each) { return each.name.empty(); });
  return wrote;
}

Outcome Enforcer::conclude(std::shared_ptr<const Standing> standing, bool may_have_none) {
  const bool has_none = sightings_.empty();
  auto verdict = standing->verdict_on(std::exchange(sightings_, {}));
  if (has_none && !may_have_none) {
    verdict.add(
        {failure("no-gateway",
                 standing->snapshot() != nullptr
                     ? "neither the settings nor the state name a gateway that takes certificates"
                     : "the settings name no gateway, and no state shows one",
                 "name it with --gateway-id ID, --openvpn-server CONFIG or --crl FILE, or in the "
                 "settings")},
        Status::cannot_check);
  }
  return {std::move(standing), std::move(verdict)};
}

// A job without a key may deploy what others have signed, and that is no failure.
ledger::Entries Enforcer::record_evidence(const access::Verdict& verdict) {
  auto change = access::evidence_from(verdict);
  if (change.statements.empty()) return {};
  try {
    return site_.ledger.record([&](const ledger::Inventory&) { return change; },
                               Ledger::Asking::never);
  } catch (const Error& error) {
    site_.announce(std::string("what was seen is not recorded in the ledger: ") + error.what());
    return {};
  }
}

Outcome Enforcer::look(SeenState state) {
  if (!has_fetched) site_.ledger.fetch();
  auto standing = std::make_shared<const Standing>(site_, std::move(state), needs_clients);
  visit_all(*standing, [](const FoundGateway&, Sighting&) { return Reach::look; }, {});
  return conclude(std::move(standing), false);
}

void Enforcer::deliver_crls(const terraform::Snapshot& plan) {
  if (!delivers(plan, gateway::Delivery::certledger)) return;
  const auto reach_for = [&](const FoundGateway& each, Sighting&) {
    const bool is_terraforms = each.in_state || plan.crl.carriers.contains(each.address);
    return is_terraforms ? std::nullopt : std::optional(Reach::write);
  };
  visit_all(Standing(site_, {plan}, false), reach_for, {});
  // Whatever failed is tried again after the apply.
  for (auto& each : sightings_) {
    each.looked_for.reset();
    if (each.status == Status::fine) continue;
    each.findings.clear();
    each.status = Status::fine;
    each.write_failed = false;
  }
}

void Enforcer::look_early(const terraform::Snapshot& plan) {
  if (!delivers(plan, gateway::Delivery::list_variable)) return;
  const auto standing = std::make_shared<const Standing>(site_, SeenState{plan}, false);
  for (auto& found : site_.gateways.find(standing->snapshot(), standing->known.inventory)) {
    if (!found.in_state) continue;
    // Azure may turn Terraform's write away while it lists the sessions.
    const auto reach = plan.gateways.at(found.address).written ? Reach::read : Reach::look;
    const auto id = found.live->id();
    const auto [place, is_new] = early_.try_emplace(id, EarlyLook{standing, std::move(found)});
    if (!is_new) continue;
    place->second.done = site_.start([this, reach, &early = place->second] {
      const auto& then = *early.standing;
      auto seen = Visit{site_, then.known.inventory, *then.roll, then.authorities, reach}.at(
          early.found, {});
      if (seen.open && access::sessions_to_end(*then.roll, seen).empty())
        early.seen = std::move(seen);
    });
  }
}

Outcome Enforcer::enforce(const SeenState& state, const std::optional<TerraformsPart>& terraform) {
  const auto part = terraform.value_or(TerraformsPart());
  auto recorded = record_ca_directory(site_);
  // After a failed apply, someone should see why before that gateway is written to again.
  const auto reach_for = [&](const FoundGateway& each, Sighting& seen) -> std::optional<Reach> {
    if (terraform && !part.succeeded && each.in_state) return Reach::disconnect;
    return seen.write_failed ? std::nullopt : std::optional(Reach::write);
  };

  // Nothing stops two writers at a gateway, so each write is followed by another look.
  std::shared_ptr<const Standing> standing;
  bool wrote = true;
  for (int round = 0; wrote && round < most_rounds; ++round) {
    if (!std::exchange(has_fetched, false)) site_.ledger.fetch();
    standing = std::make_shared<const Standing>(site_, state, needs_clients);
    wrote = visit_all(*standing, reach_for, part);
  }
  auto outcome = conclude(std::move(standing), terraform.has_value());
  if (wrote) {
    outcome.verdict.add({failure("gateway-busy", "someone else keeps changing a gateway",
                                 "wait for their change to end, and run `certledger enforce`")},
                        Status::cannot_check);
  }
  outcome.verdict.add(mark_ca_directory(site_, outcome.standing->known.inventory));
  outcome.evidence = std::move(recorded);
  std::ranges::copy(record_evidence(outcome.verdict), std::back_inserter(outcome.evidence));
  return outcome;
}

}  // namespace certledger::deploy
