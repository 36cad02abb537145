#include "access/assessment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gateway/capacity.hpp"
#include "ledger/lookup.hpp"

namespace certledger::access {
namespace {

Cause cause_in(const Record& record) {
  if (record.standing != Standing::pruned) return record.is_active() ? Cause::none : Cause::revoked;
  return record.retired ? Cause::retired : Cause::pruned;
}

}  // namespace

bool is_counted(std::string_view address) {
  return std::ranges::adjacent_find(address, [](char c, char next) {
           return c == '[' && is_digit(next);
         }) != address.end();
}

std::optional<Time> AssessedCertificate::expires() const {
  if (copy != nullptr) return copy->certificate.not_after;
  return record != nullptr && record->expiry.vouched ? record->expires : std::nullopt;
}

std::string AssessedCertificate::key() const {
  if (copy != nullptr) return copy->certificate.spki;
  return record != nullptr ? record->cert.spki : "";
}

std::string AssessedCertificate::label() const { return name + " (" + thumbprint.brief() + ")"; }
std::string AssessedCertificate::full_label() const { return name + " (" + thumbprint.hex() + ")"; }

std::string AssessedCertificate::describe_departure() const {
  if (address.empty()) return label() + ", which is not among the active files";
  if (!leaves()) return fmt::format("{}, gone from {}", label(), address);
  return fmt::format("{}, being {} at {}", label(),
                     renewal == Renewal::none ? "removed" : "replaced", address);
}

Assessment::Assessment(const Snapshot& input, const Inventory* ledger, GateOptions given)
    : inventory(ledger),
      options(std::move(given)),
      clients(input, ledger, options.selection, options.authorities),
      finds_absent(options.no_gateway || clients.is_issuing_state()) {
  take_certificates();
  take_gateways();
  find_renewals();
  grant_overlaps();
  gather_people();
}

AssessedCertificate& Assessment::take(const Thumbprint& thumbprint, const std::string& name) {
  auto& place = index_[thumbprint];
  if (place != nullptr) return *place;
  place = &certificates.emplace_back(AssessedCertificate{thumbprint, name});
  place->gateways.resize(input().gateways.size());
  if (const auto* record = clients.record_of(thumbprint)) {
    place->record = record;
    place->name = record->name;
    place->address = record->cert.from.address;
    place->cause = cause_in(*record);
  }
  return *place;
}

void Assessment::take_certificates() {
  for (const auto* client : clients.all()) {
    auto& each = take(client->certificate.thumbprint, client->name());
    each.copy = client;
    each.address = client->address;
    if (client->leaves() && !each.is_revoked()) each.cause = Cause::leaves;
  }
  for (const auto* issuance : clients.issuing())
    arrivals.push_back({issuance, issuance->common_name});
  if (inventory == nullptr) return;
  for (const auto* record : inventory->by_name()) take(record->thumbprint, record->name);
  for (const auto* record : clients.absent()) {
    if (finds_absent) index_.at(record->thumbprint)->cause = Cause::absent;
  }
  const Bans bans(*inventory, options.now);
  for (auto& each : certificates) {
    if (bans.empty() || each.is_revoked()) continue;
    auto cover = each.record != nullptr ? bans.cover_of(*each.record) : Cover();
    // The certificate itself may say more than its record does.
    if (each.copy != nullptr && (each.record == nullptr || (each.record->cert.spki.empty() &&
                                                            cover.coverage == Coverage::doubtful)))
      cover = bans.cover_of(clients.addition_of(*each.copy));
    if (cover.coverage != Coverage::covered) continue;
    each.cause = Cause::covered;
    each.covered_by = cover.by;
  }
}

void Assessment::reread_gateways() {
  gateways.clear();
  for (auto& each : certificates) each.gateways.assign(input().gateways.size(), {});
  take_gateways();
}

void Assessment::take_gateways() {
  gateway::Identities known;
  for (const auto& each : certificates) known.push_back(clients.identity_of(each.thumbprint));
  using Sides = AssessedCertificate::Sides;
  std::vector<std::tuple<std::size_t, const Gateway*, Acceptance Sides::*>> sides;
  for (const auto& [address, change] : input().gateways) {
    if (change.before) sides.emplace_back(gateways.size(), change.before.get(), &Sides::before);
    if (change.after) sides.emplace_back(gateways.size(), change.after.get(), &Sides::after);
    gateways.push_back({address, &change, selected_by(options.gateways, address), gateways.size()});
  }
  for (const auto& [index, gateway, side] : sides) {
    for (const auto& [thumbprint, name] : gateway->refusals(known))
      take(thumbprint, name).gateways[index].*side = Acceptance::listed;
    // Whoever lists one of two encodings means to revoke it, and no list may drop that entry.
    const auto listed = gateway->refusals({});
    for (const auto& identity : known) {
      if (identity.twins.empty()) continue;
      auto& each = *index_.at(identity.thumbprint);
      const auto is_listed = [&](const Thumbprint& one) { return listed.contains(one); };
      if (each.cause == Cause::none && side == &Sides::before &&
          (is_listed(each.thumbprint) || std::ranges::any_of(identity.twins, is_listed)))
        each.gateways[index].*side = Acceptance::listed;
    }
  }
  for (auto& each : certificates) {
    const auto issuer = clients.issuer_of(each.thumbprint);
    for (const auto& [index, gateway, side] : sides) {
      auto& acceptance = each.gateways[index].*side;
      // Roots that cannot be read get a finding of their own, and not one for each retired
      // certificate.
      const bool trusted =
          each.cause == Cause::retired
              ? !issuer.empty() && clients.authorities().may_reach(*gateway, issuer)
              : clients.authorities().may_accept(*gateway, issuer);
      if (trusted && acceptance != Acceptance::listed && each.cause != Cause::pruned)
        acceptance = Acceptance::accepted;
    }
    each.refused_already =
        std::ranges::count(each.gateways, Acceptance::listed, &Sides::before) > 0;
  }
}

// Any branch can edit the settings, so they let an old certificate work only if its key is in use
// anyway. What was granted is in the ledger, and holds for as long as there is a successor.
void Assessment::grant_overlaps() {
  std::map<std::string, std::size_t> current;  // How many certificates each name will have.
  for (const auto& arrival : arrivals) ++current[ledger::person_key(arrival.name)];
  for (const auto& each : certificates) {
    if (each.copy != nullptr && each.cause == Cause::none) ++current[ledger::person_key(each.name)];
  }
  for (auto& each : certificates) {
    const auto expires = each.expires();
    if (!each.departs() || !expires || each.refused_already) continue;
    const bool has_heir = each.planned_heir != nullptr ||
                          (each.held_heir != nullptr && each.held_heir->cause == Cause::none);
    auto days = options.overlap_days;
    if (each.record != nullptr && each.record->runs_out) {
      days = has_heir || current[ledger::person_key(each.name)] == 1 ? longest_overlap_days : 0;
    } else if (!has_heir) {
      days = 0;
    } else if (options.overlap_is_setting) {
      const auto key =
          each.planned_heir != nullptr ? each.planned_heir->spki : each.held_heir->key();
      if (key.empty() || key != each.key()) days = 0;
    }
    each.runs_out = days > 0 && *expires <= options.now.plus_days(days);
    if (each.runs_out) each.cause = Cause::none;
  }
}

void Assessment::gather_people() {
  const auto will_be_listed = [&](const AssessedCertificate& each) {
    return std::ranges::any_of(gateways, [&](const AssessedGateway& gateway) {
      return gateway.selected && each.at(gateway).after == Acceptance::listed;
    });
  };
  for (const auto& each : certificates) {
    if (!each.is_known()) continue;
    auto& person = people[ledger::person_key(each.name)];
    person.certificates.push_back(&each);

    person.keeps_one =
        person.keeps_one || (each.cause == Cause::none && !will_be_listed(each) && !each.runs_out);
    // A renewal that was signed by a run that then failed is still a renewal.
    const bool is_being_renewed = each.planned_heir != nullptr;
    if ((each.cause < Cause::covered && !each.refused_already) || is_being_renewed)
      person.had_none = false;
  }
  for (const auto& arrival : arrivals) {
    if (!arrival.name.empty()) people[ledger::person_key(arrival.name)].gets_one = true;
  }
}

}  // namespace certledger::access
