// All that is taken from az to reach a gateway: a token, and the one address that may get it.
#pragma once

#include <string>

#include "live/az.hpp"

namespace certledger::live {

struct AzLogin {
  std::string endpoint;  // The cloud's resource manager, with no slash at its end.
  std::string token;     // It is never written or shown.
  std::string tenant;
};

// Threads share one login for each subscription. az is asked again only if its token is `refused`.
AzLogin az_login(const std::string& subscription, const AzCall& call,
                 const std::string& refused = "");

}  // namespace certledger::live
