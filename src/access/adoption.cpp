#include "access/adoption.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "access/freshness.hpp"
#include "access/renewals.hpp"
#include "ledger/lookup.hpp"

namespace certledger::access {
namespace {

Clients clients_in(const Snapshot& state, const Selection& selection) {
  return ClientCertificates(state, nullptr, selection).all();
}

// Staging's state looks like an old one of production's in which everyone has since been replaced.
// A version is this deployment's if it shares its lineage or a client with one that is, as the
// versions on both sides of a backend migration do.
Findings check_versions(const Snapshot& current, const std::set<Thumbprint>& current_clients,
                        const PastStates& past) {
  std::set<std::string> lineages{current.lineage};
  auto clients = current_clients;
  std::vector<const PastStates::Version*> unlinked;
  Strings newer;
  for (const auto& version : past.versions()) {
    if (version.lineage == current.lineage && version.serial > current.serial)
      newer.push_back(version.source);
    if (!version.clients.empty()) unlinked.push_back(&version);
  }
  const auto link = [&](const PastStates::Version* version) {
    const auto is_known = [&](const Thumbprint& thumbprint) {
      return clients.contains(thumbprint);
    };
    if ((version->lineage.empty() || !lineages.contains(version->lineage)) &&
        std::ranges::none_of(version->clients, is_known))
      return false;
    lineages.insert(version->lineage);
    clients.insert(version->clients.begin(), version->clients.end());
    return true;
  };
  // Files usually come in order of age or the reverse, and then two rounds link them all.
  while (std::erase_if(unlinked, link) > 0) std::ranges::reverse(unlinked);

  Strings foreign;
  for (const auto* version : unlinked) foreign.push_back(version->source);
  std::ranges::sort(foreign);
  Findings findings;
  if (!foreign.empty()) {
    findings.push_back(failure(
        "foreign-state",
        "these states share neither a lineage nor a certificate with the current one, so they may "
        "be another deployment's",
        "check the workspace, and leave them out; if they are this deployment's, pass "
        "--allow-foreign-state",
        abridged(foreign)));
  }
  if (!newer.empty()) {
    findings.push_back(failure(
        "stale-state", "these states are newer than the one that Terraform has here",
        "check the backend; if an older state was restored on purpose, pass --allow-foreign-state",
        abridged(newer)));
  }
  return findings;
}

bool could_connect(const crypto::Certificate& certificate, const Snapshot& current,
                   const gateway::Authorities& authorities, Time now) {
  const auto accepts = [&](const auto& each) {
    const auto& gateway = each.second.before;
    return !gateway || authorities.may_accept(*gateway, gateway::issuer_of(certificate));
  };
  return certificate.not_after >= now &&
         (current.gateways.empty() || std::ranges::any_of(current.gateways, accepts));
}

std::set<Thumbprint> thumbprints_in(const Snapshot& state, const Selection& selection) {
  std::set<Thumbprint> thumbprints;
  for (const auto* client : clients_in(state, selection))
    thumbprints.insert(client->certificate.thumbprint);
  return thumbprints;
}

void revoke_leftovers(const Inventory& inventory, const Snapshot& current,
                      const std::map<Thumbprint, ManagedCertificate>& once_held,
                      const GateOptions& options, Adoption& adoption) {
  const CurrentHolders present(clients_in(current, options.selection));
  std::set<Thumbprint> held;
  for (const auto& holding : current.holdings) held.insert(holding.certificate.thumbprint);
  const auto authorities = ClientCertificates(current, &inventory, {}).authorities();
  ChangeBuilder builder(inventory);
  auto& leftovers = adoption.leftovers;
  std::set<std::string> former_users;
  for (const auto& [thumbprint, holding] : once_held) {
    const auto* record = inventory.find(thumbprint);
    if (held.contains(thumbprint) ||
        (record != nullptr && record->is_active() && (record->external || record->runs_out)))
      continue;
    auto addition = ledger::addition_of(holding.certificate, holding.name());
    // The latest entry with an address says what the state is like now, and this one must not
    // change that.
    addition.cert.from = {.address = recorded_address(holding.address),
                          .gateway = inventory.state.gateway};
    // For one that a gateway lists, this supplies the expiry that lets it be pruned.
    builder.add(std::move(addition));
    const bool replaced = present.include_holder_of(holding);
    if (!builder.revoke(thumbprint, replaced ? Reason::superseded : Reason::cessation_of_operation))
      continue;
    const bool harmless = !could_connect(holding.certificate, current, authorities, options.now);
    if (!harmless && !replaced) former_users.insert(ledger::person_key(holding.name()));
    auto& group = replaced ? leftovers.replaced : leftovers.of_former_users;
    (harmless ? leftovers.harmless : group)
        .push_back(fmt::format("{}, once at {}, valid until {}", holding.label(), holding.address,
                               holding.certificate.not_after.date()));
  }
  leftovers.former_users = former_users.size();
  for (auto* group : {&leftovers.of_former_users, &leftovers.replaced, &leftovers.harmless})
    std::ranges::sort(*group);
  std::ranges::move(std::move(builder).finish(), std::back_inserter(adoption.statements));
}

}  // namespace

void PastStates::add(std::string source, const Snapshot& state, const Selection& selection) {
  auto& version = versions_.emplace_back(Version{std::move(source), state.lineage, state.serial});
  for (const auto* holding : clients_in(state, selection)) {
    version.clients.push_back(holding->certificate.thumbprint);
    const auto known = clients_.try_emplace(holding->certificate.thumbprint, *holding).first;
    // Whatever the order of the files, a certificate that moved gets the same address.
    known->second.address = std::max(known->second.address, holding->address);
  }
}

Adoption adopt(const ledger::Entries& valid, Snapshot current, const PastStates& past,
               const AdoptOptions& options) {
  const auto now = options.gate.now;
  const auto before = ledger::take_inventory(valid, now);
  current.fresh = is_fresh(current, before);
  Adoption adoption{propose({current, &before, options.gate}, Attendance::attended)};
  const auto current_clients = thumbprints_in(current, options.gate.selection);
  if (!options.allow_foreign_state)
    append(adoption.findings, check_versions(current, current_clients, past));
  revoke_leftovers(preview(valid, adoption, now), current, past.clients(), options.gate, adoption);
  // Years of leavers may well outnumber those who are left. But if nobody is, they may have moved
  // to another state.
  if (current_clients.empty() && !adoption.leftovers.of_former_users.empty()) {
    adoption.inferred.revocations = adoption.leftovers.of_former_users;
    adoption.inferred.kind = Inferred::Kind::holds_none;
  }
  return adoption;
}

Adoption revoke_unrecorded(const Inventory& inventory, const Snapshot& current,
                           const PastStates& past, const GateOptions& options) {
  Adoption adoption;
  const auto current_clients = thumbprints_in(current, options.selection);
  if (current_clients.empty() || !check_versions(current, current_clients, past).empty())
    return adoption;
  auto unrecorded = past.clients();
  std::erase_if(unrecorded, [&](const auto& each) {
    const auto* record = inventory.find(each.first);
    return record != nullptr && (!record->is_active() || !record->cert.from.empty());
  });
  revoke_leftovers(inventory, current, unrecorded, options, adoption);
  return adoption;
}

}  // namespace certledger::access
