// All that a sequence reaches outside itself. A test gives it a ledger and gateways in memory.
#pragma once

#include <functional>
#include <future>
#include <utility>

#include "deploy/gateways.hpp"
#include "deploy/ledger.hpp"

namespace certledger::deploy {

struct Site {
  const Deployment& deployment;
  Ledger& ledger;
  Gateways& gateways;
  live::Announce announce;
  // Starts work that goes on beside Terraform. A test does it at once.
  std::function<std::future<void>(std::function<void()>)> start = [](std::function<void()> work) {
    return std::async(std::launch::async, std::move(work));
  };
};

}  // namespace certledger::deploy
