// This process and its children. Children are started from an argument list, never by a shell.
#pragma once

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <system_error>

#include "base/text.hpp"
#include "base/time.hpp"

namespace certledger::sys {

// Makes failed writes errors instead of signals, and fills closed standard descriptors, so that
// no file that we open can be taken for one of them.
void prepare_process();

std::optional<std::string> environment(const char* name);  // An empty value counts as unset.
Strings environment_names();
Time now();
std::int64_t now_in_microseconds();

inline constexpr std::array interrupts{SIGINT, SIGTERM, SIGHUP, SIGQUIT};

// Puts off Ctrl-C and its kin until this is destroyed, so that what was begun is cleaned up.
class HeldInterrupts {
 public:
  HeldInterrupts();
  HeldInterrupts(const HeldInterrupts&) = delete;
  HeldInterrupts& operator=(const HeldInterrupts&) = delete;
  ~HeldInterrupts();
  [[nodiscard]] static bool pending();

 private:
  sigset_t previous_{};
};

// For a caller that holds interrupts, before a step that a cancelled run must not take.
void stop_if_interrupted();

// Where a child's standard output or standard error goes. What is captured and shown is shown on
// our standard error.
enum class Stream : std::uint8_t { capture, capture_and_show, inherit, to_standard_error, discard };

struct Program {
  Strings arguments;                // The first is looked for on our own PATH.
  std::filesystem::path directory;  // Empty for ours.
  // Only such a program gets any input. It may ask for a passphrase: it reads the terminal even if
  // our input is a pipe, and gets our standard error unless `errors` captures that. Any interrupt
  // ends it with SIGTERM, so this is not for a program that must stop gracefully.
  bool interactive = false;
  // Changes to our environment. A name without a value is unset.
  std::map<std::string, std::optional<std::string>> environment;
  Stream output = Stream::capture;
  Stream errors = Stream::discard;
  std::size_t capture_limit = std::numeric_limits<std::size_t>::max();  // For each stream.
  // Seconds, after which it gets SIGTERM, and two seconds later SIGKILL.
  std::optional<std::int64_t> time_limit;
};

struct Outcome {
  bool started = false;
  bool succeeded = false;  // It exited with 0, and nothing was cut off.
  std::string output;
  std::string errors;
  int status = -1;       // As a shell gives it: 128 and the signal, if one killed it.
  int signal = 0;        // The signal that killed it.
  bool cut_off = false;  // It wrote more than `capture_limit`.
  bool timed_out = false;
  bool not_found = false;       // It did not start because there is no such program.
  std::error_code start_error;  // Why it did not start.
};

// Runs the program to its end. An interrupt that arrives meanwhile reaches the child exactly once,
// and takes effect here only after the child has ended. A caller that holds HeldInterrupts puts
// it off further, and the children that it then runs are not told of it, so it must ask
// HeldInterrupts::pending() before it starts anything other than cleaning up.
Outcome run(const Program& program);

}  // namespace certledger::sys
