// The literal part of HCL, which is all that a .tfvars file may hold: assignments of strings,
// numbers, lists and objects. Such a file may hold secrets, so no message quotes it.
#pragma once

#include <string>
#include <string_view>

namespace certledger::wiring {

bool looks_like_hcl(std::string_view text);

// The assignments, as one JSON object. Refuses a block or an expression, with its line.
std::string hcl_as_json(std::string_view text);

}  // namespace certledger::wiring
