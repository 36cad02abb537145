// Whether a login's roles would let it update a gateway and end its sessions.
#pragma once

#include <optional>

#include "live/azure_resource.hpp"

namespace certledger::live {

struct AzureNeeds {
  bool is_virtual_wan = false;
  bool has_radius = false;
  bool ends_sessions = true;
  std::optional<AzureContainer> container;
};

// It only reads. Where Azure does not tell, it finds nothing.
Findings check_rights(const AzureResource& gateway, terraform::Node as_read,
                      const AzureNeeds& needs);

}  // namespace certledger::live
