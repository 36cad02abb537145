// A client's open connection to a gateway.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace certledger::gateway {

struct Session {
  std::string id;
  std::string name;  // The certificate's common name.
  std::optional<Time> since;
};
using Sessions = std::vector<Session>;

}  // namespace certledger::gateway
