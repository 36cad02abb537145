// How the clouds name things. Any branch can edit the settings that hold these names, so none that
// is taken here has a character with which it could name a host, a query, a file or an option.
#pragma once

#include <string>
#include <string_view>

namespace certledger::gateway {

// In lower case, as "microsoft.network/p2svpngateways". Empty for anything but a resource's path.
std::string azure_type_of(std::string_view id);

struct AzureContainer {
  std::string account_id;
  std::string name;
};
// These two refuse what they cannot read.
AzureContainer read_azure_container(std::string_view id);

struct AwsProfile {
  std::string endpoint;
  std::string profile;
};
AwsProfile read_aws_profile(std::string_view text);  // "cvpn-endpoint-ID=PROFILE"

}  // namespace certledger::gateway
