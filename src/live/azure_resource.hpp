// One resource in Azure's API: its id, and the calls on it, which are followed to their end.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gateway/cloud_names.hpp"
#include "live/azure_client.hpp"

namespace certledger::live {

// The path of a gateway or of a VPN server configuration. It has no character with which it could
// name a host, a query or another path.
bool is_azure_gateway_id(std::string_view id);
// The same for Virtual WAN's point-to-site gateway, which has the sessions.
bool is_azure_hub_gateway_id(std::string_view id);

using gateway::AzureContainer;

struct AzureAction {
  const char* name;
  const char* purpose;  // The resource's name is still to come.
  const char* name_in_roles = name;

  [[nodiscard]] std::string operation() const { return std::string(name_in_roles) + "/action"; }
};

struct AzureList {
  std::vector<AzureAnswer> pages;
  std::vector<terraform::Node> items;  // They point into the pages.
};

class AzureResource {
 public:
  AzureResource(std::string id, std::string name, AzureTerms terms);
  [[nodiscard]] AzureResource other(const std::string& id) const;  // On the same terms.

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] AzureClient& client() const { return *client_; }
  [[nodiscard]] Wait begin_wait() const { return {terms_.timeout_seconds, terms_.waiting}; }
  [[nodiscard]] std::string right(std::string_view operation) const;  // As a role spells it.

  [[nodiscard]] AzureAnswer get(Wait& wait) const;
  // It is sent once. Azure may ignore `etag`, so a second try must start with a new read.
  [[nodiscard]] AzureAnswer put(const std::string& body, const std::string& etag) const;
  // Returns why the update failed, if Azure says so. A login may be unable to follow it, so the
  // resource must be read for its state either way.
  [[nodiscard]] std::optional<Finding> await_update(AzureAnswer accepted, Wait& wait) const;

  // Waits for the action's result.
  [[nodiscard]] AzureAnswer act(const AzureAction& action, const std::string& body = "") const;
  [[nodiscard]] AzureList list(const AzureAction& action) const;
  // What this login's roles allow at a path in the same subscription.
  [[nodiscard]] AzureList permissions_on(const std::string& scope) const;
  // For someone to type.
  [[nodiscard]] std::string command_to(const AzureAction& action, const std::string& body) const;

 private:
  [[nodiscard]] AzureCall call_to(const std::string& purpose, std::string_view operation) const;
  [[nodiscard]] std::string path_to(const std::string& action = "") const;
  [[nodiscard]] AzureAnswer follow(AzureAnswer answer, const AzureCall& action,
                                   const std::string& what, Wait& wait, bool wants_result) const;
  void throw_if_failed(const AzureAnswer& answer, const AzureCall& call) const;
  [[nodiscard]] AzureList all_pages(AzureAnswer first, const AzureCall& call) const;

  std::string id_;
  std::string name_;
  AzureTerms terms_;
  std::shared_ptr<AzureClient> client_;
};

Error still_running(const std::string& what, const Wait& wait);

}  // namespace certledger::live
