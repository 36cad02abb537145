// What `certledger crl` does: a CRL for the CAs that it is told, a check of one, and OpenVPN's
// directory of serials. The engine that serves `apply` and `enforce` decides all of it.
#pragma once

#include <string>

#include "gateway/crl.hpp"
#include "ledger/inventory.hpp"
#include "live/ca_keys.hpp"

namespace certledger::deploy {

struct CrlResult {
  std::size_t revoked = 0;
  std::optional<Time> next_update;
  Findings warnings;
  crypto::Crls crls;  // New ones, with those of other CAs that their file has.
};

// `path` is the file that it is to replace, or "-".
CrlResult make_crl(const ledger::Inventory& inventory, live::CaKeys& keys, const std::string& path);
// Refuses a CRL or a directory that is stale, or has expired or soon will.
CrlResult check_crl(const ledger::Inventory& inventory, live::CaKeys& keys,
                    const std::string& path);
CrlResult write_serials(const ledger::Inventory& inventory, live::CaKeys& keys,
                        const Path& directory, bool dry_run);

}  // namespace certledger::deploy
