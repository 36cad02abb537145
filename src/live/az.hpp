// Runs the user's own az.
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
  std::int64_t time_limit = 120;  // Seconds.
  std::map<std::string, std::optional<std::string>> environment;  // Changes to ours.
};

// A failure of az, or of a request to Azure.
class AzError : public Error {
 public:
  enum class Kind : std::uint8_t {
    lasting,
    forbidden,   // The login lacks a role.
    passing,     // The same call may work a little later.
    unanswered,  // So may this one, but Azure may also have acted on it.
    busy,        // Azure asks for patience.
    changed,     // Someone else has changed the resource since it was read.
    failed,      // Azure took the operation on, and it has ended without success.
  };
  AzError(Kind which, Finding finding)
      : Error(Status::cannot_check, {std::move(finding)}), kind(which) {}
  Kind kind;
  std::optional<std::int64_t> retry_after;  // Seconds.
};

// Returns its output, which is JSON or empty.
std::string run_az(Strings words, const AzCall& call);

}  // namespace certledger::live
