// Terraform's JSON syntax. It is read as the HCL that it stands for, and is never edited: such a
// file is usually generated, so an edit would not last.
#pragma once

#include <optional>
#include <string>

#include "wiring/wiring_text.hpp"

namespace certledger::wiring {

// The blocks that the wiring asks about. Nothing if the text is not a JSON object.
std::optional<std::string> json_as_hcl(std::string text);

// These are members of an object, to be pasted by hand. `list` and `value` are expressions.
std::string json_attribute(const std::string& name, const std::string& value);
std::string json_entries(const GatewayKind& kind, const std::string& list);

}  // namespace certledger::wiring
