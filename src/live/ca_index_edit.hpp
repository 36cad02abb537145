// Marks revocations in the index.txt of easy-rsa and `openssl ca`, as `openssl ca -revoke` would.
// A row is a status, the expiry, "TIME[,REASON]", the serial, a file's name and the subject,
// between tabs. Every other byte stays as it is.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crypto/crl.hpp"

namespace certledger::live {

struct IndexRevocation {
  crypto::CrlEntry entry;
  std::string name;
  std::optional<Time> expires;
};

struct MarkedIndex {
  std::string text;
  std::vector<IndexRevocation> marked;  // Those that it did not revoke before.
};

// A serial that has no row gets one, since the CA's own CRL lists only what the index has.
MarkedIndex mark_revoked(std::string_view index, const std::vector<IndexRevocation>& revocations);

// As OpenSSL writes a serial: in whole bytes, and upper case.
std::string index_serial(std::string_view hex);

}  // namespace certledger::live
