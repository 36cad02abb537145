#include "live/azure_rights.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "live/azure_actions.hpp"
#include "live/azure_hub.hpp"

namespace certledger::live {
namespace {

// What one role takes away, another can still give.
bool roles_allow(const AzureList& roles, const std::string& right) {
  const auto names = [&](terraform::Node patterns) {
    return std::ranges::any_of(patterns.items("a role's actions"), [&](terraform::Node pattern) {
      return glob_matches(lower(pattern.text()), lower(right));
    });
  };
  return std::ranges::any_of(roles.items, [&](terraform::Node role) {
    return names(role["actions"]) && !names(role["notActions"]);
  });
}

// Nothing if Azure does not tell. It refuses to answer a login that has no role there at all.
std::optional<AzureList> roles_on(const AzureResource& asker, const std::string& scope) {
  try {
    return asker.permissions_on(scope);
  } catch (const AzError& error) {
    if (error.kind == AzError::Kind::forbidden) return AzureList();
    return std::nullopt;
  }
}

void find_lacking(Strings& lacking, const AzureResource& asker, const std::string& scope,
                  const Strings& rights) {
  const auto roles = scope.starts_with("/subscriptions/") ? roles_on(asker, scope) : std::nullopt;
  for (const auto& right : rights) {
    if (roles && !roles_allow(*roles, right))
      lacking.push_back(fmt::format("{} on {}", right, scope.substr(scope.rfind('/') + 1)));
  }
}

Strings rights_to(const AzureResource& resource, std::initializer_list<AzureAction> actions) {
  Strings rights;
  for (const auto& action : actions) rights.push_back(resource.right(action.operation()));
  return rights;
}

Strings lacking_to_update(const AzureResource& gateway, const AzureList& roles,
                          terraform::Node as_read, bool has_radius) {
  Strings lacking{gateway.right("write")};
  if (has_radius) lacking.push_back(gateway.right(azure_actions::radius_secrets.operation()));
  std::erase_if(lacking, [&](const auto& right) { return roles_allow(roles, right); });
  std::set<std::pair<std::string, std::string>> joined;
  for (const auto each : as_read["properties"]["ipConfigurations"].items("ipConfigurations")) {
    joined.emplace(each["properties"]["subnet"]["id"].text(), "virtualNetworks/subnets");
    joined.emplace(each["properties"]["publicIPAddress"]["id"].text(), "publicIPAddresses");
  }
  for (const auto& [scope, type] : joined)
    find_lacking(lacking, gateway, scope, {"Microsoft.Network/" + type + "/join/action"});
  return lacking;
}

// Listing the sessions shows the rest, such as the role that following an operation needs.
Strings lacking_for_sessions(const AzureResource& gateway, const AzureList& roles,
                             const std::vector<AzureResource>& hubs, bool is_virtual_wan) {
  using namespace azure_actions;
  Strings lacking;
  if (!is_virtual_wan) {
    lacking = rights_to(gateway, {end_sessions});
    std::erase_if(lacking, [&](const auto& right) { return roles_allow(roles, right); });
  }
  for (const auto& hub : hubs) {
    find_lacking(lacking, hub, hub.id(), rights_to(hub, {list_hub_sessions, end_hub_sessions}));
  }
  return lacking;
}

void report_lacking(Findings& findings, const std::string& purpose, Strings lacking) {
  if (lacking.empty()) return;
  findings.push_back(failure(
      "no-permission", fmt::format("this login could not {}, since it lacks a right", purpose),
      "give it a role with these, such as Network Contributor on the resource group",
      std::move(lacking)));
}

Findings check_container(const AzureResource& hub, const std::optional<AzureContainer>& container) {
  try {
    require_container(hub, container);
  } catch (const AzError& error) {
    if (error.kind == AzError::Kind::lasting || error.kind == AzError::Kind::forbidden)
      return error.findings();
  } catch (const Error& error) {
    return error.findings();
  }
  return {};
}

}  // namespace

Findings check_rights(const AzureResource& gateway, terraform::Node as_read,
                      const AzureNeeds& needs) {
  const auto hubs = needs.is_virtual_wan && needs.ends_sessions ? hubs_of(gateway, as_read)
                                                                : std::vector<AzureResource>();
  auto findings = hubs.empty() ? Findings() : check_container(hubs.front(), needs.container);
  // The gateway has just been read, so roles that do not allow that are not all that the login has.
  const auto roles = roles_on(gateway, gateway.id());
  if (!roles || !roles_allow(*roles, gateway.right("read"))) return findings;
  report_lacking(findings, "update " + gateway.name(),
                 lacking_to_update(gateway, *roles, as_read, needs.has_radius));
  if (needs.ends_sessions) {
    report_lacking(findings, "end sessions on " + gateway.name(),
                   lacking_for_sessions(gateway, *roles, hubs, needs.is_virtual_wan));
  }
  return findings;
}

}  // namespace certledger::live
