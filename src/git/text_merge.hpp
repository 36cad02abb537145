#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace certledger::git {

// The changes that two texts have made to `base`, together. Nothing if they conflict.
std::optional<std::string> merged_text(std::string_view base, std::string_view ours,
                                       std::string_view theirs);

}  // namespace certledger::git
