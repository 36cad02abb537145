// Questions about the text of the Terraform configuration, which no plan or state answers.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "wiring/sources.hpp"

namespace certledger::live {

// The texts of the module in this folder.
Strings read_configuration(const Path& folder = ".");
// The root module in `root`, and its children as they are asked for. They are read as if
// `pending` were written.
wiring::Sources open_sources(const Path& root = ".", bool is_tofu = true,
                             const wiring::FileChanges& pending = {});

// These two give FILE:LINE.
std::optional<std::string> prevent_destroy_line(const std::string& address);
// On the call of the revocations module, where it keeps every plan from showing the list.
std::optional<std::string> module_depends_on_line();

// How long a list may be if nobody says: 0, for no limit, if the only gateways are Virtual WAN's.
std::size_t default_limit(const Path& root = ".");

bool has_terraform(const Path& folder);  // A configuration, a state or Terragrunt's unit.

// Terraform's own folder for the current directory.
Path terraform_data_folder();

}  // namespace certledger::live
