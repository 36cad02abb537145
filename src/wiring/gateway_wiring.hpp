// Gives one gateway its list: by editing its block, or else by telling how.
#pragma once

#include <set>
#include <string>

#include "base/error.hpp"
#include "base/id.hpp"
#include "wiring/sources.hpp"
#include "wiring/wiring_text.hpp"

namespace certledger::wiring {

// What must be done by hand.
struct ManualStep {
  std::string what;
  std::string text;  // HCL, to be pasted.
};

// Puts `list`, an expression, in place of the gateway's own entries. Refuses to drop one that is
// not `revoked`. Returns warnings.
Findings give_list(Sources& sources, const Source& gateway, const GatewayKind& kind,
                   const std::string& list, const std::set<Thumbprint>& revoked);

// Adds prevent_destroy, and unless `list` is empty, the postcondition that it holds the list.
void protect_gateway(Sources& sources, const Source& gateway, const GatewayKind& kind,
                     const std::string& list);

// An expression for a list of its instances' names and resource groups.
std::string gateway_names(Sources& sources, const Source& gateway);

// `last` is the last block on the way to it, if any. `installed` is where `terraform init` has put
// the module that holds it, if that is known.
ManualStep wire_by_hand(Sources& sources, const terraform::Address& gateway, const Source& last,
                        const std::optional<Path>& installed, const std::string& list);

}  // namespace certledger::wiring
