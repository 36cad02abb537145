// Edits a configuration so that its gateways take their list from certledger. The state says which
// blocks hold certificates and gateways; each local module on the way to one gets the outputs and
// the variable that connect it to the root. Wiring that is there already is kept, or upgraded.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "wiring/gateway_wiring.hpp"

namespace certledger::wiring {

struct WiringRequest {
  Strings clients;                              // The addresses of client certificates.
  Strings other_certificates;                   // And those of the rest.
  Strings attributes;                           // TYPE.ATTR, besides the known ones.
  std::map<std::string, std::string> gateways;  // Each one's Azure id, by its address.
  std::set<Thumbprint> revoked;                 // By the ledger, pruned or not.
  std::string ledger_file;                      // An expression.
  std::string variable;                         // For the plain list.
  bool has_other_shape = false;  // That variable is fed by certledger, and not as a list.
  bool can_run_module = true;
  std::map<std::string, Path> installed;  // Each module's folder, by the names of its calls.
};

struct Wiring {
  std::optional<Path> module_folder;  // Nothing if the gateways take the plain list.
  std::vector<ManualStep> manual;
  std::set<std::string> left_to_hand;  // The blocks of the gateways that those steps are for.
  std::set<Path> changed_inputs;       // Child modules that have gained a variable.
  Findings warnings;
  std::string early_renewal_hours;  // An expression, if a client's certificate sets it.
};

Wiring wire(Sources& sources, const WiringRequest& request);

// The root module's call of the revocations module.
Source find_module_call(Sources& sources);

}  // namespace certledger::wiring
