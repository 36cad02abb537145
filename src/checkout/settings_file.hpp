// What a .certledger.toml may say. Any branch can edit that file, so a value that would turn off a
// check is refused here, and none names a program by its path.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace certledger::checkout {

constexpr const char* settings_name = ".certledger.toml";
constexpr const char* default_workspace = "default";

enum class Setting : std::uint8_t {
  ledger,
  match,
  attribute,
  gateway,
  shape,
  variable,
  output,
  limit,
  terraform,
  order,
  gateway_id,
  overlap,
  crl,
  crl_variable,
  crl_days,
  ca_directory,
  ca,
  ca_key,
  openvpn_server,
  sessions,
  sessions_container,
  aws_profile,
};
std::string_view name_of(Setting setting);

// Each value as it would be typed after its option. A path is relative to the file.
using SettingValues = std::map<Setting, Strings>;

struct SettingsFile {
  SettingValues common;
  std::map<std::string, SettingValues> workspaces;

  // A workspace's value replaces the common one, and is never added to it.
  [[nodiscard]] SettingValues in_workspace(const std::string& name) const;
  [[nodiscard]] bool overrides(const std::string& workspace, Setting setting) const;
};

// Checks every workspace's table, so that a mistake shows before that workspace is deployed.
SettingsFile parse_settings(std::string bytes);

struct SettingChange {
  std::string key;  // "limit", or "workspace.prod.limit".
  std::optional<Strings> before;
  std::optional<Strings> after;
};
std::vector<SettingChange> compare_settings(const SettingsFile& before, const SettingsFile& after);

}  // namespace certledger::checkout
