// Keeps states, saved plans and private keys out of the commit that follows a set-up.
#pragma once

#include <optional>

#include "system/paths.hpp"

namespace certledger::checkout {

// Has git ignore those that lie under this directory, and any state that Terraform will put there.
// Returns the .gitignore, if it had to be written.
std::optional<Path> ignore_secrets(const Path& directory);

}  // namespace certledger::checkout
