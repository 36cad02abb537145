// The targets for the HCL reader, and for the editors of HCL and of the settings.
#pragma once

#include <string_view>

namespace certledger::fuzz {

bool hcl_reader(std::string_view input);
bool hcl_editor(std::string_view input);
bool settings_editor(std::string_view input);

}  // namespace certledger::fuzz
