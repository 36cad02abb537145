// Finds a CA that is outside Terraform, and says what the settings must keep of it.
#pragma once

#include <optional>
#include <string>

#include "checkout/settings.hpp"
#include "live/ca_keys.hpp"

namespace certledger::deploy {

// The directory of easy-rsa or `openssl ca` that is below this one, or beside a server's
// configuration. Where the state or a server shows CAs, it must have the public key of one.
std::optional<std::string> find_ca_directory(const terraform::Snapshot& state,
                                             const live::CrlOptions& options);

// Those of these options that the settings lack, as the settings' file has to spell them.
checkout::SettingValues settings_to_keep(const live::CrlOptions& options,
                                         checkout::SettingValues chosen,
                                         const checkout::Settings& settings);

}  // namespace certledger::deploy
