// The time that one step at a gateway may take, and the pauses within it.
#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <optional>
#include <string>
#include <thread>

#include "live/gateway.hpp"

namespace certledger::live {

class Wait {
 public:
  Wait(std::int64_t timeout_seconds, Announce announce);

  // Sleeps for the seconds that the service has asked for, or else the longer the more `round`s
  // have passed, and says now and then that it is waiting for `what`. False if no time is left.
  [[nodiscard]] bool pause(const std::string& what, int round,
                           std::optional<std::int64_t> asked = std::nullopt);
  [[nodiscard]] std::string so_far() const;  // "90 seconds"

 private:
  using Clock = std::chrono::steady_clock;
  [[nodiscard]] std::int64_t seconds() const;

  Clock::time_point began_ = Clock::now();
  Clock::time_point deadline_;
  Announce announce_;
  std::string announced_;
  Clock::time_point announced_at_;
};

// Says the same of a call that blocks, once it has taken unusually long, until this is destroyed.
class SlowCall {
 public:
  SlowCall(const Announce& announce, const std::string& what);
  SlowCall(const SlowCall&) = delete;
  SlowCall& operator=(const SlowCall&) = delete;
  ~SlowCall();

 private:
  std::promise<void> ended_;
  std::thread watcher_;
};

}  // namespace certledger::live
