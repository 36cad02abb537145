// What a plan shows of the revocations module. It has one resource for each certificate that it is
// given, and that is the only trace of its input in a plan.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/id.hpp"

namespace certledger::terraform {

struct ResourceChange;

struct ModuleView {
  // By the key in its `certificates`. Nothing for one that is not known until apply.
  std::map<std::string, std::optional<Thumbprint>> certificates;
  bool is_new = false;            // The state has never been applied with it.
  std::size_t new_resources = 0;  // Its own, which the plan adds to the state.
};

// Nothing if there is no module, or if the plan destroys it or targets only a part of it.
std::optional<ModuleView> read_module_view(const std::vector<ResourceChange>& changes);

}  // namespace certledger::terraform
