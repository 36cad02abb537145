// access::evidence_from, which verdict.hpp declares.
#include <algorithm>

#include "access/evidence.hpp"
#include "access/verdict.hpp"
#include "base/unicode.hpp"
#include "ledger/lookup.hpp"

namespace certledger::access {
namespace {

// An entry is one line of the ledger, which has a limit.
constexpr std::size_t certificates_per_entry = 300;

enum class News : std::uint8_t { none, refused, failed };

News news_in(const Verdict::Line& line, const Evidence& evidence, const Sighting& sighting) {
  const auto known = evidence.at(sighting.id);
  const bool is_new = sighting.added.contains(line.out->identity.thumbprint);
  // A revocation that nobody tracked gets evidence only from the run that deploys it.
  if (evidence.rollout == Rollout::unknown && !is_new && !line.out->record->is_compromised())
    return News::none;
  if (line.refused == Answer::yes)
    return line.is_listed && !known.refused ? News::refused : News::none;
  if (known.failed || !sighting.write_failed) return News::none;
  return is_new || !known.refused ? News::failed : News::none;
}

void add_entries(const Verdict::AtGateway& result, ledger::Statements& statements) {
  const auto& sighting = result.sighting;
  const auto plain = [](std::string_view text) { return escape_unplain(text, "\\"); };
  ledger::Evidence blank{plain(sighting.name), plain(sighting.id), sighting.at};
  const auto error = std::ranges::find(sighting.findings, Severity::error, &Finding::severity);
  if (error != sighting.findings.end()) blank.failure = error->code;

  std::set<std::string> ended;
  for (const auto& session : sighting.ended) ended.insert(plain(session.name));
  std::set<std::string> cut_off;
  for (const auto& name : ended) cut_off.insert(ledger::person_key(name));

  auto entry = blank;
  std::size_t named = 0;
  const auto count_one = [&] {
    if (++named < certificates_per_entry) return;
    statements.emplace_back(std::exchange(entry, blank));
    named = 0;
  };
  for (const auto& name : ended) {
    entry.ended.push_back(name);
    count_one();
  }
  for (const auto& line : result.lines) {
    const auto* record = line.out->record;
    if (record == nullptr || record->revokes.empty() || line.out->why != Out::Why::revoked)
      continue;
    const auto evidence = evidence_of(*record);
    const auto known = evidence.at(sighting.id);
    const auto news = news_in(line, evidence, sighting);
    const bool is_gone =
        sighting.open && line.refused == Answer::yes && line.disconnected == Answer::yes &&
        (news == News::refused || (known.tells_of_sessions && !known.disconnected) ||
         cut_off.contains(ledger::person_key(record->name)));
    if (news == News::refused) entry.refused.push_back(record->thumbprint);
    if (news == News::failed) entry.failed.push_back(record->thumbprint);
    if (is_gone) entry.disconnected.push_back(record->thumbprint);
    if (is_gone || news != News::none) count_one();
  }
  if (named > 0) statements.emplace_back(std::move(entry));
}

}  // namespace

Change evidence_from(const Verdict& verdict) {
  Change change;
  for (const auto& each : verdict.gateways) {
    // A mistyped id is left out, since nothing could ever put its failure right.
    const bool is_known =
        each.is_ours || (!each.sighting.gateway && !each.sighting.address.empty());
    if (is_known && !each.sighting.id.empty()) add_entries(each, change.statements);
  }
  return change;
}

}  // namespace certledger::access
