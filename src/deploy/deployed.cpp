#include "deploy/deployed.hpp"

#include <fmt/format.h>

#include "access/drift.hpp"
#include "access/sessions.hpp"
#include "base/limits.hpp"
#include "importers/gateways.hpp"
#include "system/files.hpp"
#include "terraform/input.hpp"

namespace certledger::deploy {
namespace {

terraform::Snapshot deployed_in(std::string bytes) {
  if (terraform::looks_like_terraform(bytes)) {
    const auto document = terraform::read_json(bytes);
    if (importers::is_from_terraform(document.root()))
      return terraform::read_snapshot(document.root(), {});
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

Findings check_sessions(live::LiveGateway& live, const access::SessionRules& rules,
                        bool must_know) {
  std::set<std::string> names;
  try {
    for (const auto& session : live.sessions()) {
      if (!rules.has_active_certificate(session.name)) names.insert(session.name);
    }
  } catch (const Error& error) {
    return must_know ? as_warnings(error.findings()) : Findings();
  }
  if (names.empty()) return {};
  return {warning("connected-without-certificate",
                  fmt::format("{} connected to {} without an active certificate",
                              names.size() == 1 ? "someone is" : "these are", live.name()),
                  "`certledger enforce` disconnects those whose certificates are revoked. Record "
                  "any other's certificate with `certledger add`, unless they sign in another way",
                  abridged({names.begin(), names.end()}, 50))};
}

}  // namespace

terraform::Snapshot read_deployed(const std::string& path) {
  auto bytes = sys::read_input(path, limits::terraform_bytes);
  return reading(sys::input_name(path), [&] { return deployed_in(std::move(bytes)); });
}

LiveVerdict check_live(const FoundGateways& found, const ledger::Inventory& inventory) {
  LiveVerdict result{.all_read = !has_errors(found.findings)};
  auto findings = found.findings;
  const access::SessionRules rules(inventory, found.gate.now, "", {});
  terraform::Snapshot deployed;
  Strings strangers;
  for (const auto& live : found.gateways) {
    try {
      const auto gateway = live->read();
      deployed.gateways[live->name()] = {gateway, gateway};
      if (!found.serves(*gateway, inventory)) {
        strangers.push_back(live->name());
      } else {
        append(findings, check_sessions(*live, rules, !rules.people_to_disconnect().empty()));
      }
    } catch (const Error& error) {
      append(findings, error.findings());
      result.all_read = result.all_read && error.status() == Status::check_failed;
    }
  }
  if (!deployed.gateways.empty())
    result.verdict = access::check_drift({deployed, &inventory, found.gate});
  append(result.verdict.findings, std::move(findings));
  append(result.verdict.findings,
         check_strangers(strangers, strangers.size() == found.gateways.size()));
  return result;
}

}  // namespace certledger::deploy
