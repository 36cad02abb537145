#include "deploy/ca_adoption.hpp"

#include <algorithm>
#include <set>

#include "base/limits.hpp"
#include "live/openvpn_server.hpp"

namespace certledger::deploy {
namespace {

using checkout::Setting;

constexpr int deepest_ca_directory = 3;

void gather_ca_directories(const Path& folder, int depth, Strings& found) {
  if (live::is_ca_directory(folder)) {
    found.push_back(
        sys::absolute_path(sys::is_file(folder / "index.txt") ? folder : folder / "pki"));
    return;
  }
  std::error_code unknown;
  if (depth == deepest_ca_directory) return;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unknown)) {
    if (!entry.path().filename().string().starts_with('.') && entry.is_directory(unknown) &&
        !entry.is_symlink(unknown))
      gather_ca_directories(entry.path(), depth + 1, found);
  }
}

std::set<std::string> keys_of_cas_in(const terraform::Snapshot& state) {
  std::set<std::string> keys;
  for (const auto& ca : state.crl.issuers) keys.insert(ca.spki);
  for (const auto& held : state.holdings) {
    if (held.certificate.can_sign) keys.insert(held.certificate.spki);
  }
  for (const auto& [address, change] : state.gateways) {
    if (!change.before) continue;
    for (const auto& root : change.before->roots) keys.insert(root.spki);
  }
  return keys;
}

// Install scripts keep easy-rsa beside the configuration, or beside its folder.
void look_at_server(const std::string& text, std::set<std::string>& keys, Strings& candidates) {
  live::OpenVpnHost server(sys::Location::parse(text));
  const auto& ca = server.config().ca;
  for (const auto& root : server.certificates(ca)) keys.insert(root.spki);
  const auto folder = server.where.path.parent_path();
  const auto prefix = server.where.is_remote() ? server.where.host + ":" : "";
  for (const auto& place :
       {ca.file.value_or(server.where.path).parent_path(), folder / "easy-rsa/pki",
        folder.parent_path() / "easy-rsa/pki", folder / "pki", folder / "easy-rsa/keys"}) {
    if (server.host.read(place / "index.txt", limits::input_bytes))
      candidates.push_back(prefix + place.string());
  }
}

bool has_one_of(const std::string& directory, const std::set<std::string>& keys) {
  try {
    live::CaDirectory candidate(sys::Location::parse(directory));
    return std::ranges::any_of(candidate.authorities(), [&](const auto& ca) {
      return keys.empty() || keys.contains(ca.spki);
    });
  } catch (const Error&) {
    return false;
  }
}

// Every clone must be able to follow it.
std::string as_setting(const std::string& location, const checkout::Settings& settings) {
  if (sys::Location::parse(location).is_remote()) return location;
  const auto path = sys::absolute_path(location);
  const auto folder =
      sys::absolute_path(settings.path.value_or(checkout::settings_name)).parent_path();
  if (path == settings.directories.back() || sys::path_within(settings.directories.back(), path))
    return path.lexically_relative(folder);
  const auto within_home =
      sys::path_within(sys::environment("HOME").value_or("/nonexistent"), path);
  return within_home ? "~/" + *within_home : path.string();
}

}  // namespace

std::optional<std::string> find_ca_directory(const terraform::Snapshot& state,
                                             const live::CrlOptions& options) {
  auto keys = keys_of_cas_in(state);
  Strings found;
  gather_ca_directories(sys::environment("EASYRSA_PKI").value_or("."), 0, found);
  for (const auto& server : options.servers) {
    try {
      Strings beside;
      look_at_server(server, keys, beside);
      std::erase_if(found, [&](const auto& each) { return !has_one_of(each, keys); });
      // Several servers may each have a copy.
      if (found.empty()) found = beside;
    } catch (const Error&) {
      continue;  // Reading its CRL says what is wrong with it.
    }
  }
  std::erase_if(found, [&](const auto& each) { return !has_one_of(each, keys); });
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  if (found.size() <= 1) return found.empty() ? std::nullopt : std::optional(found.front());
  throw bad_input("there are several CAs' directories here",
                  "name the one that issues the clients' certificates with --ca-directory", found);
}

checkout::SettingValues settings_to_keep(const live::CrlOptions& options,
                                         checkout::SettingValues chosen,
                                         const checkout::Settings& settings) {
  if (options.file) chosen[Setting::crl] = {*options.file};
  if (options.ca_directory) chosen[Setting::ca_directory] = {*options.ca_directory};
  chosen[Setting::openvpn_server] = options.servers;
  // Standard input and a pipe are not there tomorrow.
  std::ranges::copy_if(options.ca_files, std::back_inserter(chosen[Setting::ca]), sys::is_file);
  std::ranges::copy_if(options.key_files, std::back_inserter(chosen[Setting::ca_key]),
                       sys::is_file);
  auto kept = settings.file.in_workspace(settings.workspace);
  for (const auto setting : {Setting::crl, Setting::ca_directory, Setting::ca, Setting::ca_key}) {
    for (auto& each : chosen[setting]) each = as_setting(each, settings);
  }
  // The setting crl can only name a file of the repository.
  std::erase_if(chosen[Setting::crl], [](const std::string& path) {
    return path.starts_with('/') || path.starts_with('~') || !selected_by({"*.pem", "*.crl"}, path);
  });
  // A server that is named is one more, and never takes the place of the others.
  for (const auto setting : {Setting::openvpn_server, Setting::ca, Setting::ca_key}) {
    auto all = kept[setting];
    for (const auto& each : chosen[setting]) {
      if (std::ranges::count(all, each) == 0) all.push_back(each);
    }
    chosen[setting] = all;
  }
  if (options.variable) chosen[Setting::crl_variable] = {*options.variable};
  std::erase_if(chosen, [&](const auto& each) {
    return each.second.empty() || settings.taken.contains(each.first) ||
           each.second == kept[each.first];
  });
  return chosen;
}

}  // namespace certledger::deploy
