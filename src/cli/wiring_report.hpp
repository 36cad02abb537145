// What adopt says about the wiring.
#pragma once

#include "cli/console.hpp"
#include "deploy/adopt.hpp"

namespace certledger::cli {

void show_wiring_changes(const deploy::WiringPlan& plan, Console& console);
void tell_next_steps(const deploy::AdoptResult& result, bool commits, Console& console);

}  // namespace certledger::cli
