// What plan and apply share: their options, and how a judged plan is shown.
#pragma once

#include "cli/command.hpp"
#include "deploy/plan.hpp"
#include "system/process.hpp"

namespace certledger::cli {

struct PlanFlags {
  deploy::PlanRequest request;
  Strings terraform_arguments;
  bool verbose = false;
};

Options plan_options(PlanFlags& flags);
// The real Terraform, and the root module in the current directory. Interrupts wait while it lives.
struct TerraformHere {
  TerraformHere(const PlanFlags& flags, const deploy::Site& site, Context& context);

  sys::HeldInterrupts held;
  live::TerraformProgram terraform;
  deploy::RootModuleHere root;
};

// Who gains and loses access, and what is to be signed.
Report review_report(const deploy::JudgedPlan& plan, bool verbose);

}  // namespace certledger::cli
