// What a certificate's arrival or revocation means for its holder, by the ledger alone.
#pragma once

#include <map>
#include <string>

#include "access/change.hpp"

namespace certledger::access {

enum class Turn : std::uint8_t {
  none,  // They keep another certificate, or only a key was lost.
  joined,
  returned,
  renewed,
  left,
};
std::string_view name_of(Turn turn);  // Empty for none.

// A revocation that came from a gateway's list bears the name of its entry there, which may be
// anything. Once the certificate is known, that says whose it was.
std::string holder_of(const Record& record);

class Turnover {
 public:
  explicit Turnover(const Inventory& inventory);

  [[nodiscard]] Turn on_arrival(const Record& record) const {
    return turns_.at(record.thumbprint).first;
  }
  [[nodiscard]] Turn on_revocation(const Record& record) const {
    return turns_.at(record.thumbprint).second;
  }

 private:
  void follow(const ledger::Records& person);

  std::map<Thumbprint, std::pair<Turn, Turn>> turns_;
};

}  // namespace certledger::access
