// CAs' private keys from a command of the user's, such as `sops -d ca.key`.
#pragma once

#include <string>

#include "base/text.hpp"

namespace certledger::live {

// Each key that the command prints, in PEM, or all that it prints if that is not PEM. The shell
// runs it, so it must never come from the settings, which any branch can edit.
Strings keys_from_command(const std::string& command);

// Each private key that stands as PEM in a text.
Strings private_keys_in(std::string_view text);

}  // namespace certledger::live
