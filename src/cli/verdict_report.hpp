// The few lines with which apply, enforce, revoke --now and check end.
#pragma once

#include "cli/context.hpp"
#include "deploy/enforce.hpp"

namespace certledger::cli {

// Shares what was written, says the verdict, and returns the exit status. `report` has what else
// the command says in a format other than text.
Status tell_verdict(const deploy::Outcome& outcome, Report report, Context& context);

// What `enforce` would do, given a look at the gateways.
Status tell_rehearsal(const deploy::Outcome& outcome, Report report, Context& context);

}  // namespace certledger::cli
