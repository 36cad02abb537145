// The actions that certledger asks of Azure. A login needs the right to each that applies.
#pragma once

#include "live/azure_resource.hpp"

namespace certledger::live::azure_actions {

constexpr AzureAction radius_secrets{"listRadiusSecrets", "list the RADIUS secrets of",
                                     "listAllRadiusServersSecrets"};
constexpr AzureAction list_sessions{"getVpnClientConnectionHealth", "list the sessions of"};
constexpr AzureAction end_sessions{"disconnectVirtualNetworkGatewayVpnConnections",
                                   "end sessions on"};

constexpr AzureAction count_hub_sessions{"getP2sVpnConnectionHealth", "count the sessions of"};
constexpr AzureAction list_hub_sessions{"getP2sVpnConnectionHealthDetailed",
                                        "list the sessions of"};
constexpr AzureAction end_hub_sessions{"disconnectP2sVpnConnections", "end sessions on"};
constexpr AzureAction sign_blob_address{"listServiceSas", "get leave to use a blob in"};

}  // namespace certledger::live::azure_actions
