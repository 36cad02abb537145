// On Virtual WAN, sessions belong to the hubs' gateways that use a server configuration. Azure
// names them only in a storage blob, which is made for each listing and then removed.
#pragma once

#include <optional>
#include <vector>

#include "live/azure_resource.hpp"

namespace certledger::live {

std::vector<AzureResource> hubs_of(const AzureResource& configuration, terraform::Node as_read);

// It needs a container only if someone is connected.
Sessions sessions_of_hub(const AzureResource& hub, const std::optional<AzureContainer>& container);

// Throws what would keep those sessions from being listed, without making a blob.
void require_container(const AzureResource& hub, const std::optional<AzureContainer>& container);

}  // namespace certledger::live
