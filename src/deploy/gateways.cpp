#include "deploy/gateways.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "access/verdict.hpp"
#include "checkout/settings.hpp"
#include "live/azure_gateway.hpp"

namespace certledger::deploy {
namespace {

// A gateway of the state whose id is no gateway's.
class Unreachable final : public live::LiveGateway {
 public:
  Unreachable(std::string address, std::string id)
      : address_(std::move(address)), id_(std::move(id)) {}
  [[nodiscard]] std::string name() const override { return address_; }
  [[nodiscard]] std::string id() const override { return id_; }
  gateway::GatewayPtr read() override { throw error(); }
  live::Enforced enforce(const ledger::Inventory&, const live::Announce&) override {
    throw error();
  }
  live::Sessions sessions() override { throw error(); }
  live::Disconnected disconnect(const live::Sessions&) override { throw error(); }

 private:
  [[nodiscard]] Error error() const {
    return {Status::cannot_check,
            {failure("no-gateway-id",
                     address_ + " has no valid id in the state, so it cannot be reached",
                     "refresh the state with `terraform apply -refresh-only`")}};
  }

  std::string address_;
  std::string id_;
};

std::string last_part_of(const std::string& id) { return id.substr(id.rfind('/') + 1); }

bool is_among(const Strings& ids, const std::string& id) {
  return std::ranges::any_of(ids, [&](const std::string& each) {
    return lower(each) == id ||
           (live::is_aws_endpoint(each) && last_part_of(each) == last_part_of(id));
  });
}

}  // namespace

Gateways::Gateways(const Deployment& deployment, Connect connect)
    : crls(deployment.crl, deployment.gateway_ids(), deployment.rules.authorities),
      deployment_(deployment),
      connect_(std::move(connect)) {
  if (connect_) return;
  connect_ = [&deployment](const std::string& id, const std::string& name) {
    return live::live_azure(
        id, name,
        {.timeout_seconds = static_cast<std::int64_t>(deployment.timeout_seconds),
         .limit = deployment.rules.limit,
         .other_roots = deployment.rules.authorities,
         .sessions_container = deployment.sessions_container,
         .ends_sessions = deployment.looks_at_sessions});
  };
}

std::vector<crypto::Certificate> Gateways::authorities(const terraform::Snapshot* state) {
  if (state != nullptr) crls.keys().take_authorities(*state);
  auto all = crls.keys().certificates();
  all.insert(all.end(), deployment_.rules.authorities.begin(), deployment_.rules.authorities.end());
  if (state == nullptr) return all;
  for (const auto& copy : state->holdings) {
    if (copy.certificate.is_ca) all.push_back(copy.certificate);
  }
  return all;
}

void Gateways::forget_removed_by(const terraform::Snapshot& plan) {
  for (const auto& [address, change] : plan.gateways) {
    if (change.before && (!change.after || change.after->id != change.before->id))
      removed_.insert(change.before->id);
  }
}

void Gateways::add_azure(const terraform::Snapshot* state, const ledger::Inventory& inventory,
                         FoundGateways& found) {
  struct Known {
    std::string id;  // As it was given.
    std::string address;
    gateway::GatewayPtr in_state;
  };
  std::map<std::string, Known> all;
  for (const auto& id : deployment_.gateway_ids()) {
    if (live::is_azure_gateway_id(id) && !removed_.contains(lower(id)))
      all.try_emplace(lower(id), Known{id});
  }
  const auto& rules = deployment_.rules;
  const gateway::Gateways none;
  for (const auto& [address, change] : state != nullptr ? state->gateways : none) {
    const auto& shown = change.before;
    if (!shown || shown->delivery != gateway::Delivery::list_variable || change.vanished ||
        !shown->takes_certificates())
      continue;
    // The settings cannot take a gateway out of reach that the ledger's clients may use.
    const bool counts =
        selected_by(rules.gateways, address) ||
        is_among(deployment_.typed_gateway_ids, shown->id) ||
        (rules.gateways_is_setting && !access::is_anothers(*shown, inventory, authorities(state)));
    if (!counts) {
      if (!rules.gateways_is_setting) all.erase(shown->id);
    } else if (live::is_azure_gateway_id(shown->id)) {
      auto& known = all.try_emplace(shown->id, Known{shown->id}).first->second;
      known = {known.id, address, shown};
    } else {
      found.push_back({std::make_unique<Unreachable>(address, shown->id), address, shown});
    }
  }
  std::multiset<std::string> names;
  for (const auto& [key, known] : all) names.insert(last_part_of(key));
  for (const auto& [key, known] : all) {
    const auto name = names.count(last_part_of(key)) == 1 ? last_part_of(known.id) : known.id;
    found.push_back({connect_(known.id, name), known.address, known.in_state});
  }
}

FoundGateways Gateways::find(const terraform::Snapshot* state, const ledger::Inventory& inventory) {
  const auto& settings = deployment_.ledger.settings;
  for (const auto& id : deployment_.set_gateway_ids)
    reading(settings ? settings->shown() : "", [&] { require_gateway_id(id); });

  FoundGateways found;
  for (auto& [address, store] : crls.stores(state, inventory)) {
    const bool in_state = state != nullptr && (state->crl.endpoints.contains(address) ||
                                               state->crl.carriers.contains(address));
    found.push_back({std::move(store), in_state ? address : ""});
  }
  add_azure(state, inventory, found);

  const auto& typed = deployment_.typed_gateway_ids;
  const bool crl_is_typed = settings && !settings->taken.contains(checkout::Setting::crl);
  for (auto& each : found) {
    const auto id = each.live->id();
    each.may_write =
        typed.empty() || is_among(typed, id) || (crl_is_typed && id.starts_with("crl:"));
  }
  return found;
}

void require_gateway_id(const std::string& id) {
  if (live::is_azure_gateway_id(id) || live::is_aws_endpoint(id)) return;
  throw bad_input(fmt::format("'{}' is not the id of a gateway", id),
                  "give /subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.Network/"
                  "virtualNetworkGateways/NAME, for Virtual WAN .../vpnServerConfigurations/NAME, "
                  "or for AWS cvpn-endpoint-ID");
}

Findings check_reachable(const Deployment& deployment, const access::Assessment& plan) {
  if (deployment.set_gateway_ids.empty() || !deployment.typed_gateway_ids.empty()) return {};
  Strings lacking;
  for (const auto& gateway : plan.gateways) {
    const auto& before = gateway.change->before;
    const auto& after = gateway.change->after;
    if (gateway.selected && before && after && after->takes_certificates() &&
        live::is_azure_gateway_id(before->id) && !is_among(deployment.set_gateway_ids, before->id))
      lacking.push_back(fmt::format("{}: {}", gateway.address, before->id));
  }
  if (lacking.empty()) return {};
  return {failure("unlisted-gateway",
                  "the setting gateway-id lacks these gateways, so `certledger enforce` would miss "
                  "them when Terraform cannot start",
                  "add each id to that setting, or run `certledger adopt --write`", lacking)};
}

}  // namespace certledger::deploy
