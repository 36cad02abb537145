// A plan in a reviewer's words: who gains and loses access, and what the gate made of it.
#pragma once

#include "access/access_change.hpp"
#include "access/gate.hpp"
#include "cli/report.hpp"

namespace certledger::cli {

// Adds the section "Access", and the JSON key `access`.
void report_access(Report& report, const access::AccessChange& change);

// Adds what a check examined and left out: as sections if it passed, and always as JSON keys.
void report_scope(Report& report, const access::GateResult& result, bool verbose = true);

// The result, and for a plan that passes, its effect on access and what was examined.
Report plan_report(const terraform::Snapshot& plan, const access::AccessChange& change,
                   access::GateResult result, bool has_ledger, bool verbose = true);

}  // namespace certledger::cli
