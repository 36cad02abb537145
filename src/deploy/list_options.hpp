// How the list is to be written.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gateway/azure.hpp"
#include "terraform/module_input.hpp"

namespace certledger::deploy {

struct ListOptions {
  std::optional<std::string> output;  // By default beside the ledger.
  std::optional<std::string> variable;
  std::optional<terraform::Shape> shape;  // By default list, but a module's file stays one.
  terraform::ModuleOptions module{.limit = gateway::azure_limit};
  std::optional<bool> hcl;                       // By default as the output's name says.
  std::vector<crypto::Certificate> other_roots;  // CAs whose certificates are left out.

  const ledger::Entries* beside = nullptr;  // The entries of the file beside it, if not those here.

  [[nodiscard]] bool is_hcl() const {
    return hcl.value_or(output.value_or("").ends_with(".tfvars"));
  }
};

}  // namespace certledger::deploy
