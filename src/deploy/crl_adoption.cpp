#include "deploy/crl_adoption.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "edit/import_rules.hpp"
#include "gateway/crl.hpp"
#include "gateway/serials.hpp"
#include "system/paths.hpp"

namespace certledger::deploy {
namespace {

using checkout::Setting;
constexpr const char* usual_crl_file = "crl.pem";

// Azure brings its own server certificate, so one from the clients' CA is some other server's.
bool has_own_server(const terraform::Snapshot& state) {
  std::array<std::set<std::string>, 2> issuers;  // Of servers, and of clients.
  for (const auto& held : state.holdings) {
    if (!held.certificate.is_ca)
      issuers.at(held.certificate.allows_client_authentication ? 1 : 0)
          .insert(held.certificate.issuer);
  }
  return std::ranges::any_of(issuers[0],
                             [&](const auto& issuer) { return issuers[1].contains(issuer); });
}

Findings check_signers(const terraform::Snapshot& state,
                       const std::vector<gateway::IssuerUse>& uses) {
  Findings findings;
  for (const auto& ca : state.crl.issuers) {
    const bool has_clients = std::ranges::any_of(uses, [&](const gateway::IssuerUse& use) {
      return use.has_active && gateway::is_same_issuer(use.issuer, gateway::identity_of(ca));
    });
    if (has_clients && !crypto::may_sign_crls(ca)) findings.push_back(gateway::lacks_crl_sign(ca));
  }
  return as_warnings(gateway::about("a CRL", std::move(findings)));
}

access::Change live_revocations(const terraform::Snapshot& state,
                                const ledger::Inventory& inventory, live::CrlOptions options) {
  // Whatever the state carries counts, whether or not a variable put it there.
  if (!state.crl.carriers.empty()) options.variable = options.variable.value_or("crl");
  importers::Serials serials;
  try {
    for (const auto& [name, store] : live::CrlPlaces(options, {}).stores(&state, inventory)) {
      for (const auto& crl : store->review().valid)
        std::ranges::move(edit::serials_of(crl), std::back_inserter(serials));
    }
  } catch (const Error& error) {
    auto findings = as_warnings(error.findings());
    for (auto& finding : findings) finding.message.insert(0, "the live CRL was not imported: ");
    return {.findings = findings};
  }
  auto match = edit::match_serials(inventory, {}, serials);
  return {edit::import_rows(inventory, match.revocations,
                            edit::new_serials(std::move(match.unmatched), inventory))
              .statements};
}

}  // namespace

bool takes_crls(const terraform::Snapshot& state, const live::CrlOptions& options) {
  return !state.crl.endpoints.empty() || options.file || options.variable ||
         (state.gateways.empty() && (!state.crl.carriers.empty() || has_own_server(state)));
}

CrlAdoption adopt_crls(const terraform::Snapshot& state, const ledger::Inventory& inventory,
                       const live::CrlOptions& options) {
  const auto uses = gateway::issuers_in(inventory);
  const auto& endpoints = state.crl.endpoints;
  CrlAdoption adoption;
  auto& advice = adoption.advice;
  auto wanted = options;
  if (endpoints.empty() && !options.file && !options.variable) {
    wanted.file = sys::absolute_path(usual_crl_file);
    adoption.settings[Setting::crl] = {usual_crl_file};
  }
  for (const auto& [address, endpoint] : endpoints) {
    if (!endpoint.before) continue;
    adoption.gateways.push_back(address + ", an AWS Client VPN endpoint");
    adoption.settings[Setting::gateway_id].push_back(endpoint.before->id);
  }
  if (!endpoints.empty()) {
    advice.emplace_back(
        "The configuration needs no change: `certledger apply` imports the CRL with your own "
        "`aws`, whenever the revocations change. Each import resets the endpoint's connections.");
  }
  if (wanted.file) {
    const auto file = sys::display_path(*wanted.file);
    adoption.gateways.push_back(file + ", the CRL of a server such as OpenVPN");
    advice.push_back(fmt::format(
        "`certledger apply` keeps {0} current. Get that file to the server after each change, and "
        "name it there, as with OpenVPN's `crl-verify {0}`.",
        file));
    advice.emplace_back(
        "Or let Terraform deliver it: declare a string variable with no default, give it to the "
        "resource that reaches the server, and replace the setting crl with crl-variable = "
        "\"NAME\".");
  }
  if (options.variable)
    adoption.gateways.push_back("var." + *options.variable + ", the CRL that Terraform delivers");
  advice.emplace_back(
      "From now on run `certledger apply`. A plain `terraform apply` cannot sign a CRL, so whoever "
      "it removes keeps their access until the next `certledger apply`.");
  advice.emplace_back(
      "Run `certledger plan --check` every night. It fails when someone was removed that way, and "
      "two months before the CRL expires, which would lock everyone out.");
  adoption.revocations = live_revocations(state, inventory, wanted);
  append(adoption.revocations.findings, check_signers(state, uses));
  return adoption;
}

}  // namespace certledger::deploy
