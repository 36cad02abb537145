// Runs a program, and shows only some lines of its standard output, as they come.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "system/paths.hpp"
#include "system/process.hpp"

namespace certledger::sys {

// The lines go where `program.output` says, which must be one of our own streams. They pass through
// the new file `scratch`: writing to a pipe would kill the program if we were killed, and Terraform
// would then lose its state.
Outcome run_filtered(const Program& program, const Path& scratch,
                     const std::function<bool(std::string_view line)>& hides);

// As run(), with `output` for its standard output. `meanwhile` is called many times a second.
Outcome run_into(const Program& program, std::optional<int> output,
                 const std::function<void()>& meanwhile);

}  // namespace certledger::sys
