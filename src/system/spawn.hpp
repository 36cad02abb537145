// What this folder shares of starting a child. No other folder includes it.
#pragma once

#include <sys/types.h>

#include <array>

#include "system/process.hpp"

namespace certledger::sys {

// `streams` become the child's standard descriptors. Returns 0 or an errno.
int start(const Program& program, const std::array<int, 3>& streams, pid_t& child);

}  // namespace certledger::sys
