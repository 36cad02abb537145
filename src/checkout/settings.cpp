#include "checkout/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.hpp"
#include "base/unicode.hpp"
#include "checkout/terragrunt_copy.hpp"
#include "system/files.hpp"
#include "system/location.hpp"
#include "system/process.hpp"

namespace certledger::checkout {
namespace {

// Terragrunt runs its hooks in a copy, which lacks hidden files or has the module's own.
Path outside_terragrunt_cache(const Path& directory) {
  const auto cache = TerragruntCache::around(directory);
  return cache ? cache->unit.value_or(directory) : directory;
}

// As Terraform decides it. From a subdirectory, the nearest one that Terraform has initialised
// counts.
std::string current_workspace(Path at, const Path& top) {
  if (const auto named = sys::environment("TF_WORKSPACE")) return *named;
  const Path data = sys::environment("TF_DATA_DIR").value_or(".terraform");

  while (!sys::is_directory(at / data) && sys::path_within(top, at)) at = at.parent_path();
  const auto selected = decode_text(
      sys::read_file_if_exists(at / data / "environment", limits::text_bytes).value_or(""));
  return std::string(trim(selected).empty() ? default_workspace : trim(selected));
}

Path confined(const Settings& settings, Setting setting, const std::string& relative) {
  auto path = sys::absolute_path(settings.path.value_or("").parent_path() / relative);
  const auto top = sys::real_path(settings.directories.back());
  const auto real = sys::real_path(path);
  const auto within = sys::path_within(top, real);
  // A repository inside this one has a history of its own, and a link could lead to any file.
  if (within && real == path && !contains("/" + lower(*within), "/.git/") &&
      (!sys::exists(top / ".git") || directories_up_from(real.parent_path()).back() == top))
    return path;
  throw bad_input(
      fmt::format("{}: {} is '{}', which {}", settings.shown(), name_of(setting), relative,
                  within && real != path ? "goes through a symbolic link"
                                         : "is not among this repository's files"),
      fmt::format("name a file in this repository by its real path, or pass --{}",
                  name_of(setting)));
}

}  // namespace

std::vector<Path> directories_up_from(const Path& directory) {
  const auto named_tree = sys::environment("GIT_WORK_TREE");
  const auto named_root = named_tree ? sys::real_path(*named_tree) : Path();
  std::vector<Path> directories;
  for (auto at = directory;; at = at.parent_path()) {
    directories.push_back(at);
    if (sys::exists(at / ".git") || at == named_root) return directories;
    // Outside a repository, a file further up is nobody's in particular.
    if (at == at.root_path()) return {directory};
  }
}

Strings Settings::values(Setting setting) const {
  auto found = file.in_workspace(workspace)[setting];
  if (setting == Setting::ledger || setting == Setting::output || setting == Setting::crl) {
    for (auto& each : found) each = confined(*this, setting, each);
  }
  // A CA is often kept out of the repository, and what is read there must prove to be one.
  if (setting == Setting::ca_directory || setting == Setting::ca || setting == Setting::ca_key) {
    for (auto& each : found) {
      if (setting == Setting::ca_directory && sys::Location::parse(each).is_remote()) continue;
      each = sys::absolute_path(each.starts_with("~/")
                                    ? Path(sys::environment("HOME").value_or("/")) / each.substr(2)
                                    : path.value_or("").parent_path() / each);
    }
  }
  return found;
}

bool Settings::has_workspace_ledgers() const {
  return std::ranges::any_of(
      file.workspaces, [](const auto& each) { return each.second.contains(Setting::ledger); });
}

std::string Settings::shown() const { return sys::display_path(path.value_or(settings_name)); }

Settings load_settings(const Path& start) {
  Settings settings;
  settings.directories = directories_up_from(outside_terragrunt_cache(start));
  for (const auto& directory : settings.directories) {
    const auto path = directory / settings_name;
    if (sys::real_path(path) != path) {
      throw bad_input(
          sys::display_path(path) + " is a symbolic link, so a review would not show its changes",
          "replace the link with a copy of the file");
    }
    if (!sys::exists(path)) continue;
    settings.path = path;
    auto bytes = sys::read_file(path, limits::settings_bytes);
    settings.file = reading(settings.shown(), [&] { return parse_settings(std::move(bytes)); });
    break;
  }
  settings.workspace = current_workspace(
      start, settings.path ? settings.path->parent_path() : settings.directories.back());
  return settings;
}

}  // namespace certledger::checkout
