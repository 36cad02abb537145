// The files and sockets of a machine: this one, or one that the user's own `ssh` reaches.
//
// One `sh` serves the whole run, so ssh logs in once and nothing is installed. Its scripts are
// constants, and each name reaches them as a quoted argument. On another machine, what the login
// may not do is tried again with `sudo -n`.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "system/channel.hpp"
#include "system/location.hpp"

namespace certledger::live {

struct HostFile {
  std::string bytes;
  std::string version;  // Changes when the bytes do.
};

// A socket of the host, and what keeps the way to it open.
struct HostSocket {
  std::unique_ptr<sys::TemporaryDirectory> directory;
  std::unique_ptr<sys::Channel> tunnel;
  std::unique_ptr<sys::Channel> channel;
};

class Host {
 public:
  explicit Host(std::string name) : name_(std::move(name)) {}  // Empty for this machine.

  // A script exits with 77 where it lacks a permission. `doing` continues "cannot ".
  std::string run(const std::string& doing, std::string_view script, const Strings& arguments,
                  std::string_view input = {});

  // Nothing if there is no such file.
  std::optional<HostFile> read(const Path& path, std::size_t limit);
  // Replaces the file in one step, with its owner and mode, and follows a symbolic link. Returns
  // false, and writes nothing, unless the file still has that version; a missing one has none.
  bool replace(const Path& path, std::string_view text, const std::string& version,
               const std::optional<Path>& backup = std::nullopt);
  void require_replaceable(const Path& path);

  [[nodiscard]] HostSocket connect(const Path& socket) const;
  [[nodiscard]] HostSocket connect(const std::string& address, const std::string& port) const;

  [[nodiscard]] bool is_remote() const { return !name_.empty(); }
  [[nodiscard]] std::string shown(const Path& path) const {
    return sys::Location{name_, path}.text();
  }

 private:
  struct Reply {
    std::string output;
    std::string status;
    std::string errors;
  };
  Reply ask(const std::string& command);
  [[nodiscard]] std::unique_ptr<sys::Channel> start_shell(const Strings& ssh_options,
                                                          const Path& directory) const;
  [[nodiscard]] Error unreachable(const sys::Channel& channel) const;

  std::string name_;
  std::unique_ptr<sys::Channel> shell_;
  std::optional<Error> failed_login_;  // A host that is down is waited for only once.
};

}  // namespace certledger::live
