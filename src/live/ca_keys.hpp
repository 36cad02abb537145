// The CAs that are at hand, with their keys. A key is held in memory, and never written anywhere.
// It remembers each that it has seen, so it can still sign for a CA that an apply has destroyed.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "crypto/password.hpp"
#include "gateway/crl.hpp"
#include "system/paths.hpp"
#include "terraform/snapshot.hpp"

namespace certledger::live {

struct CrlOptions {
  std::optional<Path> file;
  std::optional<std::string> variable;
  Strings ca_files;
  Strings key_files;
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

  void take_keys(const Strings& texts);
  void take_authorities(const terraform::Snapshot& snapshot);
  std::vector<crypto::Certificate> certificates();  // It reads no key.
  // Reads the options' keys the first time. Refuses one that is no CA's.
  gateway::CrlTerms terms();
  // All that the gateway should have.
  [[nodiscard]] crypto::Crls sign(const gateway::CrlReview& review);

 private:
  void take(const crypto::Certificate& ca, bool leaves);
  void read_ca_files();
  void read_key_files();
  [[nodiscard]] const crypto::CaKey* key_of(const crypto::Certificate& ca) const;

  std::mutex mutex_;
  CrlOptions options_;
  gateway::CrlTerms terms_;
  std::map<std::pair<std::string, std::string>, std::size_t> places_;  // By name and key.
  std::map<std::string, crypto::CaKey> keys_;                          // By their spki.
  std::map<std::string, std::string> key_files_;                       // The same.
  std::set<std::string> unread_keys_;
};

}  // namespace certledger::live
