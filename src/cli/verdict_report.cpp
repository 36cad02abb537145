#include "cli/verdict_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "access/evidence.hpp"

namespace certledger::cli {
namespace {

using access::Answer;
using AtGateway = access::Verdict::AtGateway;

Strings names_of(const gateway::Sessions& sessions) {
  std::set<std::string> names;
  for (const auto& session : sessions) names.insert(session.name);
  return {names.begin(), names.end()};
}

std::vector<const access::Out*> newly_refused(const AtGateway& at) {
  std::vector<const access::Out*> added;
  for (const auto& line : at.lines) {
    if (line.refused == Answer::yes && at.sighting.added.contains(line.out->identity.thumbprint))
      added.push_back(line.out);
  }
  return added;
}

Strings labels_of(const std::vector<const access::Out*>& certificates) {
  Strings labels;
  for (const auto* each : certificates) labels.push_back(each->label());
  return abridged(labels, 20);
}

Answer worst_of(const AtGateway& at, Answer access::Verdict::Line::* question) {
  auto answer = at.sighting.gateway ? Answer::yes : Answer::not_seen;
  for (const auto& line : at.lines) answer = std::max(answer, line.*question);
  return answer;
}

// When a gateway that takes its time will have everything in force. Nothing if that has passed.
std::optional<Time> in_force_by(const AtGateway& at) {
  const auto& sighting = at.sighting;
  if (!sighting.gateway || sighting.gateway->delay_seconds == 0) return std::nullopt;
  Time latest;
  for (const auto& [out, refused, disconnected, is_listed] : at.lines) {
    if (!is_listed || out->record == nullptr) continue;
    const auto known = access::evidence_of(*out->record).at(sighting.id).refused;
    latest = std::max(latest, sighting.added.contains(out->identity.thumbprint)
                                  ? sighting.at
                                  : known.value_or(out->record->revoked_at));
  }
  const Time end{latest.seconds + sighting.gateway->delay_seconds};
  return end > sighting.at ? std::optional(end) : std::nullopt;
}

std::string_view state_of(const AtGateway& at) {
  const auto& sighting = at.sighting;
  const auto refused = worst_of(at, &access::Verdict::Line::refused);
  if (sighting.write_failed && refused != Answer::yes) return "failed";
  if (refused == Answer::not_seen) return "unknown";
  if (refused == Answer::no) return "lacking";
  return sighting.written ? "updated" : "unchanged";
}

std::string refusal_in_words(const AtGateway& at, const access::GateOptions& rules) {
  const auto state = state_of(at);
  if (state == "failed") return "its update failed";
  if (state == "unknown") return "what it refuses was not seen";
  if (state == "lacking") return "lacks a revocation";
  const auto& gateway = *at.sighting.gateway;
  if (!gateway.takes_certificates()) return "takes no certificates";
  if (!at.sighting.left_to_do.empty() && !gateway.expires && gateway.size() == 0)
    return "has no CRL yet";
  const auto limit = gateway.capacity(rules.limit);
  return fmt::format("{}, and refuses {}{}", at.sighting.left_to_do.empty() ? state : "written",
                     counted(gateway.size(), "revoked certificate"),
                     limit == 0 ? "" : fmt::format(", of at most {}", limit));
}

std::string sessions_in_words(const AtGateway& at) {
  if (!at.sighting.why_no_sessions.empty()) return at.sighting.why_no_sessions;
  const auto answer = worst_of(at, &access::Verdict::Line::disconnected);
  if (answer == Answer::no) return "someone who should be out is connected";
  return answer == Answer::yes ? "nobody who should be out is connected"
                               : "it is not known whether they are disconnected";
}

Strings lines_about(const AtGateway& at, const access::GateOptions& rules) {
  const auto& sighting = at.sighting;
  Strings lines{
      fmt::format("{}: {}; {}", sighting.name, refusal_in_words(at, rules), sessions_in_words(at))};
  if (const auto end = in_force_by(at))
    lines.push_back(
        fmt::format("  It may take until {} to have that in force. Run `certledger enforce` "
                    "again then, to end any session that was opened meanwhile.",
                    end->text()));
  if (const auto expires = sighting.gateway ? sighting.gateway->expires : std::nullopt)
    lines.push_back("  Its CRL expires on " + expires->date() + ".");
  if (!sighting.left_to_do.empty()) lines.push_back("  " + sighting.left_to_do);
  return lines;
}

std::string title_of(const deploy::Outcome& outcome) {
  const auto& verdict = outcome.verdict;
  auto answer = has_errors(outcome.standing->known.unseen) || verdict.gateways.empty()
                    ? Answer::not_seen
                    : Answer::yes;
  bool saw_sessions = true;
  bool has_files = false;
  for (const auto& at : verdict.gateways) {
    answer = std::max({answer, worst_of(at, &access::Verdict::Line::refused),
                       worst_of(at, &access::Verdict::Line::disconnected)});
    has_files = has_files || !at.sighting.left_to_do.empty();
    saw_sessions = saw_sessions && (at.sighting.why_no_sessions.empty() || !at.is_ours);
  }
  if (answer == Answer::no) return "Someone who should be out is not.";
  if (verdict.status == Status::fine && verdict.gateways.empty()) return "There is no gateway.";
  if (answer == Answer::not_seen || verdict.status == Status::cannot_check)
    return "It is not known whether everyone who should be out is out.";
  if (verdict.status != Status::fine) return "Something needs attention.";
  if (has_files) return "Every revocation is written, and the rest is up to the server.";
  return saw_sessions ? "Everyone who should be out is refused and disconnected."
                      : "Everyone who should be out is refused.";
}

Json gateway_as_json(const AtGateway& at, const std::vector<const access::Out*>& added,
                     const gateway::Sessions& ended) {
  const auto named = [](const access::Out& out) {
    return std::move(
        Json::object().set("name", out.name).set("thumbprint", out.identity.thumbprint.hex()));
  };
  auto additions = Json::array();
  for (const auto* out : added) additions.push(named(*out));
  auto certificates = Json::array();
  for (const auto& line : at.lines) {
    if (line.out->why == access::Out::Why::unlisted && line.disconnected == Answer::yes) continue;
    certificates.push(std::move(named(*line.out)
                                    .set("refused", name_of(line.refused))
                                    .set("disconnected", at.sighting.why_no_sessions.empty()
                                                             ? name_of(line.disconnected)
                                                             : "not-asked")));
  }
  const auto& sighting = at.sighting;
  auto json = Json::object();
  json.set("name", sighting.name)
      .set("id", sighting.id)
      .set("gateway", sighting.address.empty() ? sighting.name : sighting.address)
      .set("ok", at.answer == Answer::yes)
      .set("state", state_of(at))
      .set("listed", sighting.gateway ? sighting.gateway->size() : 0)
      .set("written", sighting.written)
      .set("added", std::move(additions))
      .set("disconnected", names_of(ended))
      .set("certificates", std::move(certificates));
  if (const auto end = in_force_by(at)) json.set("in_force_by", end->text());
  return json;
}

}  // namespace

Status tell_verdict(const deploy::Outcome& outcome, Report report, Context& context) {
  auto& console = context.console;
  access::Verdict total{.findings = outcome.verdict.findings, .status = outcome.verdict.status};
  total.add(outcome.verdict.scope.room);
  auto gateways = Json::array();
  Section section{"Gateways"};
  for (const auto& at : outcome.verdict.gateways) {
    const auto& sighting = at.sighting;
    if (sighting.written) console.mark_written();
    console.list(sighting.name + " now refuses:", labels_of(newly_refused(at)));
    console.list("Disconnected from " + sighting.name + ":",
                 abridged(names_of(sighting.ended), 20));
    for (auto& line : lines_about(at, context.deployment.rules))
      section.items.push_back({std::move(line)});
    gateways.push(gateway_as_json(at, newly_refused(at), sighting.ended));
  }
  if (!outcome.evidence.empty()) console.mark_written();
  const auto shared = context.share(report, true);
  total.add(shared.findings, shared.failure);

  const bool is_text = !context.shared.format;
  if (is_text || context.wants_json()) {
    for (const auto& item : section.items) console.say(item.text);
    console.show(total.findings);
  }
  if (outcome.standing) report.title = title_of(outcome);
  if (outcome.standing && is_text) console.say(report.title);
  if (is_text) return total.status;

  append(report.findings, total.findings);
  report.sections.push_back(std::move(section));
  report.facts.set("gateways", std::move(gateways)).set("recorded", !outcome.evidence.empty());
  constexpr std::array verdicts{"yes", "no", "not-seen", "not-seen"};
  report.facts.set("verdict", verdicts.at(static_cast<std::size_t>(outcome.verdict.status)));
  console.report(std::move(report));
  return total.status;
}

Status tell_rehearsal(const deploy::Outcome& outcome, Report report, Context& context) {
  auto& console = context.console;
  access::Verdict total;
  auto gateways = Json::array();
  for (const auto& at : outcome.verdict.gateways) {
    const auto& sighting = at.sighting;
    total.add(sighting.findings, sighting.status);
    if (!sighting.gateway) continue;
    std::vector<const access::Out*> lacking;
    for (const auto& line : at.lines) {
      if (line.refused == Answer::no && !line.is_listed &&
          line.out->why == access::Out::Why::revoked)
        lacking.push_back(line.out);
    }
    const auto ending = access::sessions_to_end(*outcome.standing->roll, sighting);
    console.list("To add to " + sighting.name + ":", labels_of(lacking));
    console.list("To disconnect from " + sighting.name + ":", names_of(ending));
    if (lacking.empty()) console.say("There is nothing to add to " + sighting.name + ".");
    gateways.push(gateway_as_json(at, lacking, ending));
  }
  total.add(as_warnings(outcome.standing->known.unseen));
  if (outcome.verdict.gateways.empty()) total = outcome.verdict;
  console.show(total.findings);
  console.note("dry run: nothing was written");
  report.findings = total.findings;
  report.facts.set("gateways", std::move(gateways)).set("recorded", false);
  if (context.wants_json()) console.report(std::move(report));
  return total.status;
}

}  // namespace certledger::cli
