#include "live/openvpn_management.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "base/limits.hpp"

namespace certledger::live {
namespace {

constexpr std::int64_t management_seconds = 30;
constexpr std::size_t most_management_lines = 1'000'000;
// OpenVPN gives a client five seconds to leave, and we look ten times in each.
constexpr int most_looks = 150;
constexpr const char* start_the_server =
    "check that OpenVPN runs with this configuration, and that nothing else is connected to its "
    "management interface. Then run `certledger enforce`";

bool is_made_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

bool is_loopback(const std::string& address) {
  return address == "::1" || (address.starts_with("127.") && is_made_of(address, "0123456789."));
}

// `kill` takes anything else for a common name.
bool is_ipv4_and_port(std::string_view address) {
  return is_made_of(address, "0123456789.:") && split(address, ':').size() == 2;
}

}  // namespace

Error OpenVpnManagement::failed(const std::string& cause, std::string hint) const {
  return {
      Status::cannot_check,
      {failure("management-failed",
               fmt::format("the management interface of {} {}", server_, cause), std::move(hint))}};
}

OpenVpnManagement::OpenVpnManagement(Host& host, const ManagementAddress& where, std::string server)
    : server_(std::move(server)) {
  // Its password goes in the clear, so it never leaves the server's machine.
  if (where.socket.empty() && !(is_loopback(where.address) && is_made_of(where.port, "0123456789")))
    throw failed("is not on a loopback address", "put it on 127.0.0.1, and restart OpenVPN");
  std::string password;
  if (where.password_file) {
    const auto file = host.read(*where.password_file, limits::key_bytes);
    if (!file) {
      throw failed("has its password in " + host.shown(*where.password_file) + ", which is missing",
                   "put a password there, and restart OpenVPN");
    }
    password = file->bytes.substr(0, file->bytes.find_first_of("\r\n"));
  }
  socket_ =
      where.socket.empty() ? host.connect(where.address, where.port) : host.connect(where.socket);
  // Its prompt has no line end, and it answers a wrong password with the prompt again.
  const auto opening = [&] {
    auto words = socket_.channel->receive(":", management_seconds, limits::text_bytes);
    if (!words) throw failed("does not answer: " + socket_.channel->failure(), start_the_server);
    return std::move(*words);
  };
  if (const auto first = opening(); first == "ENTER PASSWORD") {
    socket_.channel->send(password + "\n");
    if (opening() != "SUCCESS") {
      throw failed("refuses the password of its configuration",
                   "restart OpenVPN, so that it reads its password file again");
    }
  } else if (first != ">INFO") {
    throw failed("is not what answers at its address", start_the_server);
  }
  next_line();
}

std::string OpenVpnManagement::next_line() {
  auto line = socket_.channel->receive("\r\n", management_seconds, limits::mebibyte);
  if (!line) throw failed("stopped answering: " + socket_.channel->failure(), start_the_server);
  return std::move(*line);
}

// Notices, which begin with ">", may come at any time.
std::string OpenVpnManagement::command(const std::string& text) {
  socket_.channel->send(text + "\n");
  for (std::size_t count = 0; count < most_management_lines; ++count) {
    if (auto line = next_line(); !line.starts_with('>')) return line;
  }
  throw failed("sends nothing but notices", start_the_server);
}

Strings OpenVpnManagement::listing(const std::string& text) {
  Strings lines;
  for (auto line = command(text); line != "END"; line = next_line()) {
    if (line.starts_with("ERROR:") || lines.size() == most_management_lines)
      throw failed(fmt::format("does not answer `{}` with a list", text), start_the_server);
    if (!line.starts_with('>')) lines.push_back(std::move(line));
  }
  return lines;
}

Sessions OpenVpnManagement::sessions() {
  const auto lines = listing("status 3");
  const auto heading = std::ranges::find_if(
      lines, [](const std::string& line) { return line.starts_with("HEADER\tCLIENT_LIST\t"); });
  const auto unreadable = [&] {
    return failed("does not list its clients by id", "run OpenVPN 2.4 or later, as a server");
  };
  if (heading == lines.end()) throw unreadable();
  const auto columns = split(std::string_view(*heading).substr(heading->find('\t') + 1), '\t');
  Sessions open;
  addresses_.clear();
  for (const auto& line : lines) {
    if (!line.starts_with("CLIENT_LIST\t")) continue;
    const auto cells = split(line, '\t');
    const auto cell = [&](std::string_view name) {
      const auto column = std::ranges::find(columns, name);
      if (column == columns.end() || cells.size() != columns.size()) throw unreadable();
      return std::string(cells[static_cast<std::size_t>(column - columns.begin())]);
    };
    const auto id = cell("Client ID");
    const auto since = parse_integer(cell("Connected Since (time_t)"));
    if (!is_made_of(id, "0123456789") || !since) throw unreadable();
    open.push_back({id, cell("Common Name"), Time{*since}});
    addresses_[id] = cell("Real Address");
  }
  return open;
}

// `client-kill` tells the client, but carries its data for five seconds more. `kill` ends it at
// once. Either fails for a client that has just left, so only the list says how it went.
Disconnected OpenVpnManagement::disconnect(const Sessions& ending) {
  for (const auto& session : ending) command("client-kill " + session.id);
  for (int looks = 0;; ++looks) {
    sessions();
    Disconnected result;
    Strings left;
    for (const auto& session : ending) {
      const auto found = addresses_.find(session.id);
      if (found == addresses_.end()) {
        result.ended.push_back(session);
        continue;
      }
      left.push_back(session.name);
      if (is_ipv4_and_port(found->second)) command("kill " + found->second);
    }
    if (left.empty()) return result;
    if (looks == most_looks) {
      result.failures = {failure("management-failed",
                                 server_ + " did not end every session that it was told to",
                                 "restart OpenVPN", abridged(left))};
      return result;
    }
    if (looks > 0) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

// A server enters its last state when it has started.
Time OpenVpnManagement::started() {
  const auto lines = listing("state");
  const auto since = lines.empty() ? std::nullopt : parse_integer(split(lines.back(), ',').front());
  if (!since) throw failed("does not say when the server started", start_the_server);
  return {*since};
}

}  // namespace certledger::live
