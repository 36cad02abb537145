// Changes one setting in a .certledger.toml. The rest stays as it is: the comments, the way that
// keys and tables are written, the line ends and the encoding.
#pragma once

#include <optional>
#include <string>

#include "checkout/settings_file.hpp"

namespace certledger::checkout {

// `value` is TOML. Without a workspace, the setting is a common one. The result is read again, and
// refused unless this setting is all that has changed.
std::string with_setting(const std::string& bytes, const std::optional<std::string>& workspace,
                         Setting setting, const std::string& value);

}  // namespace certledger::checkout
