#include "access/access_change.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gateway/azure.hpp"

#include "ledger/lookup.hpp"

namespace certledger::access {
namespace {

bool will_be_refused(const Assessment& plan, const AssessedCertificate& each) {
  if (each.cause != Cause::none) return each.cause <= Cause::revoked;
  return std::ranges::any_of(plan.gateways, [&](const AssessedGateway& gateway) {
    return gateway.selected && each.at(gateway).after == Acceptance::listed;
  });
}

bool works_now(const Assessment& plan, const AssessedCertificate& each) {
  bool any_gateway = false;
  for (const auto& gateway : plan.gateways) {
    if (!gateway.selected || !gateway.change->before) continue;
    if (each.at(gateway).before == Acceptance::accepted) return true;
    any_gateway = true;
  }
  return !any_gateway && (each.copy != nullptr || (each.record != nullptr && !each.is_revoked()));
}

// The changes that affect everyone on a gateway.
Strings describe_trust(const AssessedGateway& gateway) {
  const auto& before = gateway.change->before;
  const auto& after = gateway.change->after;
  const auto& address = gateway.address;
  const bool served = before && before->takes_certificates();
  const bool serves = after && after->takes_certificates();
  if (served != serves)
    return {fmt::format("{} {} taking certificates", address, serves ? "starts" : "stops")};
  Strings lines;
  if (!serves) return lines;
  for (const auto& root : after->roots) {
    if (trusts(*before, root.spki)) continue;
    lines.push_back(
        fmt::format("{} trusts a new root, {}: whoever has its certificates gains access", address,
                    root.subject));
  }
  if (after->roots_pending > 0)
    lines.push_back(address + " gets a root that is not known until apply");
  for (const auto& root : before->roots) {
    if (!after->roots_known || trusts(*after, root.spki)) continue;
    lines.push_back(fmt::format("{} stops trusting the root {}: its certificates stop working",
                                address, root.subject));
  }
  return lines;
}

std::size_t entries_after(const Assessment& plan, const AssessedGateway& gateway) {
  std::size_t listed = 0;
  for (const auto& each : plan.certificates) {
    const auto planned = each.at(gateway).after;
    if (planned == Acceptance::listed ||
        (planned == Acceptance::accepted && will_be_refused(plan, each)))
      listed += gateway.change->after->entries_for(plan.clients.identity_of(each.thumbprint));
  }
  return listed;
}

}  // namespace

AccessChange access_change(const Assessment& plan) {
  AccessChange change;
  std::size_t refused = 0;
  for (const auto& each : plan.certificates) {
    if (each.runs_out && (each.leaves() || !each.record->runs_out))
      change.renewing.push_back({each.name, each.thumbprint, each.address, true, each.expires()});
    if (!will_be_refused(plan, each)) continue;
    refused += 1 + plan.clients.identity_of(each.thumbprint).twins.size();
    const bool renewed = each.renewal != Renewal::none;
    if (!works_now(plan, each) && !(renewed && (each.leaves() || each.departs()))) continue;
    const bool keeps_another =
        each.is_known() && plan.people.at(ledger::person_key(each.name)).keeps_one;
    (renewed ? change.renewing : change.losing)
        .push_back({each.name, each.thumbprint, each.address, keeps_another});
  }
  for (const auto& arrival : plan.arrivals) {
    if (arrival.renews) continue;
    const auto person = plan.people.find(ledger::person_key(arrival.name));
    const bool returns = person != plan.people.end() && person->second.had_none &&
                         !person->second.certificates.empty();
    change.joining.push_back({arrival.name, arrival.issuance->address, returns,
                              person != plan.people.end() && person->second.keeps_one});
  }
  for (const auto& gateway : plan.gateways) {
    if (!gateway.selected) continue;
    std::ranges::move(describe_trust(gateway), std::back_inserter(change.gateways));
    const auto& after = gateway.change->after;
    if (!after || !after->takes_certificates()) continue;
    change.lists.push_back(
        {gateway.address, entries_after(plan, gateway), after->capacity(plan.options.limit)});
  }
  if (std::ranges::none_of(plan.gateways, &AssessedGateway::selected) && plan.inventory != nullptr)
    change.lists.push_back({"", refused, plan.options.list_limit});
  return change;
}

}  // namespace certledger::access
