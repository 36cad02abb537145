#include "gateway/cloud_names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace certledger::gateway {
namespace {

// A resource group's name may have letters of any script.
bool is_azure_name(std::string_view name) {
  return !name.empty() && name.size() <= 360 && !name.ends_with('.') &&
         std::ranges::all_of(name, [](char c) {
           return is_alphanumeric(c) || static_cast<unsigned char>(c) >= 0x80 ||
                  contains("_-.()", {&c, 1});
         });
}

bool is_plain_name(std::string_view name, std::string_view punctuation) {
  return !name.empty() && name.size() <= 128 && is_alphanumeric(name.front()) &&
         std::ranges::all_of(
             name, [&](char c) { return is_alphanumeric(c) || contains(punctuation, {&c, 1}); });
}

}  // namespace

std::string azure_type_of(std::string_view id) {
  const auto path = lower(id);
  const auto parts = split(path, '/');
  if (parts.size() != 9 || !parts[0].empty() || parts[1] != "subscriptions" ||
      parts[2].size() != 36 ||
      parts[2].find_first_not_of("0123456789abcdef-") != std::string_view::npos ||
      parts[3] != "resourcegroups" || !is_azure_name(parts[4]) || parts[5] != "providers" ||
      !is_azure_name(parts[8]))
    return "";
  return fmt::format("{}/{}", parts[6], parts[7]);
}

AzureContainer read_azure_container(std::string_view id) {
  constexpr std::string_view infix = "/blobservices/default/containers/";
  const auto at = lower(id).find(infix);
  const auto account = id.substr(0, at);
  const auto name = at == std::string::npos ? "" : id.substr(at + infix.size());
  if (azure_type_of(account) == "microsoft.storage/storageaccounts" && is_plain_name(name, "-"))
    return {std::string(account), lower(name)};
  // What was given may be a signed address, which is a secret.
  throw bad_input("sessions-container is not the resource id of a container",
                  "give /subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.Storage/"
                  "storageAccounts/ACCOUNT/blobServices/default/containers/NAME");
}

AwsProfile read_aws_profile(std::string_view text) {
  const auto parts = split(text, '=');
  const auto endpoint = trim(parts.front());
  if (parts.size() == 2 && endpoint.starts_with("cvpn-endpoint-") && is_plain_name(endpoint, "-") &&
      is_plain_name(trim(parts[1]), "_-.@+/"))
    return {std::string(endpoint), std::string(trim(parts[1]))};
  throw bad_input(fmt::format("aws-profile has '{}', which is not an endpoint and its profile",
                              text.substr(0, 200)),
                  R"(write aws-profile = ["cvpn-endpoint-ID=PROFILE"]. A profile's name has )"
                  "letters, digits and _-.@+/");
}

}  // namespace certledger::gateway
