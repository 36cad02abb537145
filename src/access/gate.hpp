// The rules that a plan must pass. They read each gateway's planned list, never the variables:
// -var, a later auto file, a misspelt name and ignore_changes all bypass our file in silence.
#pragma once

#include "access/derivation.hpp"

namespace certledger::access {

struct GateResult {
  Findings findings;
  Findings room;  // Lists that are nearly full or too long, which pruning may mend.
  Strings examined;
  Strings left_out;  // Each with its reason.
  Strings leaving;   // Thumbprints, sorted.

  [[nodiscard]] Findings all_findings() const;
};

// Without a ledger, only the rules that need none. `to_sign` is the plan's derivation, if that is
// signed before the apply: the gate then counts on it, and does not repeat its findings.
//
// In a review, a finding is an error only if the plan does not show its effect on access, and what
// `certledger apply` puts right by itself is left out.
GateResult check_plan(const Assessment& plan, const Change* to_sign = nullptr);

}  // namespace certledger::access
