// The directory of easy-rsa or `openssl ca`, here or through ssh. It is a source of certificates
// and revocations, as a state is, and its index is told what the ledger revokes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "edit/import.hpp"
#include "live/ca_index_edit.hpp"
#include "live/host.hpp"

namespace certledger::live {

struct CaKeyFile {
  std::string name;
  std::string bytes;
};

// It is read once, when it is first needed.
class CaDirectory {
 public:
  // The directory that holds index.txt, or the one above easy-rsa's pki/.
  explicit CaDirectory(sys::Location where) : where_(std::move(where)), host_(where_.host) {}

  [[nodiscard]] std::string name() const { return where_.text(); }
  // The CA that keeps the index, and then any above it.
  const std::vector<crypto::Certificate>& authorities();
  const crypto::Crls& crls();           // Those that this CA signed.
  std::optional<CaKeyFile> key_file();  // No client's key is ever read.

  // Its clients, and all that it has revoked. A server's certificate is nobody's.
  edit::OlderRecords records(const ledger::Inventory& inventory, Time now);

  // What the ledger revokes and the index does not, so that the CA's own CRL would admit it.
  Strings unmarked(const ledger::Inventory& inventory);
  // Marks those, keeps index.txt.old, and files them away as easy-rsa does, so that the name can
  // be issued again.
  void mark(const ledger::Inventory& inventory);

 private:
  struct Contents {
    Path root;
    HostFile index;
    std::vector<crypto::Certificate> authorities;
    std::multimap<Path, crypto::Certificate> certificates;  // By their file within `root`.
    crypto::Crls crls;
  };
  Contents& contents();
  Contents read_index();
  void read_certificates(Contents& found);
  void read_crls(Contents& found);
  MarkedIndex marked_index(const ledger::Inventory& inventory);

  sys::Location where_;
  Host host_;
  std::optional<Contents> contents_;
};

// Whether this directory of ours holds an index, by itself or in pki/.
bool is_ca_directory(const Path& path);

}  // namespace certledger::live
