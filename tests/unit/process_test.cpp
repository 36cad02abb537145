#include "system/process.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iterator>
#include <string>
#include <utility>

#include "system/files.hpp"

namespace certledger {
namespace {

sys::Program shell_program(const std::string& script) { return {{"sh", "-c", script}}; }

struct Isolated {
  int status = 0;
  std::string output;
  std::string errors;
};

// Runs `body` in a process and a process group of its own, with files as its standard streams.
Isolated run_isolated(const std::function<void()>& body) {
  const sys::TemporaryDirectory scratch;
  const auto& directory = scratch.path();
  scratch.write("0", "typed");
  const pid_t child = fork();
  if (child == 0) {
    if (setsid() < 0) _exit(1);
    for (const int interrupt : sys::interrupts) static_cast<void>(signal(interrupt, SIG_DFL));
    for (const int stream : {0, 1, 2})
      dup2(open((directory / std::to_string(stream)).c_str(), O_RDWR | O_CREAT, 0600), stream);
    if (chdir(directory.c_str()) != 0) _exit(1);
    body();
    _exit(0);
  }
  Isolated result;
  waitpid(child, &result.status, 0);
  std::ifstream output(directory / "1");
  std::ifstream errors(directory / "2");
  result.output.assign(std::istreambuf_iterator<char>(output), {});
  result.errors.assign(std::istreambuf_iterator<char>(errors), {});
  return result;
}

TEST_CASE("a time limit ends a child that ignores it, and does not wait for a grandchild") {
  for (const char* script : {"trap '' TERM; echo begun; exec sleep 600", "echo begun; sleep 5 &"}) {
    const auto outcome = sys::run({.arguments = {"sh", "-c", script}, .time_limit = 1});
    CHECK(outcome.timed_out);
    CHECK_FALSE(outcome.succeeded);
    CHECK(outcome.output == "begun\n");
  }
  CHECK(sys::run({.arguments = {"true"}, .time_limit = 600}).succeeded);
}

TEST_CASE("a program's exit status, signal and two streams come back") {
  auto program = shell_program("printf out; printf err >&2; exit 127");
  program.errors = sys::Stream::capture;
  const auto outcome = sys::run(program);
  CHECK(outcome.started);
  CHECK(!outcome.succeeded);
  CHECK(outcome.status == 127);
  CHECK(outcome.signal == 0);
  CHECK(outcome.output == "out");
  CHECK(outcome.errors == "err");
  const auto killed = sys::run(shell_program("kill -KILL $$"));
  CHECK(killed.signal == SIGKILL);
  CHECK(killed.status == 137);
}

TEST_CASE("a missing program is told from other failures to start") {
  CHECK(sys::run({{"certledger-no-such-program"}}).not_found);
  const auto elsewhere = sys::run({{"true"}, "/no/such/directory"});
  CHECK((!elsewhere.started && !elsewhere.not_found));
  const auto too_long = sys::run({{"true", std::string(8 << 20, 'x')}});
  CHECK((!too_long.started && !too_long.not_found));
  CHECK(too_long.start_error == std::errc::argument_list_too_long);
}

TEST_CASE("a program gets its directory and the changes to its environment") {
  const sys::TemporaryDirectory scratch;
  const auto& directory = scratch.path();
  scratch.write("script", R"(printf '%s ' "$1" "$ADDED" "${HOME-unset}" "${PATH:+kept}")");
  permissions(directory / "script", std::filesystem::perms::owner_all);
  const auto outcome = sys::run({.arguments = {"./script", "$a b"},
                                 .directory = directory,
                                 .environment = {{"ADDED", "x=y"}, {"HOME", std::nullopt}}});
  CHECK(outcome.output == "$a b x=y unset kept ");
}

TEST_CASE("large output on both streams is read whole, or reported as cut off") {
  auto program = shell_program("head -c 3000000 /dev/zero >&2; head -c 5000000 /dev/zero");
  program.errors = sys::Stream::capture;
  const auto whole = sys::run(program);
  CHECK(whole.succeeded);
  CHECK(whole.output.size() == 5'000'000);
  CHECK(whole.errors.size() == 3'000'000);
  program.capture_limit = 4'999'999;
  const auto cut = sys::run(program);
  CHECK((cut.cut_off && !cut.succeeded));
}

TEST_CASE("streams are inherited, sent to standard error or dropped") {
  const auto result = run_isolated([] {
    auto program = shell_program("printf 1; cat; printf 2 >&2");
    program.output = sys::Stream::inherit;
    sys::run(program);

    program.output = sys::Stream::to_standard_error;
    program.errors = sys::Stream::inherit;
    sys::run(program);
  });
  CHECK(result.output == "1");
  CHECK(result.errors == "12");
}

TEST_CASE("an interrupt reaches the child once, and the caller cleans up before it dies") {
  // The signal is sent to the caller alone, to its whole group, and to both as `timeout` does.
  for (const auto& sending : {std::pair{SIGINT, "kill -INT $PPID"},
                              {SIGHUP, "kill -HUP $PPID"},
                              {SIGINT, "kill -INT 0"},
                              {SIGTERM, "kill -TERM $PPID; kill -TERM 0"}}) {
    const std::string send = sending.second;
    CAPTURE(send);
    const auto result = run_isolated([&] {
      const sys::HeldInterrupts held;
      const auto first = sys::run(shell_program(
          "trap 'printf got,; got=1' INT HUP TERM; sleep 0.3; " + send +
          "; for i in $(seq 100); do [ $got ] || sleep 0.1; done; sleep 0.3; printf ended,"));
      const auto second = sys::run(shell_program("sleep 0.2; printf cleaned"));
      if (sys::HeldInterrupts::pending()) sys::write_all(1, first.output + second.output);
    });
    CHECK(result.output == "got,ended,cleaned");
    CHECK(WIFSIGNALED(result.status));
    CHECK(WTERMSIG(result.status) == sending.first);
  }
}

}  // namespace
}  // namespace certledger
