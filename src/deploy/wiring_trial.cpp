#include "deploy/wiring_trial.hpp"

#include <fmt/format.h>

#include "access/bans.hpp"
#include "access/wiring_proof.hpp"
#include "live/configuration.hpp"
#include "terraform/other_roots.hpp"

namespace certledger::deploy {
namespace {

// A provider's error says "with" which resource it happened, and is about a login or the network.
bool is_about_wiring(std::string_view error) {
  const auto title = error.substr(0, error.find('\n'));
  if (contains(title, "condition failed") || contains(title, "Cycle"))
    return contains(error, "certledger") || contains(error, "revocations");
  return !contains(error, "\n  with ") &&
         (contains(error, "revocations.tf line") || contains(error, "revocations/main.tf line"));
}

Finding explain_failure(const std::string& program, std::string_view errors) {
  std::string ours;
  for (auto at = errors.find("Error: "); at != std::string_view::npos;) {
    const auto next = errors.find("\nError: ", at);
    const auto error = errors.substr(at, next - at);
    if (is_about_wiring(error)) ours += error;
    at = next == std::string_view::npos ? next : next + 1;
  }
  if (ours.empty())
    return access::unproven_wiring(program + " cannot plan here", lines_said(errors, 8));
  return failure("wrong-wiring", program + " cannot plan a revocation with this wiring",
                 "mend what it reports, and run this command again", lines_said(ours, 40));
}

}  // namespace

Strings lines_said(std::string_view text, std::size_t most) {
  Strings lines;
  for (const auto line : split(text, '\n')) {
    if (!trim(line).empty()) lines.emplace_back(line);
  }
  return abridged(lines, most);
}

WiringTrial try_wiring(live::Terraform& terraform, const ListVariable& variable,
                       const TrialInputs& inputs) {
  auto list = terraform::revoked_list(inputs.inventory);
  terraform::leave_out_issued_by(list, inputs.inventory, inputs.other_roots);
  list.push_back({"certledger-probe", access::probe_thumbprint()});
  // The module's own guards would stop the plan before it shows whom they are about.
  const auto tried =
      terraform.try_plan(variable(list, {.allow_mass_revoke = true, .records_new = true}));
  if (!tried.plan) return {{explain_failure(terraform.program(), tried.errors)}};
  return {access::judge_trial({*tried.plan, &inputs.inventory, inputs.rules}, inputs.left_to_hand),
          tried.plan->revocations};
}

Findings try_wiring(live::Terraform& terraform, RootModule& root,
                    const ledger::Inventory& inventory, const access::GateOptions& rules) {
  const auto variable = [&](const terraform::RevokedList& list, terraform::ModuleOptions options) {
    return root.list_variable(inventory, list, std::move(options));
  };
  return try_wiring(terraform, variable, {inventory, rules, root.list().options.other_roots})
      .findings;
}

Findings check_wiring(const Deployment& deployment, LedgerInGit& ledger) try {
  if (!deployment.owns_directory || !deployment.terraform.directory.empty() ||
      live::read_configuration().empty())
    return {};
  const sys::HeldInterrupts held;
  live::TerraformProgram terraform(deployment.terraform, {.needs_refresh = false});
  RootModuleHere root(deployment, ledger, terraform);
  if (!root.list().declared) return {};
  const auto now = ledger.now();
  return try_wiring(terraform, root, access::with_covered(ledger.inventory(), now),
                    deployment.rules_at(now));
} catch (const Error& error) {
  return {access::unproven_wiring(error.what())};
}

}  // namespace certledger::deploy
