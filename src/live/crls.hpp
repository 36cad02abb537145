// The gateways that take a CRL: a file, a variable of Terraform, and AWS Client VPN's endpoints.
//
// It remembers each CA and key that it has seen, in memory, so it can still sign for a CA that the
// apply has just destroyed. In a deployment that has none of the three, it does nothing.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "crypto/crl.hpp"
#include "live/gateway.hpp"
#include "live/terraform.hpp"

namespace certledger::live {

struct CrlOptions {
  std::optional<Path> file;
  std::optional<std::string> variable;
  Strings ca_files;
  Strings key_files;
  std::function<crypto::PasswordSource(const std::string& file)> password_for;
};

// "cvpn-endpoint-0123456789abcdef0", or an ARN that ends in one.
bool is_aws_endpoint(std::string_view id);

class Crls {
 public:
  // Of `gateway_ids` it takes those of AWS. The clients of `other_roots` connect elsewhere.
  Crls(CrlOptions options, const Strings& gateway_ids, Time now,
       const std::vector<crypto::Certificate>& other_roots = {});

  // Takes the CAs' keys from each plan and state that it reads from now on.
  void watch(Terraform& terraform);
  void take_keys(const Strings& keys);  // Of a state that was read earlier.

  // Gives the next plan its variable, if there is one. The first call pulls the state.
  void offer(Terraform& terraform, const ledger::Inventory& inventory);
  // Whether `offer` would now give another CRL.
  [[nodiscard]] bool is_outdated(const ledger::Inventory& inventory) const;

  // Adds the gateways, or replaces those of an earlier call. Each endpoint is read only once.
  // `after` is what certledger would make of a file or an endpoint, given this inventory.
  void add_planned(terraform::Snapshot& plan, const ledger::Inventory& inventory);
  // The same where certledger delivers nothing, as in a state or a plain plan: `after` is `before`.
  void add_live(terraform::Snapshot& snapshot, const ledger::Inventory& inventory);
  // Whether certledger delivers to the gateway at this address, so that Terraform's success says
  // nothing about it.
  [[nodiscard]] bool delivers_to(const std::string& address) const;

  // An error for each CRL that is to be signed again. Without a snapshot or an id, this reads only
  // the file.
  Findings check_current(const terraform::Snapshot* snapshot, const ledger::Inventory& inventory);

  // Every CRL that they have now, less those that their CA did not sign.
  crypto::Crls stored(const terraform::Snapshot& snapshot, const ledger::Inventory& inventory);

  // The file, and the endpoints that exist. `inventory` must outlive them.
  // Enforcing a file locks its directory, so the caller must not hold the ledger's lock.
  LiveGateways deliverable(const terraform::Snapshot* snapshot, const ledger::Inventory& inventory);
  // Those, and the resources that carry the variable, which can only be read.
  LiveGateways live(const terraform::Snapshot* snapshot, const ledger::Inventory& inventory);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace certledger::live
