// A file on this machine, or on one that ssh reaches, as scp writes it: PATH or [USER@]HOST:PATH.
#pragma once

#include <string>
#include <string_view>

#include "system/paths.hpp"

namespace certledger::sys {

struct Location {
  std::string host;  // Empty for this machine.
  Path path;         // Absolute on another machine.

  // Any branch can edit the settings, so a host that ssh could take for anything else is refused.
  static Location parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_remote() const { return !host.empty(); }
  bool operator==(const Location&) const = default;
};

}  // namespace certledger::sys
