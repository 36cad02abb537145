#include "system/channel.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>

#include "base/handle.hpp"
#include "system/spawn.hpp"

namespace certledger::sys {
namespace {

constexpr std::size_t most_error_bytes = 8192;

// Another thread may start a child at any moment, so the flag is set at once where it can be.
#ifdef SOCK_CLOEXEC
constexpr int stream_socket = SOCK_STREAM | SOCK_CLOEXEC;
#else
constexpr int stream_socket = SOCK_STREAM;
#endif

Descriptor kept_from_children(int number) {
  fcntl(number, F_SETFD, FD_CLOEXEC);
  return Descriptor(number);
}

// Returns the child's end.
Descriptor pair_with(Descriptor& ours) {
  std::array<int, 2> ends{-1, -1};
  if (socketpair(AF_UNIX, stream_socket, 0, ends.data()) != 0) {
    throw cannot_check("cannot open a socket: " + last_error(), "check the limit on open files");
  }
  ours = kept_from_children(ends[0]);
  fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  return kept_from_children(ends[1]);
}

// Returns false at the end of the stream.
bool read_ready(const Descriptor& source, std::string& text) {
  std::array<char, 65536> block{};
  const auto count = read(source.get(), block.data(), block.size());
  if (count > 0) text.append(block.data(), static_cast<std::size_t>(count));
  return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

}  // namespace

std::unique_ptr<Channel> Channel::to_program(const Program& program) {
  auto channel = std::make_unique<Channel>();
  const auto data = pair_with(channel->peer_);
  const auto errors = pair_with(channel->child_errors_);
  if (const int error = start(program, {data.get(), data.get(), errors.get()}, channel->child_)) {
    channel->child_ = 0;
    channel->failure_ = fmt::format("cannot run {}: {}", program.arguments.front(),
                                    std::generic_category().message(error));
  }
  return channel;
}

std::unique_ptr<Channel> Channel::to_socket(const Path& path) {
  auto channel = std::make_unique<Channel>();
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  auto name = path.string();
  Descriptor directory;
  // A socket's name has room for about a hundred bytes, and Linux has a shorter way to spell it.
  if (name.size() >= sizeof address.sun_path) {
    directory = Descriptor(open(path.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
    name = fmt::format("/proc/self/fd/{}/{}", directory.get(), path.filename().string());
  }
  if (name.size() >= sizeof address.sun_path) {
    channel->failure_ = "its name is too long for a socket";
    return channel;
  }
  std::ranges::copy(name, std::begin(address.sun_path));
  channel->connect_to(AF_UNIX, &address, sizeof address);
  return channel;
}

std::unique_ptr<Channel> Channel::to_port(const std::string& address, const std::string& port) {
  auto channel = std::make_unique<Channel>();
  addrinfo wanted{};
  wanted.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  wanted.ai_socktype = SOCK_STREAM;
  Handle<addrinfo, freeaddrinfo> found;
  const int error = getaddrinfo(address.c_str(), port.c_str(), &wanted, Out(found));
  if (error == 0) {
    channel->connect_to(found->ai_family, found->ai_addr, found->ai_addrlen);
  } else {
    channel->failure_ = gai_strerror(error);
  }
  return channel;
}

// A connection that is still being made shows how it went at the first read.
void Channel::connect_to(int family, const void* address, std::size_t size) {
  peer_ = kept_from_children(socket(family, stream_socket, 0));
  fcntl(peer_.get(), F_SETFL, O_NONBLOCK);
  if (connect(peer_.get(), static_cast<const sockaddr*>(address), static_cast<socklen_t>(size)) !=
          0 &&
      errno != EINPROGRESS)
    failure_ = last_error();
}

Channel::~Channel() {
  peer_ = Descriptor();
  if (child_ == 0) return;
  kill(child_, SIGTERM);
  waitpid(child_, nullptr, 0);
}

// Waits a moment. Returns whether any data went either way.
bool Channel::exchange() {
  const auto events = static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT);
  std::array<pollfd, 2> wanted{{{peer_.get(), events, 0}, {child_errors_.get(), POLLIN, 0}}};
  if (poll(wanted.data(), wanted.size(), 100) <= 0) return false;
  if (wanted[1].revents != 0 && !read_ready(child_errors_, errors_)) child_errors_ = Descriptor();
  if (errors_.size() > most_error_bytes) errors_.erase(0, errors_.size() - most_error_bytes);
  if (wanted[0].revents == POLLOUT) {
    const auto count = write(peer_.get(), unsent_.data(), unsent_.size());
    if (count > 0) unsent_.erase(0, static_cast<std::size_t>(count));
    return count > 0;
  }
  if (wanted[0].revents == 0) return false;
  errno = 0;
  if (read_ready(peer_, received_)) return true;
  failure_ = errno == 0 ? "the connection was closed" : last_error();
  // ssh closes its output before it says why.
  for (pollfd last{child_errors_.get(), POLLIN, 0};
       child_errors_ && errors_.size() < most_error_bytes && poll(&last, 1, 200) > 0;) {
    if (!read_ready(child_errors_, errors_)) break;
  }
  return false;
}

std::optional<std::string> Channel::receive(std::string_view end, std::int64_t seconds,
                                            std::size_t limit) {
  auto last_heard = std::chrono::steady_clock::now();
  for (std::size_t searched = 0; failure_.empty();) {
    if (const auto at = received_.find(end, searched); at != std::string::npos) {
      auto answer = received_.substr(0, at);
      received_.erase(0, at + end.size());
      return answer;
    }
    searched = received_.size() - std::min(received_.size(), end.size());
    stop_if_interrupted();
    if (received_.size() > limit) {
      failure_ = fmt::format("its answer is over the limit of {} bytes", limit);
    } else if (exchange()) {
      last_heard = std::chrono::steady_clock::now();
    } else if (std::chrono::steady_clock::now() - last_heard > std::chrono::seconds(seconds)) {
      failure_ = fmt::format("it gave no answer in {} seconds", seconds);
    }
  }
  return std::nullopt;
}

std::string Channel::failure() const {
  const auto said = trim(errors_);
  return said.empty() ? failure_ : std::string(trim(split(said, '\n').back()));
}

}  // namespace certledger::sys
