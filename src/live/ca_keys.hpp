// The CAs that are at hand, with their keys, which are matched by public key wherever they are. A
// key is held in memory, and never written anywhere. It remembers each that it has seen, so it can
// still sign for a CA that an apply has destroyed.
//
// A key's command is run, and its password asked for, only when a CRL needs that key. Until then,
// a CA whose key may be there counts as one that can sign.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "crypto/password.hpp"
#include "gateway/crl.hpp"
#include "live/ca_directory.hpp"
#include "system/paths.hpp"
#include "terraform/snapshot.hpp"

namespace certledger::live {

struct CrlOptions {
  std::optional<Path> file;
  std::optional<std::string> variable;
  Strings servers;  // The locations of OpenVPN's configurations.
  std::optional<std::string> ca_directory;
  Strings ca_files;
  Strings key_files;
  Strings set_key_files;  // Of the settings. Not everyone has them.
  std::optional<std::string> key_command;
  std::optional<std::int64_t> days;
  std::map<std::string, std::string> aws_profiles;  // By the endpoint's id.
  bool ends_sessions = true;
  Path ledger_folder;  // The evidence names a file by its path from there.
  std::function<crypto::PasswordSource(const std::string& file)> password_for;
};

// The gateways' threads share it.
class CaKeys {
 public:
  CaKeys(CrlOptions options, std::vector<crypto::Certificate> other_roots);

  void take_keys(std::vector<terraform::StoredKey> keys);
  void take_directory(const std::string& where);
  void take_authority(const crypto::Certificate& ca);
  void take_authorities(const terraform::Snapshot& snapshot);
  std::vector<crypto::Certificate> certificates();  // It reads no key.
  // Reads the options' keys the first time. Refuses one that is no CA's.
  gateway::CrlTerms terms();
  // Looks for the keys that this review counts on, and asks for no password. Returns whether the
  // terms may have changed.
  bool look_for_keys(const gateway::CrlReview& review);
  void look_for_keys();  // The same, for every CA.
  // All that the gateway should have.
  [[nodiscard]] crypto::Crls sign(const gateway::CrlReview& review);

  // Null if there is none. It is not for the gateways' threads.
  [[nodiscard]] CaDirectory* directory() const { return directory_.get(); }

 private:
  void take(const crypto::Certificate& ca, bool leaves);
  void read_ca_files();
  void read_key_files();
  void read_stored_keys();
  [[nodiscard]] bool has_unread_sources() const;
  void read_sources();
  void unlock_keys();
  [[nodiscard]] const crypto::CaKey* key_of(const crypto::Certificate& ca) const;
  [[nodiscard]] bool lacks_a_key(const gateway::CrlReview& review) const;

  std::mutex mutex_;
  CrlOptions options_;
  std::unique_ptr<CaDirectory> directory_;
  gateway::CrlTerms terms_;
  std::map<std::pair<std::string, std::string>, std::size_t> places_;  // By name and key.
  std::map<std::string, crypto::CaKey> keys_;                          // By their spki.
  std::map<std::string, std::string> key_files_;                       // The same.
  std::map<std::string, std::string> stored_keys_;  // Unread ones, with the spki if it is known.
  std::vector<CaKeyFile> locked_keys_;
  bool has_directorys_cas_ = false;
  bool has_read_sources_ = false;
  std::optional<Error> failure_;  // Of a source, so that it is tried only once.
};

}  // namespace certledger::live
