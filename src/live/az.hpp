// Runs the user's own az, so certledger never holds a credential or chooses a host.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "base/text.hpp"

namespace certledger::live {

struct AzCall {
  std::string purpose;            // Follows "cannot": "read the gateway vpn".
  std::string permission;         // What a role must allow for it.
  std::int64_t time_limit = 120;  // Seconds.
  std::map<std::string, std::optional<std::string>> environment;  // Changes to ours.
};

class AzError : public Error {
 public:
  enum class Kind : std::uint8_t {
    lasting,
    passing,   // The same call may work a little later.
    conflict,  // Someone else has changed the resource, or is changing it.
  };
  AzError(Kind which, Finding finding)
      : Error(Status::cannot_check, {std::move(finding)}), kind(which) {}
  Kind kind;
};

// Returns its output, which is JSON or empty.
std::string run_az(Strings words, const AzCall& call);

}  // namespace certledger::live
