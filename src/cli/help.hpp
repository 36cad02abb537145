// -h and --help, from the command definitions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace certledger::cli {

// -h is brief, and fits one screen.
enum class Detail : std::uint8_t { brief, complete };

// The commands whose names start with `group`, which may be empty.
std::string overview(const std::vector<Command>& all, const std::string& group, Detail detail);
std::string help_for(const Command& command, Detail detail);
std::string codes_help();

}  // namespace certledger::cli
