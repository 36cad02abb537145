// The open sessions of Azure's gateways.
#pragma once

#include "live/azure_resource.hpp"
#include "live/gateway.hpp"

namespace certledger::live {

// The hint of each Error has the command that does it by hand.
Sessions list_sessions(const AzureResource& gateway);
void end_sessions(const AzureResource& gateway, const Sessions& sessions);

// On Virtual WAN, sessions belong to the hubs' gateways that use a server configuration. Azure
// names them only in a storage blob, so this throws unless nobody is connected.
void require_no_hub_sessions(const AzureResource& configuration, terraform::Node as_read);

}  // namespace certledger::live
