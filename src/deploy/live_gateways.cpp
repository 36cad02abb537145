#include "deploy/live_gateways.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "gateway/azure.hpp"
#include "gateway/trust.hpp"
#include "live/azure_gateway.hpp"

namespace certledger::deploy {
namespace {

constexpr std::int64_t state_seconds = 30;

bool has_terraform_here() {
  return std::ranges::any_of(sys::list_directory("."), [](const std::string& name) {
    return selected_by(
        {"*.tf", "*.tf.json", "*.tofu", "*.tofu.json", "*.tfstate", "terragrunt.hcl*"}, name);
  });
}

gateway::Authorities authorities_in(const access::GateOptions& gate,
                                    const gateway::Gateway& gateway) {
  gateway::Authorities authorities;
  for (const auto& each : gate.authorities) authorities.add(each);
  for (const auto& each : gateway.roots) authorities.add(each);
  return authorities;
}

bool may_accept_any(const access::GateOptions& gate, const gateway::Gateway& gateway,
                    const ledger::Inventory& inventory) {
  const auto authorities = authorities_in(gate, gateway);
  return std::ranges::any_of(inventory.records, [&](const auto& each) {
    return authorities.may_accept(gateway, each.second.issuer);
  });
}

// With gateways in the settings, a state that fails must not keep them from being served.
PulledState try_to_pull_state(const LiveOptions& options, Findings& findings) {
  const bool has_others = !options.gate.gateway_ids.empty() || options.crl.file;
  try {
    return pull_state(options, has_others);
  } catch (const Error& error) {
    if (!has_others) {
      auto causes = error.findings();
      causes.back().hint += ". Without Terraform, name the gateway with --gateway-id ID";
      throw Error(Status::cannot_check, std::move(causes));
    }
    findings.push_back(warning(
        "state-unread",
        fmt::format("only the settings' gateways are known, since the state cannot be read: {}",
                    error.what()),
        error.findings().front().hint));
    return {};
  }
}

// By the id in lower case, each as it was given.
std::map<std::string, std::string> azure_ids(FoundGateways& found, const access::GateOptions& gate,
                                             const ledger::Inventory& inventory, bool typed) {
  std::map<std::string, std::string> ids;
  for (const auto& id : gate.gateway_ids) {
    if (live::is_azure_gateway_id(id)) ids.emplace(lower(id), id);
  }
  if (typed || !found.state) return ids;
  for (const auto& [address, change] : found.state->gateways) {
    const auto* azure = dynamic_cast<const gateway::AzureGateway*>(change.before.get());
    if (azure == nullptr || change.vanished || !azure->takes_certificates()) continue;
    // The settings cannot take a gateway out of reach that the ledger's clients may use.
    if (!selected_by(gate.gateways, address) &&
        !(gate.gateways_is_setting && may_accept_any(found.gate, *azure, inventory))) {
      if (!gate.gateways_is_setting) ids.erase(azure->id);
    } else if (live::is_azure_gateway_id(azure->id)) {
      ids.emplace(azure->id, azure->id);
    } else {
      found.findings.push_back(failure(
          "no-gateway-id", address + " has no valid id in the state, so it cannot be reached",
          "name it with --gateway-id ID"));
    }
  }
  return ids;
}

}  // namespace

PulledState pull_state(const LiveOptions& options, bool in_a_hurry) {
  auto how = options.terraform;
  if (in_a_hurry) how.state_time_limit = state_seconds;
  const sys::HeldInterrupts held;
  live::Terraform terraform(how, {});
  PulledState pulled;
  terraform.observe([&](terraform::Node root) { pulled.ca_keys = terraform::read_ca_keys(root); });
  pulled.snapshot = terraform.pull_state(options.gate.selection);
  return pulled;
}

void require_gateway_id(const std::string& id) {
  if (live::is_azure_gateway_id(id) || live::is_aws_endpoint(id)) return;
  throw bad_input(fmt::format("'{}' is not the id of a gateway", id),
                  "give /subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.Network/"
                  "virtualNetworkGateways/NAME, for Virtual WAN .../vpnServerConfigurations/NAME, "
                  "or for AWS cvpn-endpoint-ID");
}

bool FoundGateways::is_in_state(const std::string& id) const {
  return state && std::ranges::any_of(state->gateways, [&](const auto& each) {
           return each.second.before && each.second.before->id == id;
         });
}

bool FoundGateways::serves(const gateway::Gateway& gateway,
                           const ledger::Inventory& inventory) const {
  if (!gateway.takes_certificates()) return false;
  // A CRL names its CA itself, and refuses no other's certificates.
  if (gateway.roots.empty() && !gateway.lists_thumbprints()) return true;
  const auto authorities = authorities_in(gate, gateway);
  bool names_an_issuer = false;
  for (const auto& [thumbprint, record] : inventory.records) {
    if (record.issuer.empty()) continue;
    names_an_issuer = true;
    for (const auto& root : gateway.roots) {
      if (authorities.leads_to(record.issuer, root.spki)) return true;
    }
  }
  return !names_an_issuer || (is_in_state(gateway.id) && may_accept_any(gate, gateway, inventory));
}

FoundGateways find_gateways(const LiveOptions& options, const ledger::Inventory& inventory,
                            const std::optional<PulledState>& known) {
  const auto& gate = options.gate;
  const bool typed = !gate.gateway_ids.empty() && !gate.gateway_ids_is_setting;
  FoundGateways found{.gate = gate};
  found.gate.now = sys::now();
  live::Crls crls(options.crl, gate.gateway_ids, found.gate.now, gate.authorities);
  // A CRL is signed with a key that the state may have.
  const bool needs_state =
      !typed || options.crl.file || std::ranges::any_of(gate.gateway_ids, live::is_aws_endpoint);
  auto pulled = known.value_or(PulledState());
  if (!known && needs_state && has_terraform_here())
    pulled = try_to_pull_state(options, found.findings);
  found.state = std::move(pulled.snapshot);
  crls.take_keys(pulled.ca_keys);
  found.gate.gateways.clear();
  found.gate.selection = {};
  auto& authorities = found.gate.authorities;
  authorities.insert(authorities.end(), options.intermediates.begin(), options.intermediates.end());
  if (found.state) {
    for (const auto& copy : found.state->holdings) {
      if (copy.certificate.is_ca) authorities.push_back(copy.certificate);
    }
  }

  // These come first, since they take seconds where Azure takes minutes.
  found.gateways = crls.live(found.state ? &*found.state : nullptr, inventory);
  std::erase_if(found.gateways, [&](const auto& live) {
    return typed && live::is_aws_endpoint(live->name()) &&
           std::ranges::count(gate.gateway_ids, live->name()) == 0;
  });

  const auto ids = azure_ids(found, gate, inventory, typed);
  const auto last_part = [](const std::string& id) { return id.substr(id.rfind('/') + 1); };
  std::multiset<std::string> names;
  for (const auto& [key, id] : ids) names.insert(last_part(key));
  for (const auto& [key, id] : ids) {
    const auto name = names.count(last_part(key)) == 1 ? last_part(id) : id;
    found.gateways.push_back(
        live::live_azure({id, name, static_cast<std::int64_t>(options.timeout_seconds)}, gate.limit,
                         gate.authorities));
  }
  if (!found.gateways.empty()) return found;
  throw_if_errors(found.findings);
  throw Error(Status::cannot_check,
              {failure("no-gateway",
                       found.state ? "neither the settings nor the state name a gateway that takes "
                                     "certificates"
                                   : "the settings name no gateway, and there is no state here",
                       "name it with --gateway-id ID, or with the setting gateway-id")});
}

Findings check_strangers(const Strings& names, bool all) {
  if (names.empty()) return {};
  const Findings findings{failure(
      "foreign-gateway",
      fmt::format("{} {} not seen to trust any CA of this ledger, so what {} proves nothing",
                  join(names, " and "), names.size() == 1 ? "is" : "are",
                  names.size() == 1 ? "it refuses" : "they refuse"),
      "check --gateway-id and the setting gateway-id. If the clients' CA is an intermediate one, "
      "name it with --ca FILE")};
  return all ? findings : as_warnings(findings);
}

}  // namespace certledger::deploy
