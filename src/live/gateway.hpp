// A gateway that certledger reads and writes itself, with no Terraform plan.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gateway/gateway.hpp"
#include "gateway/session.hpp"

namespace certledger::live {

// Says what is being waited for. Any thread may call it.
using Announce = std::function<void(const std::string& step)>;

using gateway::Session;
using gateway::Sessions;

struct Enforced {
  gateway::GatewayPtr gateway;  // As it was read back.
  bool written = false;
  Findings warnings;           // With an error, if the job is done only in part.
  std::set<Thumbprint> added;  // What its list lacked before.
};

struct Disconnected {
  Sessions ended;
  Findings failures;  // One session's failure spares no other.
};

// From `sessions`, when some could be listed and others not. Those that were can still be ended.
class SessionsInPart : public Error {
 public:
  SessionsInPart(Findings causes, Sessions listed)
      : Error(Status::cannot_check, std::move(causes)), sessions(std::move(listed)) {}
  Sessions sessions;
};

// Each call throws an Error that names its cause and a way out. Gateways are served side by side,
// each by a thread of its own.
class LiveGateway {
 public:
  LiveGateway() = default;
  LiveGateway(const LiveGateway&) = delete;
  LiveGateway& operator=(const LiveGateway&) = delete;
  virtual ~LiveGateway() = default;

  [[nodiscard]] virtual std::string name() const = 0;  // For people.
  // As in Gateway::id, and known even if it cannot be read.
  [[nodiscard]] virtual std::string id() const { return lower(name()); }
  virtual gateway::GatewayPtr read() = 0;

  // Makes it refuse all that `inventory` revokes, and loses nothing that it refuses for a reason
  // of its own. With nothing to do, it writes nothing.
  virtual Enforced enforce(const ledger::Inventory& inventory, const Announce& announce) = 0;

  // Where these cannot be done, the hint has the command that does them by hand.
  virtual Sessions sessions() = 0;
  virtual Disconnected disconnect(const Sessions& sessions) = 0;

  // Empty, unless this is only a file whose server cannot be seen. It then has no sessions.
  [[nodiscard]] virtual std::string left_to_do() const { return ""; }

  // What would keep `enforce` or `disconnect` from working tonight. It changes nothing.
  virtual Findings check_ready() { return {}; }

  // Is told of each request and its answer, free of secrets.
  Announce trace = [](const std::string&) {};
  // Is told of the waits outside `enforce`.
  Announce waiting = [](const std::string&) {};
};
using LiveGateways = std::vector<std::unique_ptr<LiveGateway>>;

}  // namespace certledger::live
