// The management interface of a running OpenVPN server. It serves one client at a time.
#pragma once

#include <map>
#include <string>

#include "live/gateway.hpp"
#include "live/host.hpp"
#include "live/openvpn_config.hpp"

namespace certledger::live {

class OpenVpnManagement {
 public:
  // `server` is its name in messages.
  OpenVpnManagement(Host& host, const ManagementAddress& where, std::string server);

  Sessions sessions();  // A session's id is its client id.
  // A session has ended only when the server no longer lists it.
  Disconnected disconnect(const Sessions& ending);
  Time started();

 private:
  std::string next_line();
  std::string command(const std::string& text);
  Strings listing(const std::string& text);
  [[nodiscard]] Error failed(const std::string& cause, std::string hint) const;

  std::string server_;
  HostSocket socket_;
  std::map<std::string, std::string> addresses_;  // By client id, as last listed.
};

}  // namespace certledger::live
