// What an OpenVPN server's configuration says about revocation. It may hold the server's private
// key, so no message quotes it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "system/paths.hpp"

namespace certledger::live {

struct ManagementAddress {
  Path socket;  // Or else the next two.
  std::string address;
  std::string port;
  std::optional<Path> password_file;
};

// A certificate's file, or the text that stands in its place.
struct FileOrInline {
  std::optional<Path> file;
  std::string text;
};

// Every path is absolute, as seen from outside a chroot.
struct OpenVpnConfig {
  Strings files;   // The one that was named, and those that it includes.
  Path directory;  // Where the running server starts to look for its CRL.
  std::optional<Path> crl;
  std::string other_crl_form;  // What `crl-verify` has in place of a file.
  FileOrInline ca;
  FileOrInline certificate;
  std::string user;  // Whom it runs as, once it has started.
  std::string group;
  std::optional<ManagementAddress> management;
  std::string management_obstacle;  // A directive under which we must not connect to it.
  std::string renames_sessions;     // One under which a session lacks its certificate's name.
  bool is_server = false;
};

// Relative paths start at the file's directory, as under systemd's units. `read` gives a file's
// bytes, or throws.
OpenVpnConfig read_openvpn_config(const Path& file,
                                  const std::function<std::string(const Path&)>& read);

}  // namespace certledger::live
