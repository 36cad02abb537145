// A deployment's live gateways, of whichever kind: those that were typed, those of the settings,
// and those of the state.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "deploy/deployment.hpp"
#include "live/crl_places.hpp"

namespace certledger::deploy {

struct FoundGateway {
  std::unique_ptr<live::LiveGateway> live;
  std::string address;           // In the state, if it is there.
  gateway::GatewayPtr in_state;  // As Terraform last saw it, if Terraform writes its list.
  bool may_write = true;         // False where another was typed. It still counts for the verdict.
};
using FoundGateways = std::vector<FoundGateway>;

class Gateways {
 public:
  using Connect = std::function<std::unique_ptr<live::LiveGateway>(const std::string& id,
                                                                   const std::string& name)>;
  // `connect` reaches a gateway whose list Terraform writes too. By default that is Azure.
  explicit Gateways(const Deployment& deployment, Connect connect = {});

  // It calls no gateway. `inventory` must outlive them.
  FoundGateways find(const terraform::Snapshot* state, const ledger::Inventory& inventory);
  // Every CA that the state, the options and the settings show.
  std::vector<crypto::Certificate> authorities(const terraform::Snapshot* state);
  void forget_removed_by(const terraform::Snapshot& plan);

  live::CrlPlaces crls;

 private:
  void add_azure(const terraform::Snapshot* state, const ledger::Inventory& inventory,
                 FoundGateways& found);

  const Deployment& deployment_;
  Connect connect_;
  std::set<std::string> removed_;  // Ids.
};

void require_gateway_id(const std::string& id);

// The setting gateway-id serves when Terraform cannot start, so it must not lack one that is
// deployed.
Findings check_reachable(const Deployment& deployment, const access::Assessment& plan);

}  // namespace certledger::deploy
