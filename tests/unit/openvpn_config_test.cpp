#include "live/openvpn_config.hpp"

#include <doctest/doctest.h>

#include <map>

#include "base/error.hpp"

namespace certledger::live {
namespace {

OpenVpnConfig server_with(const std::string& text, const std::string& included = "") {
  const std::map<Path, std::string> files{{"/etc/vpn/a.conf", text}, {"/etc/vpn/b.conf", included}};
  return read_openvpn_config("/etc/vpn/a.conf", [&](const Path& file) { return files.at(file); });
}

TEST_CASE("a server's CRL is where OpenVPN looks for it") {
  for (const auto& [text, crl] : std::map<std::string, std::string>{
           {"crl-verify crl.pem", "/etc/vpn/crl.pem"},
           {"\xEF\xBB\xBF--crl-verify\t/a/crl.pem # why\r\n", "/a/crl.pem"},
           {R"(crl-verify "my \"crl\".pem")", "/etc/vpn/my \"crl\".pem"},
           {"crl-verify 'a\\b#'", "/etc/vpn/a\\b#"},
           {"crl-verify a\\ b", "/etc/vpn/a b"},
           {"crl-verify old.pem\ncrl-verify new.pem\n;crl-verify not.pem", "/etc/vpn/new.pem"},
           {"crl-verify crl.pem\ncd /srv", "/srv/crl.pem"},
           {"chroot jail\ncrl-verify /crl.pem", "/etc/vpn/jail/crl.pem"},
           {"config b.conf", "/etc/vpn/included.pem"},
           {"<key>\ncrl-verify not.pem\n</key>", ""}}) {
    CAPTURE(text.c_str());
    CHECK(server_with(text, "crl-verify included.pem").crl.value_or("") == crl);
  }
  CHECK(!server_with("crl-verify revoked dir").other_crl_form.empty());
  CHECK(!server_with("<crl-verify>\nAAAA\n</crl-verify>").other_crl_form.empty());
  CHECK_THROWS_AS(server_with("config b.conf", "config a.conf"), Error);
  CHECK_THROWS_AS(server_with("<ca>\nAAAA"), Error);
}

TEST_CASE("a server's management interface") {
  const auto port =
      server_with("management localhost 7505 pw").management.value_or(ManagementAddress());
  CHECK(port.address + " " + port.port == "127.0.0.1 7505");
  CHECK(port.password_file == "/etc/vpn/pw");
  CHECK(server_with("management m.sock unix").management.value_or(ManagementAddress()).socket ==
        "/etc/vpn/m.sock");
  CHECK(server_with("management m unix\nmanagement-signal").management_obstacle ==
        "management-signal");
  CHECK(server_with("x509-username-field CN").renames_sessions.empty());
  CHECK(!server_with("x509-username-field emailAddress").renames_sessions.empty());
}

}  // namespace
}  // namespace certledger::live
