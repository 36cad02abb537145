// The settings in force here: the nearest .certledger.toml, for the current Terraform workspace.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "checkout/settings_file.hpp"
#include "system/paths.hpp"

namespace certledger::checkout {

struct Settings {
  // Where the file and a ledger.toml are looked for, nearest first. The last is the work tree.
  std::vector<Path> directories;
  std::optional<Path> path;  // Nothing if there is no file.
  SettingsFile file;
  std::string workspace;
  std::set<Setting> taken;  // Those that neither an option nor the environment overrode.

  // Empty if it is not set. A path is absolute, and refused if it leaves the repository.
  [[nodiscard]] Strings values(Setting setting) const;
  [[nodiscard]] bool has_workspace_ledgers() const;
  [[nodiscard]] std::string shown() const;  // The file, for a message.
};

Settings load_settings(const Path& start = sys::current_directory());

// From this one up to the repository's root. Outside a repository, only this one.
std::vector<Path> directories_up_from(const Path& directory);

}  // namespace certledger::checkout
