#include "checkout/settings_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "access/change.hpp"
#include "base/error.hpp"
#include "base/unicode.hpp"
#include "gateway/capacity.hpp"
#include "gateway/cloud_names.hpp"
#include "ledger/toml.hpp"
#include "system/location.hpp"
#include "terraform/tfvars.hpp"

namespace certledger::checkout {
namespace {

constexpr std::array setting_names{"ledger",
                                   "match",
                                   "attribute",
                                   "gateway",
                                   "shape",
                                   "variable",
                                   "output",
                                   "limit",
                                   "terraform",
                                   "order",
                                   "gateway-id",
                                   "overlap",
                                   "crl",
                                   "crl-variable",
                                   "crl-days",
                                   "ca-directory",
                                   "ca",
                                   "ca-key",
                                   "openvpn-server",
                                   "sessions",
                                   "sessions-container",
                                   "aws-profile"};
constexpr std::size_t longest_key_shown = 40;

Setting setting_named(const std::string& key) {
  const Strings names(setting_names.begin(), setting_names.end());
  const auto found = std::ranges::find(names, key);
  if (found != names.end()) return static_cast<Setting>(found - names.begin());
  auto likely = names;
  likely.emplace_back("workspace");
  likely = nearest(key, likely);
  std::erase(likely, key);
  throw bad_input(
      fmt::format("'{}' is not a setting", key.substr(0, longest_key_shown)),
      (likely.empty() ? "" : fmt::format("did you mean {}? ", likely.front())) +
          fmt::format("The settings are {}, at the top or under [workspace.NAME]. Give anything "
                      "else as an option",
                      join(names, ", ")));
}

std::string setting_text(Setting setting, const ledger::Value& value) {
  const auto* text = std::get_if<std::string>(&value.data);
  if (text != nullptr && !trim(*text).empty() && is_plain_text(*text)) return *text;
  throw bad_input(fmt::format("{} is not a line of text", name_of(setting)),
                  fmt::format("write {} = \"VALUE\", with / between folders, or remove the line",
                              name_of(setting)));
}

Strings setting_texts(Setting setting, const ledger::Value& value) {
  const auto* items = std::get_if<ledger::Array>(&value.data);
  if (items == nullptr) return {setting_text(setting, value)};
  Strings texts;
  for (const auto& item : *items) texts.push_back(setting_text(setting, item));
  return texts;
}

std::string number_within(Setting setting, const ledger::Value& value, std::int64_t least,
                          std::size_t most, const char* hint) {
  std::optional<std::int64_t> number;
  if (const auto* plain = std::get_if<std::int64_t>(&value.data)) number = *plain;
  if (const auto* quoted = std::get_if<std::string>(&value.data)) number = parse_integer(*quoted);
  if (number && *number >= least && std::cmp_less_equal(*number, most))
    return std::to_string(*number);
  throw bad_input(
      fmt::format("{} is not a whole number from {} to {}", name_of(setting), least, most), hint);
}

std::string one_of(Setting setting, const std::string& text, const Strings& choices) {
  if (std::ranges::count(choices, lower(text)) != 0) return lower(text);
  throw bad_input(fmt::format("{} cannot be '{}'", name_of(setting), text),
                  "choose from " + join(choices, ", "));
}

// The endings keep a setting to files that reviews and hooks find, or that Terraform can read.
std::string relative_path(Setting setting, const std::string& text, const Strings& endings) {
  if (text.starts_with('/') || text.starts_with('~') || contains(text, "\\") ||
      contains(text, ":")) {
    throw bad_input(
        fmt::format("{} is '{}', which is not a path that every clone has", name_of(setting), text),
        "give it relative to this file, with / between folders");
  }
  if (std::ranges::any_of(endings, [&](const auto& ending) { return text.ends_with(ending); }))
    return text;
  throw bad_input(
      fmt::format("{} is '{}', which does not end in {}", name_of(setting), text,
                  join(endings, " or ")),
      fmt::format("name such a file, or remove the line and pass --{}", name_of(setting)));
}

Strings server_locations(const Strings& texts) {
  for (const auto& text : texts) {
    if (sys::Location::parse(text).path.is_absolute()) continue;
    throw bad_input(fmt::format("openvpn-server is '{}', which is not a whole path", text),
                    "give the server's configuration as /PATH or HOST:/PATH");
  }
  return texts;
}

Strings checked_setting(Setting setting, const ledger::Value& value) {
  if (setting == Setting::openvpn_server) return server_locations(setting_texts(setting, value));
  if (setting == Setting::ca || setting == Setting::ca_key) return setting_texts(setting, value);
  if (setting == Setting::limit) {
    return {number_within(setting, value, 1, gateway::azure_limit,
                          "a setting can only lower the limit; to raise it or turn it off, remove "
                          "the line and pass --limit")};
  }
  if (setting == Setting::crl_days)
    return {number_within(setting, value, 1, 36500, "give the days for which a new CRL is valid")};
  if (setting == Setting::sessions) {
    if (const auto* truth = std::get_if<bool>(&value.data)) return {*truth ? "true" : "false"};
    return {one_of(setting, setting_text(setting, value), {"true", "false"})};
  }
  if (setting == Setting::overlap)
    return {number_within(
        setting, value, 0, access::longest_overlap_days,
        "give the days for which a renewed certificate may go on working, or remove the line")};
  if (setting == Setting::match || setting == Setting::attribute || setting == Setting::gateway ||
      setting == Setting::gateway_id)
    return setting_texts(setting, value);
  if (setting == Setting::aws_profile) {
    auto texts = setting_texts(setting, value);
    for (const auto& each : texts) gateway::read_aws_profile(each);
    return texts;
  }
  const auto text = setting_text(setting, value);
  if (setting == Setting::sessions_container) gateway::read_azure_container(text);
  if (setting == Setting::ledger) return {relative_path(setting, text, {".toml"})};
  if (setting == Setting::output)
    return {relative_path(setting, text, {".tfvars.json", ".tfvars"})};
  if (setting == Setting::crl) return {relative_path(setting, text, {".pem", ".crl"})};
  if (setting == Setting::ca_directory) sys::Location::parse(text);
  if (setting == Setting::order) return {one_of(setting, text, {"append", "id"})};
  if (setting == Setting::terraform)
    return {one_of(setting, text, {"terraform", "tofu", "terragrunt"})};
  if (setting == Setting::variable || setting == Setting::crl_variable)
    terraform::require_variable_name(text);
  if (setting == Setting::shape) return {one_of(setting, text, terraform::shape_names())};
  return {text};
}

void store_setting(SettingValues& values, const ledger::Field& field) {
  const auto setting = setting_named(field.key);
  values[setting] = checked_setting(setting, field.value);
}

const ledger::Table& workspace_table(const ledger::Value& value) {
  if (const auto* table = std::get_if<ledger::Table>(&value.data)) return *table;
  throw bad_input("a workspace's settings are not under a heading that names it",
                  "write [workspace.NAME], and its settings below; TF_WORKSPACE or `terraform "
                  "workspace select` chooses among them");
}

}  // namespace

std::string_view name_of(Setting setting) {
  return setting_names.at(static_cast<std::size_t>(setting));
}

SettingValues SettingsFile::in_workspace(const std::string& name) const {
  const auto own = workspaces.find(name);
  auto values = own == workspaces.end() ? SettingValues() : own->second;
  values.insert(common.begin(), common.end());
  return values;
}

bool SettingsFile::overrides(const std::string& workspace, Setting setting) const {
  const auto own = workspaces.find(workspace);
  return own != workspaces.end() && own->second.contains(setting);
}

SettingsFile parse_settings(std::string bytes) {
  SettingsFile file;
  for (const auto& field : ledger::parse_table(decode_legacy_text(std::move(bytes)))) {
    if (field.key != "workspace") {
      store_setting(file.common, field);
      continue;
    }
    for (const auto& workspace : workspace_table(field.value)) {
      const auto& table = workspace_table(workspace.value);
      reading("[workspace." + workspace.key.substr(0, longest_key_shown) + "]", [&] {
        for (const auto& own : table) store_setting(file.workspaces[workspace.key], own);
      });
    }
  }
  return file;
}

std::vector<SettingChange> compare_settings(const SettingsFile& before, const SettingsFile& after) {
  std::map<std::string, SettingChange> all;
  const auto gather = [&](const SettingsFile& file, std::optional<Strings> SettingChange::* side) {
    for (const auto& [setting, value] : file.common)
      all[std::string(name_of(setting))].*side = value;
    for (const auto& [name, values] : file.workspaces) {
      for (const auto& [setting, value] : values)
        all[fmt::format("workspace.{}.{}", name, name_of(setting))].*side = value;
    }
  };
  gather(before, &SettingChange::before);
  gather(after, &SettingChange::after);
  std::vector<SettingChange> changes;
  for (const auto& [key, change] : all) {
    if (change.before != change.after) changes.push_back({key, change.before, change.after});
  }
  return changes;
}

}  // namespace certledger::checkout
