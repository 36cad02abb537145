// The places that take a deployment's CRL: a file, a variable of Terraform, OpenVPN servers, and
// AWS Client VPN's endpoints. In a deployment that has none of them, this does nothing.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "live/crl_variable.hpp"
#include "live/openvpn_server.hpp"

namespace certledger::live {

class CrlPlaces {
 public:
  // Of `gateway_ids` it takes those of AWS. The clients of `other_roots` connect elsewhere.
  CrlPlaces(const CrlOptions& options, const Strings& gateway_ids,
            const std::vector<crypto::Certificate>& other_roots = {});

  void add_file(const Path& file) { options_.file = file; }

  [[nodiscard]] CaKeys& keys() { return *keys_; }
  [[nodiscard]] CrlVariable* variable() { return variable_ ? &*variable_ : nullptr; }

  // Adds the gateways to a plan, or replaces those of an earlier call. Each is read only once.
  // `after` is what certledger would make of a file or an endpoint, given this inventory.
  void add_planned(terraform::Snapshot& plan, const ledger::Inventory& inventory);
  // The same where certledger delivers nothing, as in a state or a plain plan: `after` is `before`.
  void add_live(terraform::Snapshot& snapshot, const ledger::Inventory& inventory);

  // The places that exist, by address. `inventory` must outlive them. Enforcing a file locks its
  // directory, so the caller must not hold the ledger's lock.
  CrlStores stores(const terraform::Snapshot* snapshot, const ledger::Inventory& inventory);

 private:
  CrlStores deliverable(const terraform::Snapshot* snapshot, const ledger::Inventory& inventory);
  std::unique_ptr<CrlStore> endpoint(const std::string& address, const terraform::Endpoint& known,
                                     const ledger::Inventory& inventory);
  void add(terraform::Snapshot& snapshot, const ledger::Inventory& inventory, bool delivers);

  CrlOptions options_;
  std::shared_ptr<CaKeys> keys_;
  std::optional<CrlVariable> variable_;
  std::map<std::string, std::shared_ptr<OpenVpnHost>> servers_;  // By name.
  std::map<std::string, std::string, std::less<>> named_;  // The ids that were given, by endpoint.
  std::map<std::string, CrlPlace> places_;        // By endpoint, so that each is read once.
  std::map<std::string, crypto::Crls> replaced_;  // What such endpoints had, by address.
  std::set<std::string> leaving_;                 // The endpoints that a plan destroys or replaces.
};

}  // namespace certledger::live
