#include "access/wiring_proof.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "terraform/module_input.hpp"
#include "terraform/resources.hpp"

namespace certledger::access {
namespace {

bool should_take_list(const AssessedGateway& gateway) {
  const auto& after = gateway.change->after;
  return gateway.selected && !gateway.change->forgotten && after && after->takes_certificates() &&
         after->delivery == gateway::Delivery::list_variable;
}

bool is_newly_listed(const AssessedCertificate& each, const AssessedGateway& gateway) {
  return each.at(gateway).before != Acceptance::listed &&
         each.at(gateway).after == Acceptance::listed;
}

// The keys of the module's input whose certificates are not known until apply.
class PendingKeys {
 public:
  explicit PendingKeys(const terraform::ModuleView& view) {
    for (const auto& [key, thumbprint] : view.certificates) {
      if (!thumbprint) keys_.insert(key);
    }
  }

  // By any of the spellings that the module documents.
  bool take(const std::string& address) {
    const auto key = terraform::instance_key(address);
    return keys_.erase(terraform::instance_path(address)) > 0 || keys_.erase(key) > 0 ||
           keys_.erase(key.substr(key.find('.') + 1)) > 0;
  }
  [[nodiscard]] std::size_t size() const { return keys_.size(); }

 private:
  std::set<std::string> keys_;
};

void judge_gateway(const Assessment& trial, const AssessedGateway& gateway, Findings& findings) {
  const auto& after = *gateway.change->after;
  const auto& address = gateway.address;
  if (after.unknown_list != gateway::UnknownListReason::none) {
    findings.push_back(unproven_wiring(fmt::format(
        "the plan does not show the list of {} before its other changes are applied", address)));
    return;
  }
  const auto listed = after.refusals({});
  if (!listed.contains(probe_thumbprint())) {
    findings.push_back(failure(
        "list-not-taken", address + " does not take its list from the ledger",
        "take its list out of ignore_changes and of any override file, and run `certledger adopt "
        "--write`"));
    return;
  }
  auto malformed = after.check_list(address, {}, trial.options.now);
  if (malformed.empty() && listed.size() < after.size()) {
    findings.push_back(failure("listed-twice", address + " would list a thumbprint twice",
                               "remove the entries that it keeps beside the ledger's list"));
  }
  append(findings, std::move(malformed));
  Strings dropped;
  Strings locked_out;
  for (const auto& each : trial.certificates) {
    const auto& sides = each.at(gateway);
    if (sides.before == Acceptance::listed && sides.after == Acceptance::accepted &&
        each.cause <= Cause::revoked && !trial.options.unlisted.contains(each.thumbprint))
      dropped.push_back(each.full_label());
    if (each.is_known() && each.cause == Cause::none && !each.refused_already && !each.runs_out &&
        is_newly_listed(each, gateway))
      locked_out.push_back(each.label() + (each.address.empty() ? "" : " at " + each.address));
  }
  if (!dropped.empty()) {
    findings.push_back(failure(
        "list-shrinks", address + " refuses these certificates now, and would accept them",
        "run `terraform apply -refresh-only`, so that the state has all that the gateway lists, "
        "and then `certledger adopt --write`",
        abridged(dropped)));
  }
  if (!locked_out.empty()) {
    findings.push_back(failure(
        "listed-by-mistake", address + " would lock out certificates that nobody has revoked",
        "pass them in the module's `certificates`; to revoke one, use `certledger revoke`",
        abridged(locked_out)));
  }
}

}  // namespace

Findings check_module_is_given_all(const Assessment& plan) {
  const auto& view = plan.input().revocations;
  if (!view || plan.input().errored) return {};
  std::set<Thumbprint> given;
  for (const auto& [key, thumbprint] : view->certificates) {
    if (thumbprint) given.insert(*thumbprint);
  }
  PendingKeys pending(*view);
  Strings missing;
  for (const auto& each : plan.certificates) {
    if (each.copy != nullptr && !each.leaves() && each.cause == Cause::none &&
        (each.record == nullptr || !each.record->external) && !given.contains(each.thumbprint) &&
        !pending.take(each.address))
      missing.push_back(each.address);
  }
  for (const auto& arrival : plan.arrivals) {
    if (!pending.take(arrival.issuance->address)) missing.push_back(arrival.issuance->address);
  }
  // Wiring by hand may have keys of its own, and then only their number says anything.
  if (missing.size() <= pending.size()) return {};
  std::set<std::string> blocks;
  for (const auto& address : missing) blocks.insert(terraform::without_keys(address));
  return {
      failure("unwired-certificates",
              "the module is not given the certificates of these blocks, so a plain apply "
              "would revoke them",
              "run `certledger adopt --write`; if that leaves a block out, or you wrote the "
              "module's `certificates` yourself, merge the block's certificates into that input",
              abridged({blocks.begin(), blocks.end()}))};
}

bool leaves_a_list_unproven(const Assessment& plan) {
  return std::ranges::any_of(plan.gateways, [&](const AssessedGateway& gateway) {
    return should_take_list(gateway) && gateway.change->before &&
           std::ranges::none_of(plan.certificates, [&](const AssessedCertificate& each) {
             return is_newly_listed(each, gateway);
           });
  });
}

Thumbprint probe_thumbprint() { return Thumbprint::from_bytes("certledger's probe.."); }

Findings judge_trial(const Assessment& trial, const std::set<std::string>& left_to_hand) {
  auto findings = check_module_is_given_all(trial);
  // Whom that locks out needs no saying again for each gateway.
  if (!findings.empty()) return findings;
  for (const auto& gateway : trial.gateways) {
    if (should_take_list(gateway) &&
        !left_to_hand.contains(terraform::without_keys(gateway.address)))
      judge_gateway(trial, gateway, findings);
  }
  return findings;
}

Finding unproven_wiring(const std::string& why, Strings details) {
  return warning(
      "unproven-wiring", "the wiring is unproven: " + why,
      "where Terraform can plan, the first `certledger plan` or `certledger apply` proves "
      "it, as does any `certledger check`; TF_CLI_ARGS_plan gives that its variables",
      std::move(details));
}

}  // namespace certledger::access
