#include "access/derivation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "access/cautions.hpp"
#include "access/freshness.hpp"
#include "access/mass_guard.hpp"
#include "ledger/lookup.hpp"

namespace certledger::access {
namespace {

class Recorder {
 public:
  Recorder(const Assessment& assessment, const Applied& applied, ChangeBuilder& builder,
           Derivation& result)
      : clients_(assessment.clients),
        inventory_(*assessment.inventory),
        applied_(applied),
        builder_(builder),
        result_(result) {
    if (applied.before != nullptr) earlier_bans_.emplace(*applied.before, assessment.options.now);
  }

  void run() {
    for (const auto* client : clients_.all()) record(*client);
    if (result_.recorded.empty()) follow_state();
  }

 private:
  [[nodiscard]] bool went_back() const {
    const auto& input = clients_.input();
    return !input.lineage.empty() && input.lineage == inventory_.state.lineage &&
           input.serial < inventory_.state.serial;
  }

  [[nodiscard]] ledger::Add last_seen_entry(const ManagedCertificate& client) const {
    const auto& input = clients_.input();
    auto seen = clients_.addition_of(client);
    if (earlier_bans_ && applied_.issued.contains(seen.sha1))
      seen.issued_after = earlier_bans_->cut_off_for(seen);
    if (client.address.empty()) return seen;
    seen.cert.from = {recorded_address(client.address), input.lineage, input.serial, went_back(),
                      gateway_mark_};
    return seen;
  }

  void record(const ManagedCertificate& client) {
    const auto seen = last_seen_entry(client);
    const auto novelty = builder_.add(seen);
    const auto* known = inventory_.find(seen.sha1);
    const auto& address = seen.cert.from.address;
    if (novelty != Novelty::nothing) {
      result_.recorded.push_back(
          fmt::format("{} at {}{}", client.label(), client.address,
                      novelty == Novelty::completion ? ", completing its record" : ""));
    } else if (known != nullptr && known->is_active() && !client.leaves() && !address.empty() &&
               address != known->cert.from.address) {
      builder_.restate(seen);
      result_.recorded.push_back(fmt::format("{} at {}, moved from {}", known->label(),
                                             client.address, known->cert.from.address));
    }
  }

  // What is new about the state itself. `apply` does not record a higher serial for its own sake:
  // every deployment would change the ledger, and an older state with the same certificates
  // revokes nobody.
  [[nodiscard]] std::string news_of_state() const {
    const auto& input = clients_.input();
    const auto& state = inventory_.state;
    if (!input.lineage.empty()) {
      if (input.lineage != state.lineage) return "the state's lineage, " + input.lineage;
      const bool dates_one = std::ranges::any_of(clients_.all(), [&](const auto* client) {
        const auto& known = inventory_.records.at(client->certificate.thumbprint);
        return known.is_active() && known.newer_than_state;
      });
      if (went_back() || dates_one || (input.serial > state.serial && !input.fresh))
        return fmt::format("the state's serial, {}", input.serial.value_or(0));
    }
    if (state.gateway == gateway_mark_) return "";
    return gateway_mark_.empty() ? "that the state no longer holds a gateway"
                                 : "which gateway the state holds";
  }

  // Any one entry with an address says which state the ledger serves.
  void follow_state() {
    auto clients = clients_.all();
    std::erase_if(clients, [](const auto* client) { return client->address.empty(); });
    if (clients.empty()) return;
    auto news = news_of_state();
    if (news.empty()) return;
    builder_.restate(last_seen_entry(*std::ranges::min(clients, {}, [&](const auto* client) {
      return client->leaves() || !inventory_.records.at(client->certificate.thumbprint).is_active();
    })));
    result_.recorded.push_back(std::move(news));
  }

  const ClientCertificates& clients_;
  const Inventory& inventory_;
  const Applied& applied_;
  std::optional<Bans> earlier_bans_;
  ChangeBuilder& builder_;
  Derivation& result_;
  std::string gateway_mark_ = clients_.gateway_mark();
};

void take_covered(const Assessment& assessment, ChangeBuilder& builder, Derivation& result) {
  for (const auto& each : assessment.certificates) {
    if (each.cause != Cause::covered) continue;
    if (each.record == nullptr) builder.add(ledger::addition_of(each.copy->certificate, each.name));
    builder.revoke(each.thumbprint, each.covered_by->reason, each.covered_by->note);
    result.covered.push_back(fmt::format("{}, which the revocation of {} ({}) covers", each.label(),
                                         each.covered_by->name, each.covered_by->sha1.brief()));
  }
}

void let_run_out(const AssessedCertificate& each, ChangeBuilder& builder, Derivation& result) {
  if (each.record != nullptr && each.record->runs_out) return;
  auto mark = each.copy != nullptr ? ledger::addition_of(each.copy->certificate, each.name)
                                   : restatement_of(*each.record);
  mark.runs_out = true;
  builder.restate(std::move(mark));
  result.running_out.push_back(fmt::format("{}, which works until {}", each.label(),
                                           each.expires().value_or(Time()).date()));
}

void readmit_barred(const Assessment& assessment, ChangeBuilder& builder, Derivation& result) {
  result.readmitted = assessment.options.readmitted;
  for (const auto& name : result.readmitted) {
    for (const auto& each : assessment.certificates) {
      if (each.cause != Cause::none || each.record == nullptr || !each.record->barred_by ||
          ledger::person_key(each.name) != ledger::person_key(name))
        continue;
      auto mark = restatement_of(*each.record);
      mark.readmitted = true;
      builder.restate(std::move(mark));
      result.recorded.push_back(each.label() + ", readmitted");
    }
  }
}

}  // namespace

Snapshot united(const std::vector<Snapshot>& inputs, const Inventory& inventory) {
  Snapshot all{.fresh = true};
  for (const auto& input : inputs) {
    all.holdings.insert(all.holdings.end(), input.holdings.begin(), input.holdings.end());
    all.issuing.insert(all.issuing.end(), input.issuing.begin(), input.issuing.end());
    all.unread.insert(input.unread.begin(), input.unread.end());
    all.respelt.insert(input.respelt.begin(), input.respelt.end());
    for (const auto& [address, gateway] : input.gateways)
      all.gateways.emplace(fmt::format("{} {}", all.gateways.size(), address), gateway);
    if (input.timestamp && (!all.timestamp || input.timestamp < all.timestamp))
      all.timestamp = input.timestamp;
    const bool was_ours = !all.lineage.empty() && all.lineage == inventory.state.lineage;
    if (!input.lineage.empty() &&
        (!was_ours || (input.lineage == all.lineage && input.serial < all.serial))) {
      all.lineage = input.lineage;
      all.serial = input.serial;
    }
    all.errored = all.errored || input.errored;
    all.fresh = all.fresh && input.fresh;
  }
  return all;
}

Finding unread_resources(const ledger::Records& records) {
  Strings lines;
  for (const auto* record : records)
    lines.push_back(record->label() + " at " + record->cert.from.address);
  return failure(
      "unread-resource",
      "these certificates' resources are in the input, but no certificate could be read from them",
      "pass the --attribute that recorded them; if they are really gone, use `certledger revoke`",
      abridged(lines));
}

Derivation revoke_covered(const Assessment& assessment) {
  Derivation result;
  ChangeBuilder builder(*assessment.inventory);
  take_covered(assessment, builder, result);
  result.statements = std::move(builder).finish();
  return result;
}

Derivation derive(const Assessment& assessment, const Applied& applied) {
  const auto& clients = assessment.clients;
  Derivation result;
  result.findings = check_state(assessment);
  if (assessment.input().errored)
    result.findings = {failure("errored", "the plan errored, so it does not say what leaves",
                               "fix the error and plan again")};
  if (has_errors(result.findings)) return result;
  result.inferred = weigh_departures(assessment);
  append(result.findings, check_absences(assessment));
  if (!clients.unread().empty()) result.findings.push_back(unread_resources(clients.unread()));
  append(result.findings, clients.check_match());
  append(result.findings, clients.findings(assessment.options.workflow));

  ChangeBuilder builder(*assessment.inventory);
  Recorder(assessment, applied, builder, result).run();
  readmit_barred(assessment, builder, result);
  take_covered(assessment, builder, result);
  for (const auto& each : assessment.certificates) {
    if (each.runs_out) let_run_out(each, builder, result);
    if (!each.departs()) continue;
    builder.revoke(each.thumbprint, each.renewal == Renewal::none ? Reason::cessation_of_operation
                                                                  : Reason::superseded);
    result.departed.push_back(each.describe_departure());
  }
  result.statements = std::move(builder).finish();
  append(result.findings, revoked_authorities(*assessment.inventory, result.statements));
  return result;
}

}  // namespace certledger::access
