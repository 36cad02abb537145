// An Azure gateway or a Virtual WAN server configuration, reached through az.
#pragma once

#include <optional>

#include "live/azure_resource.hpp"
#include "live/gateway.hpp"

namespace certledger::live {

// The list leaves out the clients of `other_roots`, and grows to `limit` at most, which by default
// is the gateway's own.
std::unique_ptr<LiveGateway> live_azure(AzureResource resource, std::optional<std::size_t> limit,
                                        std::vector<crypto::Certificate> other_roots);

}  // namespace certledger::live
