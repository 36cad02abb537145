#include "cli/apply_summary.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace certledger::cli {
namespace {

// Each person gets the first of these that fits.
enum class Heading : std::uint8_t { returned, left, renewed, joined, got_one, lost_one };
constexpr std::array heading_words{
    "Returned", "Left", "Renewed", "Joined", "Got another certificate", "Lost one certificate"};

struct Mention {
  Heading heading;
  std::string remark;
};

std::map<std::string, Mention> people_in(const deploy::ApplyResult& result) {
  std::map<std::string, Mention> people;
  const auto mention = [&](const std::string& name, Heading heading,
                           const std::string& remark = "") {
    auto& known = people.try_emplace(name, Mention{heading, remark}).first->second;
    if (heading < known.heading) known = {heading, remark};
  };
  const auto& access = result.plan.access;
  for (const auto& each : access.losing)
    mention(each.name, each.keeps_another ? Heading::lost_one : Heading::left);
  for (const auto& each : access.renewing)
    mention(each.name, Heading::renewed,
            each.works_until ? " (the old certificate works until " + each.works_until->date() + ")"
                             : "");
  for (const auto& each : access.joining) {
    const auto issued = result.issued.find(each.address);
    if (issued == result.issued.end()) continue;
    const auto newcomer = each.returns ? Heading::returned : Heading::joined;
    mention(issued->second, each.has_another ? Heading::got_one : newcomer);
  }
  return people;
}

void tell_people(const deploy::ApplyResult& result, Console& console) {
  std::map<Heading, Strings> groups;
  for (const auto& [name, mention] : people_in(result))
    groups[mention.heading].push_back(name + mention.remark);
  // After a failure, the plan does not say what has happened.
  if (result.plan.read.snapshot.needs_apply && !result.applied) groups.clear();
  for (const auto& [heading, names] : groups)
    console.say(fmt::format("{}: {}", heading_words.at(static_cast<std::size_t>(heading)),
                            join(abridged(names, 20), ", ")));
}

}  // namespace

void tell_outcome(const deploy::ApplyResult& result, const deploy::ApplyRequest& request,
                  Context& context) {
  auto& console = context.console;
  console.say("");
  tell_people(result, console);
  if (result.list && !context.shared.share.commit)
    console.say("Wrote " + sys::display_path(*result.list));
  for (const auto& root : result.retired)
    console.say(fmt::format(
        "Retired {}. The next apply takes its certificates off the gateway's list.", root));
  for (const auto& root : result.retirable)
    console.say(
        fmt::format("No gateway here trusts {}. An admin can free its certificates' room with "
                    "`certledger retire`.",
                    root));
  if (result.outcome.verdict.status != Status::fine) return;
  if (request.plan.no_gateway) {
    console.say(
        "The gateway's state is still to be applied, and until it is, revoked certificates may "
        "work. Run `certledger apply` there.");
  } else if (!result.applied && result.signed_entries.empty()) {
    console.say("There is nothing to sign or apply.");
  }
}

}  // namespace certledger::cli
