#include "live/wait.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "system/process.hpp"

namespace certledger::live {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t longest_wait_seconds = 365 * seconds_per_day;  // Keeps the clock in range.

std::chrono::seconds bounded_seconds(std::int64_t count) {
  return std::chrono::seconds(std::clamp<std::int64_t>(count, 0, longest_wait_seconds));
}

std::chrono::milliseconds pause_length(int round, std::optional<std::int64_t> asked) {
  using std::chrono::milliseconds;
  const auto factor = std::int64_t{1} << std::min(round, 10);
  if (!asked) return std::min<milliseconds>(1s * factor, 10s);
  // A service that keeps asking for no pause is not called in a tight loop.
  return std::max<milliseconds>(bounded_seconds(*asked), std::min<milliseconds>(10ms * factor, 1s));
}

std::string waiting_line(const std::string& what, std::int64_t seconds) {
  return fmt::format("waiting for {} ({}:{:02})", what, seconds / 60, seconds % 60);
}

}  // namespace

Wait::Wait(std::int64_t timeout_seconds, Announce announce)
    : deadline_(began_ + bounded_seconds(timeout_seconds)), announce_(std::move(announce)) {}

bool Wait::pause(const std::string& what, int round, std::optional<std::int64_t> asked) {
  if (Clock::now() >= deadline_) return false;
  const auto length = pause_length(round, asked);
  const auto end = std::min(Clock::now() + length, deadline_);
  for (auto now = Clock::now(); now < end; now = Clock::now()) {
    sys::stop_if_interrupted();
    if (length >= 1s && (what != announced_ || now >= announced_at_ + 30s)) {
      announce_(waiting_line(what, seconds()));
      announced_ = what;
      announced_at_ = now;
    }
    std::this_thread::sleep_until(std::min(now + 100ms, end));
  }
  return true;
}

std::int64_t Wait::seconds() const {
  return std::chrono::floor<std::chrono::seconds>(Clock::now() - began_).count();
}

std::string Wait::so_far() const { return counted(static_cast<std::size_t>(seconds()), "second"); }

SlowCall::SlowCall(const Announce& announce, const std::string& what) {
  // The watcher inherits this, so an interrupt still goes to whoever must clean up.
  const sys::HeldInterrupts held;
  watcher_ = std::thread([announce, what, ended = ended_.get_future()] {
    const auto began = std::chrono::steady_clock::now();
    for (auto age = 20s; ended.wait_until(began + age) == std::future_status::timeout; age += 30s)
      announce(waiting_line(what, age.count()));
  });
}

SlowCall::~SlowCall() {
  ended_.set_value();
  watcher_.join();
}

}  // namespace certledger::live
