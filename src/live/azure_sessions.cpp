#include "live/azure_sessions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "base/json.hpp"
#include "live/azure_actions.hpp"
#include "live/azure_hub.hpp"

namespace certledger::live {
namespace {

constexpr std::size_t most_ids_in_hint = 20;
constexpr const char* in_the_portal =
    "the portal lists and ends them, under Point-to-site Sessions";

const AzureAction& ending_action(const AzureResource& holder) {
  return is_azure_hub_gateway_id(holder.id()) ? azure_actions::end_hub_sessions
                                              : azure_actions::end_sessions;
}

std::string ending_request(const Sessions& sessions) {
  Strings ids;
  for (const auto& session : sessions) ids.push_back(session.id);
  return replace_all(Json::object().set("vpnConnectionIds", ids).text(), "\n", "");
}

Findings by_hand(const Error& error, const std::string& how) {
  auto findings = error.findings();
  findings.back().hint += ". By hand, " + how;
  return findings;
}

Findings not_ended(const Error& error, const AzureResource& holder, const Sessions& left) {
  if (left.size() > most_ids_in_hint) return by_hand(error, in_the_portal);
  return by_hand(error, fmt::format("`{}` ends them", holder.command_to(ending_action(holder),
                                                                        ending_request(left))));
}

Sessions sessions_of_gateway(const AzureResource& holder) {
  Sessions sessions;
  const auto listed = holder.list(azure_actions::list_sessions);
  for (const auto& each : listed.items) {
    sessions.push_back({std::string(each["vpnConnectionId"].text()),
                        std::string(each["vpnUserName"].text()),
                        Time::parse(each["vpnConnectionTime"].text())});
  }
  return sessions;
}

}  // namespace

Sessions AzureSessions::list_on(const AzureResource& holder) const {
  auto sessions = is_azure_hub_gateway_id(holder.id()) ? sessions_of_hub(holder, container_)
                                                       : sessions_of_gateway(holder);
  // If Azure renamed these fields, everyone would seem to be a stranger.
  const auto is_empty = [](const std::string& text) { return text.empty(); };
  if (std::ranges::any_of(sessions, is_empty, &Session::id) ||
      (!sessions.empty() && std::ranges::all_of(sessions, is_empty, &Session::name)))
    throw odd_answer({"list the sessions of " + holder.name()}, "lacks their ids or their names");
  return sessions;
}

Sessions AzureSessions::list(std::vector<AzureResource> holders) {
  holders_ = std::move(holders);
  holder_of_.clear();
  Sessions all;
  Findings failures;
  for (std::size_t index = 0; index < holders_.size(); ++index) {
    try {
      for (auto& session : list_on(holders_[index])) {
        if (holder_of_.emplace(session.id, index).second) all.push_back(std::move(session));
      }
    } catch (const Error& error) {
      append(failures, by_hand(error, in_the_portal));
    }
  }
  if (failures.empty()) return all;
  if (all.empty()) throw Error(Status::cannot_check, std::move(failures));
  throw SessionsInPart(std::move(failures), std::move(all));
}

// Azure's list is up to five minutes old, and one id that is no longer connected can fail the whole
// request. So after a failure, those that are still listed are tried again, if they are fewer.
void AzureSessions::end_on(const AzureResource& holder, Sessions left, Disconnected& result) const {
  while (!left.empty()) {
    std::set<std::string> open;
    std::optional<Error> failed;
    try {
      std::ignore = holder.act(ending_action(holder), ending_request(left));
    } catch (const AzError& error) {
      failed = error;
      if (error.kind != AzError::Kind::failed)
        throw Error(error.status(), not_ended(error, holder, left));
      for (const auto& session : list_on(holder)) open.insert(session.id);
    }
    const auto gone = std::ranges::stable_partition(
        left, [&](const Session& each) { return open.contains(each.id); });
    if (failed && gone.empty()) throw Error(failed->status(), not_ended(*failed, holder, left));
    result.ended.insert(result.ended.end(), gone.begin(), gone.end());
    left.erase(gone.begin(), gone.end());
  }
}

Disconnected AzureSessions::end(const Sessions& sessions) {
  std::map<std::size_t, Sessions> by_holder;
  for (const auto& session : sessions) by_holder[holder_of_.at(session.id)].push_back(session);
  Disconnected result;
  for (auto& [index, own] : by_holder) {
    try {
      end_on(holders_[index], std::move(own), result);
    } catch (const Error& error) {
      append(result.failures, error.findings());
    }
  }
  return result;
}

}  // namespace certledger::live
