// What plan and apply share: their options, and how a judged plan is shown.
#pragma once

#include "cli/command.hpp"
#include "deploy/planner.hpp"

namespace certledger::cli {

struct PlanFlags {
  deploy::PlanRequest request;
  Strings other_roots;
  bool verbose = false;
};

Options plan_options(PlanFlags& flags);
// Reads the files that the flags name, and adds what depends on where the output goes.
deploy::PlanRequest plan_request(const PlanFlags& flags, Context& context);
live::Announce announcer(Console& console);

// Who gains and loses access, and what is to be signed.
Report review_report(const deploy::JudgedPlan& plan, bool verbose);

}  // namespace certledger::cli
