#include "live/azure_sessions.hpp"

#include <fmt/format.h>

#include "base/json.hpp"

namespace certledger::live {
namespace {

constexpr const char* list_action = "getVpnClientConnectionHealth";
constexpr const char* end_action = "disconnectVirtualNetworkGatewayVpnConnections";
constexpr const char* example_ids = R"({"vpnConnectionIds": ["ID"]})";

Error by_hand(const Error& error, const std::string& commands) {
  auto findings = error.findings();
  findings.back().hint += ". By hand, " + commands;
  return {error.status(), std::move(findings)};
}

}  // namespace

Sessions list_sessions(const AzureResource& gateway) {
  try {
    const auto answer = gateway.act(list_action, "list the sessions of");
    const auto root = answer.document.root();
    const auto all = root["value"].exists() ? root["value"] : root["properties"]["value"];
    if (!all.exists()) {
      throw cannot_check("Azure's answer has no list of the sessions of " + gateway.name(),
                         "look at them in the portal, under Point-to-site Sessions");
    }
    Sessions sessions;
    for (const auto& each : all.items("Azure's list of sessions")) {
      sessions.push_back({std::string(each["vpnConnectionId"].text()),
                          std::string(each["vpnUserName"].text()),
                          Time::parse(each["vpnConnectionTime"].text())});
    }
    return sessions;
  } catch (const Error& error) {
    throw by_hand(error,
                  fmt::format("`{}` lists them, and `{}` ends one", gateway.command_to(list_action),
                              gateway.command_to(end_action, example_ids)));
  }
}

void end_sessions(const AzureResource& gateway, const Sessions& sessions) {
  Strings ids;
  for (const auto& session : sessions) ids.push_back(session.id);
  const auto body = replace_all(Json::object().set("vpnConnectionIds", ids).text(), "\n", "");
  try {
    std::ignore = gateway.act(end_action, "end sessions on", body);
  } catch (const Error& error) {
    throw by_hand(error, fmt::format("`{}` ends them", gateway.command_to(end_action, body)));
  }
}

void require_no_hub_sessions(const AzureResource& configuration, terraform::Node as_read) {
  Findings findings;
  for (const auto& each :
       as_read["properties"].any_case("p2sVpnGateways").items("the hubs' gateways")) {
    const std::string id(each["id"].text());
    if (!is_azure_hub_gateway_id(id)) {
      throw cannot_check(configuration.name() + " names a hub's gateway by an id that is not valid",
                         "look at the sessions in the portal, under the hub's User VPN");
    }
    const AzureResource hub(id, id.substr(id.rfind('/') + 1), configuration.timeout());
    const auto commands = fmt::format(
        "`{}` lists them into a blob, and `{}` ends one",
        hub.command_to("getP2sVpnConnectionHealthDetailed", R"({"outputBlobSasUrl": "URL"})"),
        hub.command_to("disconnectP2sVpnConnections", example_ids));
    try {
      const auto answer = hub.act("getP2sVpnConnectionHealth", "count the sessions of");
      const auto health = answer.document.root()["properties"]["vpnClientConnectionHealth"];
      if (health["vpnClientConnectionsCount"].integer() == 0) continue;
      findings.push_back(failure(
          "sessions-unknown",
          fmt::format("cannot tell who is connected to {}: Virtual WAN says so only in a storage "
                      "blob",
                      hub.name()),
          commands));
    } catch (const Error& error) {
      append(findings, by_hand(error, commands).findings());
    }
  }
  if (!findings.empty()) throw Error(Status::cannot_check, std::move(findings));
}

}  // namespace certledger::live
