// Finds the certificates that someone means by a name, a fingerprint, a prefix of one, or a serial.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "ledger/inventory.hpp"

namespace certledger::ledger {

// The same text for two spellings of one name. Letter case, the way that an accent is composed and
// spaces at the ends do not count, and a control character is the same raw as it is escaped.
std::string person_key(std::string_view name);

struct Match {
  Records records;  // Never empty.
  bool by_name = false;
  std::map<std::string, Records> spellings;  // Of the name, each with its certificates.
};

// An index of an inventory, which must outlive it, so that many look-ups cost no more than one
// each.
class Lookup {
 public:
  explicit Lookup(const Inventory& inventory);

  [[nodiscard]] bool has_name(std::string_view name) const {
    return by_name_.contains(person_key(name));
  }
  // Refuses what matches nothing, naming the nearest names, and what could mean several things,
  // naming the candidates. Part of a name is never enough: revocation is for good.
  [[nodiscard]] Match find(std::string_view what) const;
  [[nodiscard]] const Inventory& inventory() const { return inventory_; }

 private:
  using Index = std::unordered_map<std::string_view, Records>;
  [[nodiscard]] Records with_digits(const std::string& digits) const;

  [[nodiscard]] Records with_serial(std::string_view typed) const;

  const Inventory& inventory_;
  // By the key of the name in any add, and then by its spelling.
  std::unordered_map<std::string, std::map<std::string_view, Records>> by_name_;
  Index by_sha256_;
  Index by_serial_;  // Without leading zeros.
};

// "alice (9D4E…in full…), active, expires 2027-01-01"
std::string describe(const Record& record);

}  // namespace certledger::ledger
