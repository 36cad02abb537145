#include "live/azure_resource.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "system/private_directory.hpp"
#include "system/process.hpp"

namespace certledger::live {
namespace {

// A write drops the properties that its version does not know, so this must keep up with Azure.
// It is the first that can list RADIUS secrets.
constexpr const char* api_version = "2024-10-01";
constexpr int most_tries = 4;
constexpr std::int64_t shortest_call_seconds = 15;  // az takes several to start.
constexpr std::int64_t longest_call_seconds = 180;

// A resource group's name may have letters of any script.
bool is_azure_name(std::string_view name) {
  return !name.empty() && name.size() <= 360 && !name.ends_with('.') &&
         std::ranges::all_of(name, [](char c) {
           return is_alphanumeric(c) || static_cast<unsigned char>(c) >= 0x80 ||
                  contains("_-.()", {&c, 1});
         });
}

// In lower case. Empty for anything but the path of a network resource.
std::string network_type_of(std::string_view id) {
  const auto path = lower(id);
  const auto parts = split(path, '/');
  if (parts.size() != 9 || !parts[0].empty() || parts[1] != "subscriptions" ||
      parts[2].size() != 36 ||
      parts[2].find_first_not_of("0123456789abcdef-") != std::string_view::npos ||
      parts[3] != "resourcegroups" || !is_azure_name(parts[4]) || parts[5] != "providers" ||
      parts[6] != "microsoft.network" || !is_azure_name(parts[8]))
    return "";
  return std::string(parts[7]);
}

std::string url_of(const std::string& id) { return id + "?api-version=" + api_version; }

}  // namespace

bool is_azure_gateway_id(std::string_view id) {
  const auto type = network_type_of(id);
  return type == "virtualnetworkgateways" || type == "vpnserverconfigurations";
}

bool is_azure_hub_gateway_id(std::string_view id) {
  return network_type_of(id) == "p2svpngateways";
}

void pause_for(std::int64_t seconds) {
  for (std::int64_t tenth = 0; tenth < seconds * 10; ++tenth) {
    sys::stop_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

AzureResource::AzureResource(std::string id, std::string name, std::int64_t timeout_seconds)
    : id_(std::move(id)), name_(std::move(name)), timeout_(timeout_seconds) {}

AzureAnswer AzureResource::call(const Strings& words, const std::string& purpose,
                                const std::string& operation) const {
  const AzCall call{purpose + " " + name_,
                    fmt::format("Microsoft.Network/{}/{}", split(id_, '/').at(7), operation),
                    std::clamp(timeout_, shortest_call_seconds, longest_call_seconds)};
  const auto started = sys::now().seconds;
  std::string text;
  for (int tries = 1;; ++tries) {
    try {
      text = run_az(words, call);
      break;
    } catch (const AzError& error) {
      const auto wait = std::int64_t{1} << tries;
      if (error.kind != AzError::Kind::passing || tries == most_tries ||
          sys::now().seconds + wait > started + timeout_)
        throw;
      pause_for(wait);
    }
  }
  auto parsed = trim(text).empty() ? "{}" : text;
  if (auto document = terraform::JsonDocument::parse(parsed))
    return {std::move(text), std::move(*document)};
  throw cannot_check(fmt::format("cannot {}: what az printed is not JSON", call.purpose),
                     "check that the az on the PATH is the Azure CLI, and that no wrapper adds to "
                     "its output");
}

AzureAnswer AzureResource::get() const {
  return call({"rest", "--method", "get", "--url", url_of(id_)}, "read", "read");
}

// The body may hold a RADIUS secret, which any user could see among a process's arguments.
void AzureResource::put(const std::string& body, const std::string& etag) const {
  const sys::HeldInterrupts held;
  const sys::PrivateDirectory directory;
  const auto file = directory.path() / "gateway.json";
  sys::replace_file(file, body, 0600);
  Strings words{"rest", "--method", "put", "--url", url_of(id_), "--body", "@" + file.string()};
  if (!etag.empty()) words.insert(words.end(), {"--headers", "If-Match=" + etag});
  std::ignore = call(words, "update", "write, and join/action on a gateway's subnet and addresses");
}

Strings AzureResource::action_words(const std::string& action, const std::string& body) const {
  Strings words{"resource", "invoke-action", "--ids",         id_,
                "--action", action,          "--api-version", api_version};
  if (!body.empty()) words.insert(words.end(), {"--request-body", body});
  return words;
}

AzureAnswer AzureResource::act(const std::string& action, const std::string& purpose,
                               const std::string& body) const {
  return call(action_words(action, body), purpose, action + "/action");
}

std::string AzureResource::command_to(const std::string& action, const std::string& body) const {
  std::string command = "az";
  for (const auto& word : action_words(action, body)) command += " " + shell_word(word);
  return command;
}

}  // namespace certledger::live
