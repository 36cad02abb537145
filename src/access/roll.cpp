#include "access/roll.hpp"

#include <algorithm>
#include <limits>

#include "access/evidence.hpp"
#include "access/leavers.hpp"
#include "base/unicode.hpp"
#include "crypto/subject.hpp"
#include "ledger/lookup.hpp"

namespace certledger::access {
namespace {

constexpr Time end_of_time{std::numeric_limits<std::int64_t>::max()};

std::optional<Out::Why> why_on_the_roll(const AssessedCertificate& each, bool returned, Time now) {
  if (each.is_shut_out()) return Out::Why::revoked;
  if (each.is_revoked()) return Out::Why::unlisted;
  if (each.expires().value_or(now) < now) return std::nullopt;
  if (each.cause == Cause::absent) return Out::Why::removed;
  return returned ? std::optional(Out::Why::returned) : std::nullopt;
}

// The last moment at which the gateway may have let this certificate open a session.
Time worked_until(const Out& out, bool is_listed, const Refusing& refusing) {
  if (out.record == nullptr || out.record->is_active() ||
      refusing.just_listed.contains(out.identity.thumbprint))
    return end_of_time;
  const auto& record = *out.record;
  const auto evidence = evidence_of(record);
  const auto here = evidence.at(refusing.gateway_id);
  const auto& since = here.refused;
  // Without evidence, only the holder of a renewed certificate gets the benefit of the doubt, and
  // not where an update has failed.
  const bool is_renewed = record.revocation && record.revocation->reason == Reason::superseded;
  const bool is_doubtful = record.is_compromised() || here.failed || refusing.had_failed ||
                           (evidence.rollout != Rollout::unknown && !is_renewed);
  if (!since && is_doubtful && is_listed) return end_of_time;
  return {since.value_or(record.revoked_at).seconds + refusing.gateway->delay_seconds};
}

bool may_have_opened(const Out& out, const gateway::Session& session, bool is_listed,
                     const Refusing& refusing) {
  const auto until =
      std::min(worked_until(out, is_listed, refusing), out.expires.value_or(end_of_time));
  if (session.since) return *session.since <= until;
  return until > refusing.now ||
         (is_listed && out.record != nullptr && out.record->is_compromised());
}

}  // namespace

Roll::Roll(const Assessment& state) {
  const auto now = state.options.now;
  const auto returned = returned_leavers(state);
  for (const auto& each : state.certificates) {
    if (!each.is_known()) continue;
    Named named{each.copy != nullptr
                    ? each.copy->certificate.common_name
                    : crypto::common_name_in(each.record->cert.subject).value_or("")};
    if (const auto why = why_on_the_roll(each, std::ranges::count(returned, &each) > 0, now)) {
      named.out = out_.size();
      out_.push_back({state.clients.identity_of(each.thumbprint), each.name, *why, each.record,
                      each.expires()});
    } else if (each.expires().value_or(now) < now) {
      continue;
    }
    for (const auto& key :
         std::set{ledger::person_key(each.name), ledger::person_key(named.common_name)}) {
      if (!key.empty()) named_.emplace(key, named);
    }
  }
}

gateway::Identities Roll::identities() const {
  gateway::Identities all;
  for (const auto& each : out_) all.push_back(each.identity);
  return all;
}

bool Roll::needs_sessions() const {
  return std::ranges::any_of(out_, [](const Out& each) { return each.why != Out::Why::unlisted; });
}

bool Roll::knows(const std::string& session_name) const {
  return named_.contains(ledger::person_key(session_name));
}

Suspicion Roll::suspicion_of(const gateway::Session& session, const gateway::Refusals& refusals,
                             const Refusing& refusing) const {
  const auto [first, last] = named_.equal_range(ledger::person_key(session.name));
  // Where two people's names differ only in case, the certificates' own spelling tells them apart.
  const auto spelling = escape_unplain(session.name, "\\");
  const auto is_exact = [&](const auto& each) { return each.second.common_name == spelling; };
  const bool any_is_exact = std::any_of(first, last, is_exact);

  Suspicion suspicion{.is_certain = true};
  for (auto each = first; each != last; ++each) {
    const auto& [common_name, out] = each->second;
    if (any_is_exact && !is_exact(*each) && !common_name.empty()) continue;
    if (out) suspicion.certificates.push_back(&out_[*out]);
    suspicion.is_certain = suspicion.is_certain && out;
  }
  if (!suspicion.is_certain) {
    std::erase_if(suspicion.certificates, [&](const Out* out) {
      return !may_have_opened(*out, session, refusals.contains(out->identity.thumbprint), refusing);
    });
  }
  return suspicion;
}

}  // namespace certledger::access
