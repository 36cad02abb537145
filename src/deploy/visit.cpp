#include "deploy/visit.hpp"

#include <algorithm>
#include <utility>

namespace certledger::deploy {
namespace {

using access::Sighting;

// Returns whether it wrote.
bool write_list_to(live::LiveGateway& live, const Visit& visit, Sighting& seen) {
  try {
    auto enforced = live.enforce(visit.inventory, visit.site.announce);
    seen.gateway = enforced.gateway;
    seen.added.merge(enforced.added);
    seen.write_failed = has_errors(enforced.warnings);
    if (seen.write_failed) seen.status = Status::check_failed;
    for (auto& finding : enforced.warnings) {
      if (std::ranges::count(seen.findings, finding.message, &Finding::message) == 0)
        seen.findings.push_back(std::move(finding));
    }
    return enforced.written;
  } catch (const Error& error) {
    seen.take(error);
    seen.write_failed = true;
  }
  // The write may have got part of the way.
  try {
    seen.gateway = live.read();
  } catch (const Error&) {
    seen.gateway = nullptr;
  }
  return false;
}

void end_sessions_on(live::LiveGateway& live, const Visit& visit, Sighting& seen) {
  const auto ending = access::sessions_to_end(visit.roll, seen);
  if (ending.empty()) return;
  const auto [ended, failures] = live.disconnect(ending);
  std::set<std::string> ids;
  for (const auto& session : ended) ids.insert(session.id);
  if (seen.open) std::erase_if(*seen.open, [&](const auto& each) { return ids.contains(each.id); });
  seen.ended.insert(seen.ended.end(), ended.begin(), ended.end());
  if (has_errors(failures)) seen.take({Status::cannot_check, failures});
}

void see_sessions(live::LiveGateway& live, const Visit& visit, bool may_end, Sighting& seen) {
  seen.open.reset();
  if (!seen.left_to_do.empty()) {
    seen.why_no_sessions = "its server cannot be seen from here";
  } else if (!visit.site.deployment.looks_at_sessions) {
    seen.why_no_sessions = sessions_waived;
  } else if (visit.checks_readiness || visit.roll.needs_sessions()) {
    try {
      seen.open = live.sessions();
      if (may_end) end_sessions_on(live, visit, seen);
    } catch (const live::SessionsInPart& part) {
      seen.open = part.sessions;
      if (may_end) end_sessions_on(live, visit, seen);
      seen.open.reset();
      seen.take(part);
    } catch (const Error& error) {
      auto findings = error.findings();
      findings.back().hint += how_to_waive_sessions;
      seen.take({Status::cannot_check, std::move(findings)});
    }
  }
}

std::map<Thumbprint, bool> refusals_of(const access::Roll& roll, const gateway::Gateway* gateway) {
  const bool is_in_force = gateway != nullptr && gateway->health == gateway::Health::settled;
  const auto listed = is_in_force ? gateway->refusals(roll.identities()) : gateway::Refusals();
  std::map<Thumbprint, bool> all;
  for (const auto& each : roll.out())
    all[each.identity.thumbprint] = listed.contains(each.identity.thumbprint);
  return all;
}

}  // namespace

Sighting Visit::at(const FoundGateway& found, Sighting earlier) const {
  auto& live = *found.live;
  auto seen = std::move(earlier);
  seen.name = live.name();
  seen.id = live.id();
  seen.address = found.address;
  seen.left_to_do = live.left_to_do();
  try {
    seen.gateway = live.read();
    seen.had_failed = seen.had_failed || seen.gateway->health == gateway::Health::failed;
  } catch (const Error& error) {
    seen.gateway = nullptr;
    seen.write_failed = seen.write_failed || (reach == Reach::write && found.may_write);
    seen.take(error);
    return seen;
  }

  // In doubt a gateway gets the list, which locks nobody out. Its sessions may be other people's.
  const bool takes_certificates = seen.gateway->takes_certificates();
  const bool is_ours = takes_certificates && access::is_ours(*seen.gateway, inventory, authorities,
                                                             !found.address.empty());
  const bool may_write = found.may_write && takes_certificates &&
                         (is_ours || !access::is_anothers(*seen.gateway, inventory, authorities));
  const bool wrote = may_write && seen.gateway->delivery != gateway::Delivery::crl_variable &&
                     reach == Reach::write && write_list_to(live, *this, seen);
  seen.written = seen.written || wrote;
  // The sessions that an earlier visit saw stand, while the same are out and the same are refused.
  auto out = refusals_of(roll, seen.gateway.get());
  if (reach == Reach::read || (!wrote && seen.looked_for == out)) return seen;
  seen.looked_for = std::move(out);

  seen.at = site.ledger.now();
  if (!is_ours || !seen.gateway) {
    if (!is_ours) seen.why_no_sessions = "this ledger's clients are not seen to connect to it";
    return seen;
  }
  see_sessions(
      live, *this,
      may_write && reach != Reach::look && seen.gateway->health == gateway::Health::settled, seen);
  try {
    if (checks_readiness && seen.status == Status::fine)
      append(seen.findings, throw_if_errors(live.check_ready()));
  } catch (const Error& error) {
    seen.take(error);
  }
  return seen;
}

}  // namespace certledger::deploy
