// A running OpenVPN server, on this machine or behind the user's ssh. It is named by its
// configuration, which says at each run where its CRL and its management interface really are.
#pragma once

#include <memory>
#include <optional>

#include "live/crl_store.hpp"
#include "live/host.hpp"
#include "live/openvpn_config.hpp"

namespace certledger::live {

// The way to one server, which lasts for the run.
struct OpenVpnHost {
  explicit OpenVpnHost(sys::Location file) : where(std::move(file)), host(where.host) {}

  const OpenVpnConfig& config();
  // Empty if the configuration has none in PEM.
  std::vector<crypto::Certificate> certificates(const FileOrInline& source);

  sys::Location where;
  Host host;
  std::optional<OpenVpnConfig> read_config;
  std::optional<std::vector<crypto::Certificate>> roots;
  std::string crl_version;  // As it was last read.
  bool made_crl = false;    // In this run, where there was no file.
  std::shared_ptr<std::optional<StoredCrls>> seen = std::make_shared<std::optional<StoredCrls>>();
};

std::unique_ptr<CrlStore> openvpn_server(std::shared_ptr<OpenVpnHost> server,
                                         std::shared_ptr<CaKeys> signer,
                                         const ledger::Inventory& inventory);

}  // namespace certledger::live
