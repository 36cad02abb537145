// Recording certificates by hand, and revoking those that they replace.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "access/target.hpp"

namespace certledger::edit {

using ledger::Inventory;
using ledger::Reason;
using ledger::Record;

struct AddOptions {
  std::optional<std::string> name;
  std::optional<std::string> thumbprint;  // As typed, in place of certificates.
  std::optional<Time> expires;
  bool external = false;
  bool replace = false;
  bool readmit = false;  // They may work, whatever is held against their holders or keys.
  Time now;
};

struct Added {
  ledger::Add addition;
  access::Novelty novelty = access::Novelty::nothing;
  const Record* known = nullptr;
  ledger::Records superseded;
};

struct AddChange : access::Change {
  std::vector<Added> added;
};

AddChange add(const Inventory& inventory, const access::Certificates& certificates,
              const AddOptions& options);

}  // namespace certledger::edit
