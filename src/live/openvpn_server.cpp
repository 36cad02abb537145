#include "live/openvpn_server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "crypto/reader.hpp"
#include "gateway/serials.hpp"
#include "live/openvpn_management.hpp"

namespace certledger::live {
namespace {

// Prints the first part of the way to the CRL that the server's user may not pass.
constexpr std::string_view barrier_script = R"sh(
user=$3 group=${4:-0} at=$1
pass() {
  [ -n "$(find -H "$at" -prune \( -perm "-00$1" -o -user "$user" -perm "-${1}00" \
    -o -group "$group" -perm "-0${1}0" \))" ] || { echo "$at"; exit 0; }
}
id "$user" >/dev/null 2>&1 || exit 0
[ -x "$(dirname "$at")" ] || exit 77
[ ! -L "$at" ] || at=$(readlink -f "$at")
[ ! -e "$at" ] || pass 4
until [ "$at" = "${2%/}" ] || [ "$at" = / ]; do
  at=$(dirname "$at")
  pass 1
done
)sh";

constexpr std::string_view last_change_script = R"sh(
for file; do date -r "$file" +%s || exit 77; done | sort -n | tail -n 1
)sh";

Error server_fault(std::string code, std::string message, std::string hint) {
  return {Status::cannot_check, {failure(std::move(code), std::move(message), std::move(hint))}};
}

class OpenVpnServer final : public CrlStore {
 public:
  OpenVpnServer(CrlPlace where, std::shared_ptr<OpenVpnHost> server)
      : CrlStore(std::move(where)), server_(std::move(server)) {
    place.server_roots = [shared = server_] { return shared->roots.value_or(Certificates()); };
  }

  Sessions sessions() override {
    if (const auto& directive = server_->config().renames_sessions; !directive.empty()) {
      throw server_fault("sessions-unknown",
                         fmt::format("{} has `{}`, so a session does not show whose certificate it "
                                     "was opened with",
                                     name(), directive),
                         "restart OpenVPN to end them all");
    }
    if (server_->made_crl) require_restart();
    return management().sessions();
  }

  Disconnected disconnect(const Sessions& ending) override {
    return management().disconnect(ending);
  }

  Findings check_ready() override {
    auto findings = CrlStore::check_ready();
    const auto attempt = [&](const auto& step) {
      try {
        step();
      } catch (const Error& error) {
        append(findings, error.findings());
      }
    };
    attempt([&] { host().require_replaceable(crl_path()); });
    if (server_->config().management) attempt([&] { require_restart(); });
    attempt([&] { append(findings, check_own_certificate()); });
    management_.reset();
    return findings;
  }

  // The running server does not say what its configuration is, or which CAs it trusts.
  void require_restart() override {
    const auto& config = server_->config();
    auto files = config.files;
    if (config.ca.file) files.push_back(*config.ca.file);
    const auto changed =
        parse_integer(trim(host().run("look at " + name(), last_change_script, files)));
    if (changed && *changed <= management().started().seconds) return;
    throw server_fault(
        "not-restarted",
        name() + " or its `ca` has changed since OpenVPN started, so it may not be in force",
        "restart OpenVPN");
  }

 private:
  using Certificates = std::vector<crypto::Certificate>;

  Host& host() { return server_->host; }

  const Path& crl_path() {
    const auto& config = server_->config();
    if (config.crl) return *config.crl;
    throw server_fault(
        "no-crl-verify",
        config.other_crl_form.empty()
            ? name() + " has no `crl-verify`, so it admits every revoked certificate"
            : fmt::format("{} takes {}, and not a CRL's file", name(), config.other_crl_form),
        "give it the line `crl-verify crl.pem`, run `certledger enforce` to make that file, and "
        "then restart OpenVPN");
  }

  // A server that has given up root goes on with its old CRL if it cannot find the new one, and
  // admits nobody if it cannot read it.
  void require_server_can_read() {
    const auto& config = server_->config();
    if (config.user.empty() || config.user == "root") return;
    const auto barrier = host().run("look at " + host().shown(crl_path()), barrier_script,
                                    {crl_path(), config.directory, config.user, config.group});
    if (barrier.empty()) return;
    throw server_fault(
        "crl-unreachable",
        fmt::format("{} runs as {}, whom {} keeps from reading a new CRL", name(), config.user,
                    trim(barrier)),
        "let everyone read the CRL, in a directory that everyone may enter and that holds no "
        "secret. If it moves, change `crl-verify`, and restart OpenVPN");
  }

  OpenVpnManagement& management() {
    const auto& config = server_->config();
    if (!config.management) {
      throw server_fault(
          "no-management",
          name() + " has no management interface, so its sessions can be neither seen nor ended",
          "give it the line `management 127.0.0.1 7505 management.password`, put a password in "
          "that file, and restart OpenVPN, which also ends every session");
    }
    if (!config.management_obstacle.empty()) {
      throw server_fault("no-management",
                         fmt::format("the management interface of {} cannot be used with `{}`",
                                     name(), config.management_obstacle),
                         "take that out, and restart OpenVPN, which also ends every session");
    }
    return management_ ? *management_ : management_.emplace(host(), *config.management, name());
  }

  Findings check_own_certificate() {
    Findings findings;
    for (const auto& each : server_->certificates(server_->config().certificate)) {
      if (!gateway::is_due(each.not_before, each.not_after, sys::now())) continue;
      findings.push_back(
          failure("expiring",
                  fmt::format("the certificate {} of {} expires on {}, and then nobody can connect",
                              each.subject, name(), each.not_after.date()),
                  "issue it again, put that on the server, and restart OpenVPN"));
    }
    return findings;
  }

  void learn_roots() {
    if (server_->roots) return;
    auto roots = server_->certificates(server_->config().ca);
    for (const auto& use : gateway::issuers_in(*place.inventory)) {
      for (const auto& root : roots) {
        if (gateway::is_same_issuer(use.issuer, gateway::identity_of(root)))
          place.signer->take_authority(root);
      }
    }
    server_->roots = std::move(roots);
  }

  StoredCrls fetch() override {
    learn_roots();
    const auto file = host().read(crl_path(), limits::input_bytes).value_or(HostFile());
    require_server_can_read();
    server_->crl_version = file.version;
    return stored_crls_in(file.bytes, host().shown(crl_path()));
  }

  // If someone else has written meanwhile, theirs is read back, and judged anew.
  Findings put(const std::string& pem, const Announce&) override {
    if (host().replace(crl_path(), pem, server_->crl_version) && server_->crl_version.empty())
      server_->made_crl = true;
    return {};
  }

  std::shared_ptr<OpenVpnHost> server_;
  std::optional<OpenVpnManagement> management_;
};

}  // namespace

const OpenVpnConfig& OpenVpnHost::config() {
  if (read_config) return *read_config;
  const auto read = [&](const Path& file) {
    if (auto found = host.read(file, limits::input_bytes)) return std::move(found->bytes);
    throw server_fault("no-server", host.shown(file) + " does not exist",
                       "name the server's configuration, such as /etc/openvpn/server/server.conf, "
                       "in the setting openvpn-server");
  };
  auto found = read_openvpn_config(where.path, read);
  if (found.is_server) return read_config.emplace(std::move(found));
  throw server_fault("no-server", where.text() + " is not the configuration of an OpenVPN server",
                     "name the file that has its line `server`");
}

std::vector<crypto::Certificate> OpenVpnHost::certificates(const FileOrInline& source) {
  const auto text = source.file
                        ? host.read(*source.file, limits::input_bytes).value_or(HostFile()).bytes
                        : source.text;
  if (!contains(text, "-----BEGIN CERTIFICATE")) return {};
  return reading(host.shown(source.file.value_or(where.path)),
                 [&] { return crypto::read_material(text).certificates; });
}

std::unique_ptr<CrlStore> openvpn_server(std::shared_ptr<OpenVpnHost> server,
                                         std::shared_ptr<CaKeys> signer,
                                         const ledger::Inventory& inventory) {
  const auto& where = server->where;
  CrlPlace place{
      .name = where.text(),
      .id = lower(fmt::format("openvpn:{}:{}", where.host.substr(where.host.rfind('@') + 1),
                              where.path.string())),
      .signer = std::move(signer),
      .inventory = &inventory,
      .seen = server->seen};
  return std::make_unique<OpenVpnServer>(std::move(place), std::move(server));
}

}  // namespace certledger::live
