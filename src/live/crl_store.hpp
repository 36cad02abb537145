// A place that holds CRLs. Each kind only fetches and puts them; what to put is decided here.
#pragma once

#include <memory>
#include <optional>

#include "live/ca_keys.hpp"
#include "live/gateway.hpp"

namespace certledger::live {

struct StoredCrls {
  crypto::Crls crls;
  bool is_pending = false;
  bool is_der = false;
  // While an import is pending, an export may still show what it replaced, which is this.
  std::optional<std::string> replaced;
};

struct CrlPlace {
  std::string name;
  std::string id;
  std::shared_ptr<CaKeys> signer;
  const ledger::Inventory* inventory = nullptr;
  std::optional<std::vector<crypto::Certificate>> endpoint_roots;  // Only of an endpoint.
  crypto::Crls inherited;  // From the endpoint that this one replaces.
  gateway::Delivery delivery = gateway::Delivery::certledger;
  // The last reading, which several stores for one place share.
  std::shared_ptr<std::optional<StoredCrls>> seen = std::make_shared<std::optional<StoredCrls>>();
  // The CAs that a server trusts, once it has been read. Empty if it does not show them.
  std::function<std::vector<crypto::Certificate>()> server_roots;
};

gateway::CrlReview review_stored(const CrlPlace& place, const StoredCrls& stored,
                                 const ledger::Inventory& inventory);

class CrlStore : public LiveGateway {
 public:
  explicit CrlStore(CrlPlace where) : place(std::move(where)) {}

  [[nodiscard]] std::string name() const override { return place.name; }
  [[nodiscard]] std::string id() const override { return place.id; }
  gateway::GatewayPtr read() override;
  Enforced enforce(const ledger::Inventory& inventory, const Announce& announce) override;
  // For a place that has `left_to_do`. One with a server behind it has its own.
  Sessions sessions() override { return {}; }
  Disconnected disconnect(const Sessions&) override { return {}; }

  Findings check_ready() override { return check_can_sign(); }
  Findings check_can_sign();
  // Throws if a running server may not have read what its files say now.
  virtual void require_restart() {}
  crypto::Crls valid_crls();  // Those that their CA signed. It looks for no key.
  const StoredCrls& last_read();
  gateway::CrlReview review() { return review_stored(place, last_read(), *place.inventory); }

  CrlPlace place;

 protected:
  virtual StoredCrls fetch() = 0;
  virtual Findings put(const std::string& pem, const Announce& announce) = 0;

 private:
  StoredCrls read_back(const crypto::Crls& written, const StoredCrls& replaced,
                       const Announce& announce);
};
using CrlStores = std::map<std::string, std::unique_ptr<CrlStore>>;  // By address.

std::unique_ptr<CrlStore> crl_file(CrlPlace place, const Path& path);

struct AwsOptions {
  std::string profile;        // Empty for the login that `aws` finds itself.
  bool ends_sessions = true;  // Otherwise the login is ready without the rights for that.
};
std::unique_ptr<CrlStore> aws_endpoint(CrlPlace place, const std::string& id, AwsOptions options);

// "cvpn-endpoint-0123456789abcdef0", or an ARN that ends in one.
bool is_aws_endpoint(std::string_view id);
// "cvpn-endpoint-…" of an id or an ARN.
std::string_view endpoint_name(std::string_view id);

// Refuses to take anything else for an empty CRL. A file that is not there holds none.
StoredCrls read_crl_file(const Path& path);
StoredCrls stored_crls_in(std::string_view bytes, const std::string& shown);
// Returns a warning if another name of the file keeps the old bytes.
Findings write_crl_file(const Path& path, std::string_view bytes);
Findings check_server_can_enter(const Path& directory);

}  // namespace certledger::live
