#include "access/proposal.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "access/freshness.hpp"
#include "base/unicode.hpp"
#include "terraform/tfvars.hpp"

namespace certledger::access {
namespace {

void take_from_gateway(const AssessedCertificate& each, const std::string& address,
                       Attendance attendance, Proposal& proposal) {
  // Whoever can edit the gateway is not thereby a signer, and the team means this one to work.
  const bool waits = attendance == Attendance::unattended && each.record != nullptr;
  auto& statements = waits ? proposal.unsigned_revocations.statements : proposal.statements;
  auto name = each.name;
  if (!each.is_known()) {
    name = terraform::name_without_suffix(escape_unplain(name, "\\"), each.thumbprint);
    if (trim(name).empty()) name = each.thumbprint.brief();
    statements.emplace_back(ledger::Add{name, each.thumbprint});
  }
  statements.emplace_back(ledger::Revoke{name, each.thumbprint, Reason::unspecified,
                                         "found on " + recorded_address(address)});
  if (!waits)
    proposal.from_gateway.push_back(
        fmt::format("{} ({}), already revoked on {}", name, each.thumbprint.brief(), address));
}

}  // namespace

Proposal propose(const Assessment& assessment, Attendance attendance) {
  Proposal proposal;
  static_cast<Derivation&>(proposal) =
      assessment.finds_absent ? derive(assessment) : revoke_covered(assessment);
  if (attendance == Attendance::unattended) append(proposal.findings, check_dated(assessment));
  proposal.issues = !assessment.arrivals.empty();
  for (const auto& each : assessment.certificates) {
    proposal.issues =
        proposal.issues || (each.copy != nullptr && each.copy->fate == Fate::uncertain);
    const auto listing =
        std::ranges::find_if(assessment.gateways, [&](const AssessedGateway& gateway) {
          return gateway.selected && each.at(gateway).before == Acceptance::listed;
        });
    if (each.cause == Cause::none && !assessment.options.unlisted.contains(each.thumbprint) &&
        listing != assessment.gateways.end())
      take_from_gateway(each, listing->address, attendance, proposal);
  }
  return proposal;
}

bool lists_differ(const Assessment& assessment, const std::set<Thumbprint>& wanted) {
  return std::ranges::any_of(assessment.gateways, [&](const AssessedGateway& gateway) {
    const auto& after = gateway.change->after;
    if (!gateway.selected || !after || !after->takes_certificates() ||
        after->delivery != gateway::Delivery::list_variable)
      return false;
    return after->unknown_list != gateway::UnknownListReason::none ||
           std::ranges::any_of(assessment.certificates, [&](const AssessedCertificate& each) {
             return (each.at(gateway).after == Acceptance::listed) !=
                    wanted.contains(each.thumbprint);
           });
  });
}

Findings check_module_sees_all(const Assessment& assessment, const std::set<Thumbprint>& wanted) {
  const auto newly_listed = [](const AssessedCertificate::Sides& sides) {
    return sides.before != Acceptance::listed && sides.after == Acceptance::listed;
  };
  Strings kept;
  for (const auto& each : assessment.certificates) {
    if ((each.runs_out || (each.copy != nullptr && !each.leaves())) &&
        !wanted.contains(each.thumbprint) && std::ranges::any_of(each.gateways, newly_listed))
      kept.push_back(each.label() + " at " + each.address);
  }
  if (kept.empty()) return {};
  return {
      failure("listed-by-mistake",
              "the plan would lock out certificates that Terraform keeps and nobody has revoked",
              "pass them in the module's `certificates`; to revoke one, use `certledger revoke`",
              abridged(kept))};
}

Findings check_module_accepts(const terraform::Snapshot& plan, const Inventory& inventory) {
  Strings lacking;
  for (const auto& thumbprint : plan.module_needs_revoked) {
    const auto* record = inventory.find_listed(thumbprint);
    if (record == nullptr || record->is_active())
      lacking.push_back(thumbprint.hex() + (record == nullptr ? "" : " of " + record->name));
  }
  if (lacking.empty()) return {};
  return {failure(
      "old-checkout",
      "an earlier apply had a ledger that revokes these certificates, and this one does not",
      "run `git pull`, once whoever made that apply has pushed. If their commit is lost, "
      "run `certledger revoke THUMBPRINT`",
      abridged(lacking))};
}

Findings check_not_older(const Assessment& plan, const Strings& branches_ahead) {
  Strings newer;
  for (const auto& each : plan.certificates) {
    if (each.cause == Cause::leaves && each.record == nullptr)
      newer.push_back(each.describe_departure());
  }
  if (newer.empty() || branches_ahead.empty()) return {};
  return {failure(
      "behind",
      "this checkout is behind " + branches_ahead.front() +
          ", and would revoke for good what a colleague may have issued since",
      "run `git pull`, or `git merge " + shell_word(branches_ahead.front()) + "`, and plan again",
      abridged(newer))};
}

std::map<std::string, std::set<Thumbprint>> newly_listed(const Assessment& plan) {
  std::map<std::string, std::set<Thumbprint>> all;
  for (const auto& gateway : plan.gateways) {
    const auto& after = gateway.change->after;
    if (!after || after->delivery == gateway::Delivery::certledger) continue;
    if (gateway.change->written) all[gateway.address];
    for (const auto& each : plan.certificates) {
      const auto& sides = each.at(gateway);
      if (sides.after == Acceptance::listed && sides.before != Acceptance::listed)
        all[gateway.address].insert(each.thumbprint);
    }
  }
  return all;
}

Findings check_undoes_nothing(const Snapshot& plan, Snapshot refreshed, const Strings& addresses,
                              const Inventory& inventory, const GateOptions& options) {
  refreshed.holdings = plan.holdings;
  for (const auto& address : addresses) {
    const auto live = refreshed.gateways.find(address);
    if (live == refreshed.gateways.end() || !live->second.before) {
      return {failure(
          "stale-plan",
          address +
              " cannot be read again, so the plan might undo a revocation that was made there",
          "run `certledger apply` without the plan")};
    }
    live->second.after = plan.gateways.at(address).after;
  }
  const Assessment assessment(refreshed, &inventory, options);
  Strings undone;
  for (const auto& each : assessment.certificates) {
    for (const auto& gateway : assessment.gateways) {
      const auto [before, after] = each.at(gateway);
      if (before == Acceptance::listed && after == Acceptance::accepted &&
          !options.unlisted.contains(each.thumbprint))
        undone.push_back(each.label() + " on " + gateway.address);
    }
  }
  if (undone.empty()) return {};
  return {failure(
      "stale-plan",
      "these were revoked on the gateway after the plan was made, and it would let them in again",
      "run `git pull`, and `certledger apply` without the plan", abridged(undone))};
}

Derivation record_applied(const Assessment& state, const Applied& applied) {
  if (!state.clients.is_issuing_state()) return {};
  auto change = derive(state, applied);
  std::erase_if(change.statements, [](const ledger::Statement& statement) {
    return action_of(statement) != ledger::Action::add;
  });
  change.inferred = {};
  return change;
}

}  // namespace certledger::access
