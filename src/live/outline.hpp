// What a cloud has answered, in a form that a team can send to anyone.
#pragma once

#include <string>

#include "terraform/json_node.hpp"

namespace certledger::live {

// On one line. It has every key, and of each list the first item and the length. Text is left out
// unless its key is known to hold a state or a time, so a new kind of secret is left out too.
std::string outline(terraform::Node answer);

}  // namespace certledger::live
