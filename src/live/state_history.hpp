// The older versions of a state in Azure's blob storage, read through the user's `az`. They hold
// private keys, so they pass through a pipe and never reach the disk.
#pragma once

#include <string>

#include "access/adoption.hpp"
#include "base/parallel.hpp"

namespace certledger::live {

// Adds the versions and snapshots of the backend that the current directory is initialised with.
// Returns a warning if it keeps none.
Findings read_state_history(const std::string& workspace, const terraform::Selection& selection,
                            access::PastStates& past, const Progress& progress);

}  // namespace certledger::live
