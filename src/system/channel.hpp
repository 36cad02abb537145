// A dialogue with a child process or a socket, in which no wait is endless.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "system/files.hpp"
#include "system/process.hpp"

namespace certledger::sys {

// One that could not be opened is one that never answers, and `failure` says why.
class Channel {
 public:
  // Of the program it takes the arguments, the directory and the environment.
  static std::unique_ptr<Channel> to_program(const Program& program);
  static std::unique_ptr<Channel> to_socket(const Path& path);
  static std::unique_ptr<Channel> to_port(const std::string& address, const std::string& port);

  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();  // Ends the child.

  // The bytes go out while the next `receive` waits.
  void send(std::string_view bytes) { unsent_ += bytes; }
  // What comes before the next `end`. Nothing if the other side closes, is silent for `seconds`, or
  // sends over `limit` bytes, and nothing ever after.
  std::optional<std::string> receive(std::string_view end, std::int64_t seconds, std::size_t limit);
  // Why `receive` gave nothing, in the child's own words if it had any.
  [[nodiscard]] std::string failure() const;

 private:
  void connect_to(int family, const void* address, std::size_t size);
  bool exchange();

  pid_t child_ = 0;
  Descriptor peer_;
  Descriptor child_errors_;
  std::string unsent_;
  std::string received_;
  std::string errors_;
  std::string failure_;
};

}  // namespace certledger::sys
