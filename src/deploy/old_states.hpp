// Older versions of a state, from files and directories.
#pragma once

#include <optional>

#include "access/adoption.hpp"
#include "checkout/inputs.hpp"

namespace certledger::deploy {

// Nothing for a file that is plainly no state. One that may be a damaged state is an error, since
// it may be the only one that holds a leaver.
std::optional<terraform::Snapshot> read_if_state(const Path& file,
                                                 const terraform::Selection& selection);

access::PastStates read_past_states(const Strings& paths, const terraform::Selection& selection,
                                    checkout::InputReader& inputs);

}  // namespace certledger::deploy
