#include "access/evidence.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/unicode.hpp"

namespace certledger::access {
namespace {

// Release e03cb0c wrote its evidence into revocations. It named an Azure gateway by its group and
// its name, and a CRL by its file's name.
std::string older_name_of(const std::string& id) {
  const auto parts = split(id, '/');
  if (id.starts_with("crl:") && parts.size() > 1) return "crl:" + std::string(parts.back());
  if (!id.starts_with("/subscriptions/") || parts.size() <= 5) return id;
  return std::string(parts[4]) + "/" + std::string(parts.back());
}

void take_older(const ledger::Revoke& revoke, Time at, Evidence& evidence) {
  for (const auto& gateway : revoke.failed_on) evidence.gateways[gateway] = {.failed = true};
  for (const auto& gateway : revoke.enforced_on) {
    auto& known = evidence.gateways[gateway];
    known = {known.refused.value_or(at)};
  }
}

void take_evidence(const ledger::Evidence& seen, const Thumbprint& thumbprint, Evidence& evidence) {
  const auto names = [&](const auto& all) { return std::ranges::binary_search(all, thumbprint); };
  auto known = evidence.at(seen.gateway);
  if (names(seen.failed)) known = {.failed = true};
  if (names(seen.refused)) known = {known.refused.value_or(seen.seen), {}, false, true};
  if (names(seen.disconnected)) known.disconnected = seen.seen;
  evidence.gateways.erase(older_name_of(seen.gateway));
  evidence.gateways[seen.gateway] = known;
}

}  // namespace

std::string_view name_of(Rollout rollout) {
  constexpr std::array names{"unknown", "pending", "failed", "deployed"};
  return names.at(static_cast<std::size_t>(rollout));
}

Evidence::AtGateway Evidence::at(const std::string& gateway_id) const {
  const auto id = escape_unplain(gateway_id, "\\");
  auto found = gateways.find(id);
  if (found == gateways.end()) found = gateways.find(older_name_of(id));
  return found == gateways.end() ? AtGateway() : found->second;
}

Evidence evidence_of(const Record& record) {
  Evidence evidence;
  for (const auto& entry : record.revokes) {
    const auto& revoke = *entry->as<ledger::Revoke>();
    if (revoke.tracked) evidence.rollout = Rollout::pending;
    take_older(revoke, entry->by.at, evidence);
  }
  for (const auto& entry : record.evidence)
    take_evidence(*entry->as<ledger::Evidence>(), record.thumbprint, evidence);
  for (const auto& [id, known] : evidence.gateways) {
    if (known.failed) evidence.rollout = Rollout::failed;
    if (known.refused && evidence.rollout != Rollout::failed) evidence.rollout = Rollout::deployed;
  }
  return evidence;
}

Findings check_no_failures(const Inventory& inventory) {
  std::set<std::string> failed;
  for (const auto* record : inventory.with(Standing::revoked)) {
    for (const auto& [id, known] : evidence_of(*record).gateways) {
      if (known.failed) failed.insert(id);
    }
  }
  Findings findings;
  for (const auto& gateway : failed) {
    findings.push_back(failure(
        "gateway-failed",
        "an update of " + gateway +
            " failed, so revoked certificates may work there although it shows them as listed",
        "run `certledger enforce`, which writes the list again and reads it back"));
  }
  return findings;
}

}  // namespace certledger::access
