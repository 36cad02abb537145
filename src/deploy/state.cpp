#include "deploy/state.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "access/freshness.hpp"
#include "base/limits.hpp"
#include "importers/gateways.hpp"
#include "live/configuration.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "terraform/input.hpp"

namespace certledger::deploy {
namespace {

// A state that hangs must not keep the gateways waiting.
constexpr std::int64_t state_seconds = 30;

Findings state_unseen(const std::string& cause, const std::string& hint) {
  return {failure(
      "state-unseen",
      "Terraform's state was not seen, and it may show someone who should be out: " + cause, hint)};
}

terraform::Snapshot deployed_in(std::string bytes, const terraform::Selection& selection) {
  if (terraform::looks_like_terraform(bytes)) {
    const auto document = terraform::read_json(bytes);
    if (importers::is_from_terraform(document.root()))
      return terraform::read_snapshot(document.root(), selection);
  }
  terraform::Snapshot snapshot;
  const auto gateways = importers::read_gateways(std::move(bytes));
  for (const auto& gateway : gateways) {
    auto name = gateway.id.substr(gateway.id.rfind('/') + 1);
    if (snapshot.gateways.contains(name)) name = gateway.id;
    if (name.empty() || snapshot.gateways.contains(name)) {
      name = gateways.size() == 1 ? "the gateway"
                                  : fmt::format("gateway {}", snapshot.gateways.size() + 1);
    }
    const auto shared = std::make_shared<const gateway::AzureGateway>(gateway);
    snapshot.gateways[name] = {shared, shared};
  }
  return snapshot;
}

}  // namespace

SeenState pull_state(const Deployment& deployment, Gateways& gateways) {
  auto how = deployment.terraform;
  if (!live::has_terraform(how.directory.empty() ? "." : how.directory)) return {};
  if (deployment.takes_crl() || !deployment.gateway_ids().empty())
    how.state_time_limit = state_seconds;
  try {
    const sys::HeldInterrupts held;
    return {live::TerraformProgram(how, {}, &gateways.crls.keys()).pull_state()};
  } catch (const Error& error) {
    return {{}, error.findings().front()};
  }
}

Findings keep_if_ours(SeenState& state, const Deployment& deployment,
                      const ledger::Inventory& inventory, bool needs_clients) {
  if (state.failure) return state_unseen(state.failure->message, state.failure->hint);
  const auto* elsewhere = "run this command where `terraform state pull` shows the certificates";
  const auto missing = [&](const std::string& cause) {
    return has_seen_a_state(inventory) ? state_unseen(cause, elsewhere) : Findings();
  };
  if (!state.snapshot) return missing("there is none here");

  state.snapshot->fresh = state.snapshot->fresh || access::is_fresh(*state.snapshot, inventory);
  const access::Assessment assessment(*state.snapshot, &inventory, deployment.rules);
  const bool holds_ours = std::ranges::any_of(assessment.certificates, [](const auto& each) {
    return each.copy != nullptr && each.record != nullptr;
  });
  const auto& lineage = state.snapshot->lineage;
  if (!deployment.owns_directory && !holds_ours &&
      (lineage.empty() || lineage != inventory.state.lineage)) {
    state.snapshot.reset();
    return missing("the one here is another ledger's");
  }
  if (!assessment.clients.is_issuing_state())
    return needs_clients ? missing("the one here holds no client certificate") : Findings();
  const auto refusals = access::check_state(assessment);
  if (!has_errors(refusals)) return {};
  state.snapshot.reset();
  return state_unseen(refusals.front().message, refusals.front().hint);
}

bool has_seen_a_state(const ledger::Inventory& inventory) {
  return std::ranges::any_of(inventory.records,
                             [](const auto& each) { return !each.second.cert.from.empty(); });
}

terraform::Snapshot read_deployed(const std::string& path, const terraform::Selection& selection) {
  auto bytes = sys::read_input(path, limits::terraform_bytes);
  return reading(sys::input_name(path), [&] { return deployed_in(std::move(bytes), selection); });
}

}  // namespace certledger::deploy
