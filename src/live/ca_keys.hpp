// The CAs that are at hand, with their keys. A key is held in memory, and never written anywhere.
#pragma once

#include <map>
#include <set>

#include "live/crls.hpp"
#include "gateway/crl.hpp"

namespace certledger::live {

class CaKeys {
 public:
  CaKeys(CrlOptions options, Time now, std::vector<crypto::Certificate> other_roots);

  void take_keys(const Strings& texts);
  void take_authorities(const terraform::Snapshot& snapshot);

  // Reads the options' files the first time. Refuses a key that is no CA's.
  gateway::CrlTerms terms();
  // All that the gateway should have.
  [[nodiscard]] crypto::Crls sign(const gateway::CrlReview& review) const;

 private:
  void take(const crypto::Certificate& ca, bool leaves);
  void read_files();
  [[nodiscard]] const crypto::CaKey* key_of(const crypto::Certificate& ca) const;

  CrlOptions options_;
  gateway::CrlTerms terms_;
  std::map<std::pair<std::string, std::string>, std::size_t> places_;  // By name and key.
  std::map<std::string, crypto::CaKey> keys_;                          // By their spki.
  std::map<std::string, std::string> key_files_;                       // The same.
  std::set<std::string> unread_keys_;
};

// The clock keeps the number rising where there is no earlier CRL to count from.
crypto::Crl sign_next(crypto::Crl crl, const crypto::Certificate& ca, const crypto::CaKey& key);

}  // namespace certledger::live
