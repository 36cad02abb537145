// The options of the commands that keep a CRL current.
#pragma once

#include "cli/command.hpp"
#include "live/crls.hpp"

namespace certledger::cli {

// --crl and --crl-variable, which have settings.
Options crl_place_options(live::CrlOptions& target);
// Those, and --ca and --ca-key.
Options crl_options(live::CrlOptions& target);
// Lets an encrypted key take its password from CERTLEDGER_PASSWORD or the terminal.
live::CrlOptions with_passwords(live::CrlOptions options, Context& context);

}  // namespace certledger::cli
