// Holds the wiring against Terraform's own view of it, which is a plan. Our reading of the
// configuration has no part in this, so a mistake in that reading cannot hide itself.
#pragma once

#include <set>
#include <string>

#include "access/assessment.hpp"

namespace certledger::access {

// Whether the module is given every client certificate that the plan keeps or issues. It takes one
// that it is not given for a leaver's.
Findings check_module_is_given_all(const Assessment& plan);

// A gateway whose list would stay as it is may not take the list at all. Only a trial can tell.
bool leaves_a_list_unproven(const Assessment& plan);

// A thumbprint of no certificate. A trial is a plan with it on the list, and is never applied.
Thumbprint probe_thumbprint();

// `left_to_hand` are the blocks of gateways that are known not to be wired yet. A warning says what
// the trial did not show.
Findings judge_trial(const Assessment& trial, const std::set<std::string>& left_to_hand = {});

Finding unproven_wiring(const std::string& why, Strings details = {});

}  // namespace certledger::access
