#include "access/outlook.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "gateway/crl.hpp"

namespace certledger::access {
namespace {

using Issuers = std::map<std::pair<std::string, std::string>, ledger::Issuer>;

Issuers issuers_in_use(const Assessment& state) {
  Issuers issuers;
  for (const auto& each : state.certificates) {
    const auto issuer = state.clients.issuer_of(each.thumbprint);
    if (each.cause == Cause::none && !issuer.empty() &&
        each.expires().value_or(state.options.now) >= state.options.now)
      issuers.try_emplace({issuer.name, issuer.key_id}, issuer);
  }
  return issuers;
}

// The CAs above the active certificates, and the servers that those CAs have signed. Of several
// certificates for one CA or server, the one that lasts longest counts.
std::map<std::string, crypto::Certificate> certificates_relied_on(const Assessment& state,
                                                                  const Verdict& verdict) {
  auto known = state.options.authorities;
  for (const auto& each : verdict.gateways) {
    if (const auto& gateway = each.sighting.gateway)
      known.insert(known.end(), gateway->roots.begin(), gateway->roots.end());
  }
  gateway::Authorities authorities;
  for (const auto& each : known) authorities.add(each);
  for (const auto& copy : state.input().holdings) {
    if (!copy.certificate.is_ca && !copy.certificate.allows_client_authentication)
      known.push_back(copy.certificate);
  }

  const auto issuers = issuers_in_use(state);
  std::map<std::string, crypto::Certificate> relied_on;
  for (const auto& each : known) {
    const auto serves = [&](const auto& used) {
      return each.is_ca ? authorities.leads_to(used.second, each.spki)
                        : each.issuer == used.second.name;
    };
    if (std::ranges::none_of(issuers, serves)) continue;
    auto& kept = relied_on.try_emplace(each.is_ca ? each.spki : each.subject, each).first->second;
    if (each.not_after > kept.not_after) kept = each;
  }
  return relied_on;
}

// The provider renews a certificate only during an apply. Half of the overlap is time enough for
// one.
Findings check_overlaps(const Assessment& state) {
  const auto& options = state.options;
  const Time soon{options.now.seconds + (options.overlap_days * seconds_per_day / 2)};
  Strings due;
  for (const auto& each : state.certificates) {
    if (options.overlap_days > 0 && each.copy != nullptr && each.cause == Cause::none &&
        each.copy->certificate.not_after < soon)
      due.push_back(each.label() + " on " + each.copy->certificate.not_after.date());
  }
  if (due.empty()) return {};
  return {failure("renewal-due",
                  "these certificates expire before long, and no apply has renewed them",
                  "run `certledger apply`, and hand out the new certificates", abridged(due))};
}

}  // namespace

Findings look_ahead(const Assessment& state, const Verdict& verdict) {
  auto findings = check_overlaps(state);
  for (const auto& [key, each] : certificates_relied_on(state, verdict)) {
    if (!gateway::is_due(each.not_before, each.not_after, state.options.now)) continue;
    findings.push_back(
        failure("expiring",
                fmt::format("the certificate of the {} {} expires on {}, and then {} can connect",
                            each.is_ca ? "CA" : "server", each.subject, each.not_after.date(),
                            each.is_ca ? "none of its clients" : "nobody"),
                each.is_ca ? "issue the CA's certificate again, or rotate the root, and give the "
                             "gateway the new one"
                           : "renew it, and give it to the server"));
  }
  return findings;
}

}  // namespace certledger::access
