// An Azure gateway or a Virtual WAN server configuration, reached with az's login.
#pragma once

#include <optional>

#include "live/azure_resource.hpp"
#include "live/gateway.hpp"

namespace certledger::live {

struct AzureOptions {
  std::int64_t timeout_seconds = 0;  // For each step: the update, a listing, a disconnection.
  std::optional<std::size_t> limit;  // Of the list. By default it is the gateway's own.
  std::vector<crypto::Certificate> other_roots;  // The list leaves their clients out.
  std::optional<AzureContainer> sessions_container;
  bool ends_sessions = true;  // Otherwise the login is ready without the rights for that.
};

std::unique_ptr<LiveGateway> live_azure(std::string id, std::string name, AzureOptions options);

}  // namespace certledger::live
