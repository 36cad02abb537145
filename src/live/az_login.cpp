#include "live/az_login.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/limits.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "terraform/json_node.hpp"

namespace certledger::live {
namespace {

// Empty if it cannot be read, and then az is asked instead.
std::string az_file(const char* name) {
  const auto home = Path(sys::environment("HOME").value_or("/")) / ".azure";
  const Path directory = sys::environment("AZURE_CONFIG_DIR").value_or(home.string());
  try {
    auto text = sys::read_file_if_exists(directory / name, limits::input_bytes).value_or("");
    return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
  } catch (const Error&) {
    return "";
  }
}

std::string cloud_of(const std::string& subscription) {
  auto text = az_file("azureProfile.json");
  const auto profile = terraform::JsonDocument::parse(text);
  const auto accounts = profile ? profile->root()["subscriptions"] : terraform::Node();
  if (accounts.kind() != terraform::Node::Kind::array) return "";
  std::set<std::string> clouds;
  for (const auto account : accounts.items("az's subscriptions")) {
    if (lower(account["id"].text()) == subscription)
      clouds.emplace(account["environmentName"].text());
  }
  return clouds.size() == 1 ? *clouds.begin() : "";
}

// As az finds it: what `az cloud register` or `update` has written, or else what is built in.
std::string endpoint_of(const std::string& cloud) {
  const auto registered = az_file("clouds.config");
  std::string_view section;
  for (const auto line : split(registered, '\n')) {
    if (line.starts_with('[')) section = trim(line);
    const auto sign = line.find_first_of("=:");
    if (section == "[" + cloud + "]" && sign != std::string_view::npos &&
        lower(trim(line.substr(0, sign))) == "endpoint_resource_manager")
      return std::string(trim(line.substr(sign + 1)));
  }
  if (sys::environment("ARM_CLOUD_METADATA_URL")) return "";
  if (cloud == "AzureCloud") return "https://management.azure.com";
  if (cloud == "AzureChinaCloud") return "https://management.chinacloudapi.cn";
  if (cloud == "AzureUSGovernment") return "https://management.usgovcloudapi.net";
  return "";
}

// What az printed may hold the token, so none of it is shown.
Error unusable_output(const AzCall& call, std::string_view what) {
  return AzError(
      AzError::Kind::lasting,
      failure("az-failed", fmt::format("cannot {}: az printed no {}", call.purpose, what),
              "check that the az on the PATH is the Azure CLI, and that no wrapper adds to its "
              "output"));
}

// az takes half a second to start, so it is asked for the endpoint only if its files do not tell.
AzLogin ask_for_login(const std::string& subscription, AzCall call) {
  const auto cloud = cloud_of(subscription);
  // This ties the token to the endpoint, whichever cloud is the active one.
  if (!cloud.empty()) call.environment["AZURE_CLOUD_NAME"] = cloud;
  auto text = run_az({"account", "get-access-token", "--subscription", subscription}, call);
  const auto answer = terraform::JsonDocument::parse(text);
  const auto root = answer ? answer->root() : terraform::Node();
  AzLogin login{cloud.empty() ? "" : endpoint_of(cloud), std::string(root["accessToken"].text()),
                std::string(root["tenant"].text())};
  if (login.token.empty() || std::ranges::any_of(login.token, [](char c) { return c <= ' '; }))
    throw unusable_output(call, "token");

  if (login.endpoint.empty()) {
    text = run_az({"cloud", "show"}, call);
    if (const auto shown = terraform::JsonDocument::parse(text))
      login.endpoint = shown->root()["endpoints"]["resourceManager"].text();
  }
  while (login.endpoint.ends_with('/')) login.endpoint.pop_back();
  if (login.endpoint.empty()) throw unusable_output(call, "address of its cloud");
  return login;
}

struct SharedLogin {
  std::mutex lock;
  AzLogin login;
};

// Each has its own lock, so an az that hangs for one subscription holds up no other.
SharedLogin& shared_login(const std::string& subscription) {
  static std::mutex lock;
  static std::map<std::string, SharedLogin> logins;
  const std::scoped_lock held(lock);
  return logins[subscription];
}

}  // namespace

AzLogin az_login(const std::string& subscription, const AzCall& call, const std::string& refused) {
  auto& [lock, login] = shared_login(lower(subscription));
  const std::scoped_lock held(lock);
  if (login.token.empty() || login.token == refused)
    login = ask_for_login(lower(subscription), call);
  return login;
}

}  // namespace certledger::live
