// sys::run, which process.hpp declares.
#include "system/spawn.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "system/files.hpp"
#include "system/filtered_run.hpp"
#include "system/process.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc declares it.

namespace certledger::sys {
namespace {

using namespace std::chrono_literals;

Error out_of_resources(const std::string& program, int error) {
  return cannot_check("cannot start " + program + ": " + std::generic_category().message(error),
                      "check the limits on processes, open files and memory");
}

struct Pipe {
  Descriptor reading{-1};
  Descriptor writing{-1};
};

// A child that one thread starts must not inherit the pipe that another is just making.
std::mutex& spawning() {
  static std::mutex mutex;
  return mutex;
}

Pipe pipe_for(const std::string& program) {
  const std::scoped_lock lock(spawning());
  std::array<int, 2> ends{-1, -1};
  if (pipe(ends.data()) != 0) throw out_of_resources(program, errno);
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::vector<char*> null_terminated(Strings& words) {
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Strings environment_of(const Program& program) {
  Strings entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!program.environment.contains(std::string(split(*entry, '=').front())))
      entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : program.environment) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

constexpr int null_device = -1;

// `streams` become the child's standard descriptors. Returns 0 or an errno.
int spawn(pid_t& child, Strings arguments, Strings variables,
          const std::filesystem::path& directory, const std::array<int, 3>& streams) {
  const std::scoped_lock lock(spawning());
  posix_spawn_file_actions_t actions{};
  int error = posix_spawn_file_actions_init(&actions);
  if (error != 0) return error;
  for (int target = 0; const int source : streams) {
    if (error == 0 && source != target) {
      error = source == null_device
                  ? posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0)
                  : posix_spawn_file_actions_adddup2(&actions, source, target);
    }
    ++target;
  }
  if (error == 0 && !directory.empty())
    error = posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());

  // The child must not inherit what HeldInterrupts blocks, or what prepare_process ignores.
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  sigset_t signals{};
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  if (error == 0) {
    error = posix_spawnp(&child, arguments.front().c_str(), &actions, &attributes,
                         null_terminated(arguments).data(), null_terminated(variables).data());
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// Terraform aborts hard on a second interrupt, so one that was sent to our whole process group, as
// by a terminal, `timeout` or a CI runner, must not be passed on. A signal does not say whom else
// it was sent to. So an idle `cat` stands in the group: what killed it has reached the child too.
// Giving the child a group of its own would instead cut it off from the terminal and from SIGKILL.
class Bystander {
 public:
  Bystander() {
    for (const char* program : {"/bin/cat", "cat"}) {
      if (spawn(id_, {program}, {}, {}, {input_.reading.get(), null_device, null_device}) == 0)
        return;
    }
    id_ = 0;
  }
  Bystander(const Bystander&) = delete;
  Bystander& operator=(const Bystander&) = delete;
  ~Bystander() { dismiss(); }

  // Returns the signal that killed it, or 0.
  int dismiss() {
    input_ = {};
    int status = 0;
    if (id_ != 0) waitpid(std::exchange(id_, 0), &status, 0);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  }

 private:
  Pipe input_ = pipe_for("cat");
  pid_t id_ = 0;
};

// Takes held interrupts as they come, so that a new one can be told from an old one, and makes
// them pending again at the end.
class InterruptRelay {
 public:
  InterruptRelay() { take(); }
  InterruptRelay(const InterruptRelay&) = delete;
  InterruptRelay& operator=(const InterruptRelay&) = delete;
  ~InterruptRelay() {
    for (const int interrupt : taken_) kill(getpid(), interrupt);
  }

  void watch_group() { bystander_.emplace(); }

  void pass_on(pid_t child, bool is_prompt) {
    if (!HeldInterrupts::pending()) return;
    // Some senders signal each process in turn, or us and then the group.
    std::this_thread::sleep_for(100ms);
    auto arrived = take();
    if (bystander_) arrived.erase(bystander_->dismiss());
    watch_group();
    // ssh-keygen misses a signal that comes between its prompt and its read of the answer.
    if (is_prompt) arrived = {SIGTERM};
    for (const int interrupt : arrived) kill(child, interrupt);
    interrupted_ = true;
  }

  [[nodiscard]] bool interrupted() const { return interrupted_ || HeldInterrupts::pending(); }

 private:
  std::set<int> take() {
    // Of two threads that see the same signal pending, the second would wait for ever.
    const std::scoped_lock lock(spawning());
    std::set<int> arrived;
    sigset_t wanted{};
    sigemptyset(&wanted);
    for (const int interrupt : interrupts) sigaddset(&wanted, interrupt);
    for (int interrupt = 0; HeldInterrupts::pending() && sigwait(&wanted, &interrupt) == 0;)
      arrived.insert(interrupt);
    taken_.insert(arrived.begin(), arrived.end());
    return arrived;
  }

  HeldInterrupts held_;
  std::set<int> taken_;
  std::optional<Bystander> bystander_;
  bool interrupted_ = false;
};

// The child's standard output and standard error, where they are captured.
using Captures = std::array<Pipe, 2>;

int destination(Stream stream, int ours, Pipe& capture, const std::string& program) {
  if (stream == Stream::inherit) return ours;
  if (stream == Stream::to_standard_error) return STDERR_FILENO;
  if (stream == Stream::discard) return null_device;
  capture = pipe_for(program);
  return capture.writing.get();
}

int start_child(const Program& program, std::optional<int> output, pid_t& child,
                Captures& captures) {
  const auto& name = program.arguments.front();
  const Descriptor terminal(program.interactive ? open("/dev/tty", O_RDONLY | O_CLOEXEC) : -1);
  const bool prompts = program.interactive && program.errors == Stream::discard;
  const std::array streams{
      terminal ? terminal.get() : null_device,
      output ? *output : destination(program.output, STDOUT_FILENO, captures[0], name),
      destination(prompts ? Stream::inherit : program.errors, STDERR_FILENO, captures[1], name)};
  int error = spawn(child, program.arguments, environment_of(program), program.directory, streams);
  if (error == ENOEXEC) {
    // git, like execvp, runs a script that has no "#!" line.
    Strings arguments{"/bin/sh", "-c", R"(exec "$0" "$@")"};
    arguments.insert(arguments.end(), program.arguments.begin(), program.arguments.end());
    error = spawn(child, arguments, environment_of(program), program.directory, streams);
  }
  for (auto& capture : captures) capture.writing = Descriptor();
  return error;
}

// Waits a moment for output. Returns whether there was any, or the end of it.
bool read_captures(Captures& captures, const Program& program, Outcome& outcome) {
  std::array<pollfd, 2> wanted{
      {{captures[0].reading.get(), POLLIN, 0}, {captures[1].reading.get(), POLLIN, 0}}};
  if (poll(wanted.data(), wanted.size(), 50) <= 0) return false;
  std::array<char, 65536> block{};
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].revents == 0) continue;
    auto& text = i == 0 ? outcome.output : outcome.errors;
    const auto count = read(wanted[i].fd, block.data(), block.size());
    if (count > 0) {
      const auto size = static_cast<std::size_t>(count);
      if ((i == 0 ? program.output : program.errors) == Stream::capture_and_show)
        write_all(STDERR_FILENO, {block.data(), size});
      const auto kept = std::min(size, program.capture_limit - text.size());
      text.append(block.data(), kept);
      if (kept < size) outcome.cut_off = true;
    } else if (count == 0 || errno != EINTR) {
      captures[i].reading = Descriptor();
    }
  }
  return true;
}

bool has_ended(pid_t child, Outcome& outcome) {
  int status = 0;
  const pid_t ended = waitpid(child, &status, WNOHANG);
  if (ended != child) return ended < 0;
  outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  outcome.status = outcome.signal != 0 ? 128 + outcome.signal : WEXITSTATUS(status);
  return true;
}

}  // namespace

int start(const Program& program, const std::array<int, 3>& streams, pid_t& child) {
  return spawn(child, program.arguments, environment_of(program), program.directory, streams);
}

Outcome run(const Program& program) { return run_into(program, std::nullopt, {}); }

Outcome run_into(const Program& program, std::optional<int> output,
                 const std::function<void()>& meanwhile) {
  InterruptRelay relay;
  Outcome outcome;
  Captures captures;
  pid_t child = 0;
  if (const int error = start_child(program, output, child, captures); error != 0) {
    if (error == EAGAIN || error == ENOMEM || error == EMFILE || error == ENFILE)
      throw out_of_resources(program.arguments.front(), error);
    std::error_code ignored;
    outcome.start_error = {error, std::generic_category()};
    outcome.not_found =
        error == ENOENT && (program.directory.empty() || is_directory(program.directory, ignored));
    return outcome;
  }
  outcome.started = true;
  if (!program.interactive) relay.watch_group();

  const auto capturing = [&] { return captures[0].reading || captures[1].reading; };
  const auto is_past = [&, start = std::chrono::steady_clock::now()](std::chrono::seconds grace) {
    const auto taken = std::chrono::steady_clock::now() - start;
    return program.time_limit &&
           std::chrono::floor<std::chrono::seconds>(taken - grace).count() >= *program.time_limit;
  };
  for (auto pause = 50us; !has_ended(child, outcome);) {
    relay.pass_on(child, program.interactive);
    if (meanwhile) meanwhile();
    if (is_past(0s) && !std::exchange(outcome.timed_out, true)) kill(child, SIGTERM);
    if (is_past(2s)) kill(child, SIGKILL);
    if (capturing()) {
      read_captures(captures, program, outcome);
    } else {
      std::this_thread::sleep_for(pause);
      pause = std::min<std::chrono::microseconds>(pause * 2, 50ms);
    }
  }
  // The child's own children may keep the pipes open, and an interrupt does not wait for them.
  while (capturing()) {
    if (!read_captures(captures, program, outcome) && relay.interrupted()) break;
    if (is_past(0s)) {
      outcome.timed_out = true;
      break;
    }
  }
  outcome.succeeded = outcome.status == 0 && !outcome.cut_off && !outcome.timed_out;
  return outcome;
}

}  // namespace certledger::sys
