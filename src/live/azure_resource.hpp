// One gateway in Azure's API: its id, and the calls on it, which are tried again if that may help.
#pragma once

#include <cstdint>
#include <string>

#include "live/az.hpp"
#include "terraform/json_node.hpp"

namespace certledger::live {

// The path of a gateway or of a VPN server configuration. It has no character with which it could
// name a host, a query or another path, so az can only send it to the cloud that it is set to.
bool is_azure_gateway_id(std::string_view id);
// The same for Virtual WAN's point-to-site gateway, which has the sessions.
bool is_azure_hub_gateway_id(std::string_view id);

struct AzureAnswer {
  std::string text;
  terraform::JsonDocument document;
};

class AzureResource {
 public:
  AzureResource(std::string id, std::string name, std::int64_t timeout_seconds);

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t timeout() const { return timeout_; }

  [[nodiscard]] AzureAnswer get() const;
  // Returns when Azure has accepted it. An AzError of the kind `conflict` says that `etag` is old.
  void put(const std::string& body, const std::string& etag) const;
  // Waits for the action's result. In `purpose`, the gateway's name is still to come.
  [[nodiscard]] AzureAnswer act(const std::string& action, const std::string& purpose,
                                const std::string& body = "") const;
  // The same, for someone to type.
  [[nodiscard]] std::string command_to(const std::string& action,
                                       const std::string& body = "") const;

 private:
  [[nodiscard]] Strings action_words(const std::string& action, const std::string& body) const;
  [[nodiscard]] AzureAnswer call(const Strings& words, const std::string& purpose,
                                 const std::string& operation) const;

  std::string id_;
  std::string name_;
  std::int64_t timeout_;
};

// Sleeps, but ends with an Error on an interrupt that the caller holds.
void pause_for(std::int64_t seconds);

}  // namespace certledger::live
