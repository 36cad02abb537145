// Revocations that reach beyond the certificate that they name. One by name covers every
// certificate that was issued to that person until then, and one for keyCompromise every
// certificate on that key, if it is `tracked`. Any revocation covers the certificate's twin.
#pragma once

#include <map>

#include "access/change.hpp"

namespace certledger::access {

enum class Coverage : std::uint8_t {
  none,
  doubtful,  // Nothing shows whether it came before or after, or whether it is the same person's.
  covered,
};

struct Cover {
  Coverage coverage = Coverage::none;
  const ledger::Revoke* by = nullptr;
};

class Bans {
 public:
  // Points into the inventory's entries.
  Bans(const Inventory& inventory, Time now);

  [[nodiscard]] bool empty() const {
    return by_name_.empty() && by_key_.empty() && by_twin_.empty();
  }
  [[nodiscard]] bool is_compromised(const std::string& spki) const {
    return by_key_.contains(spki);
  }
  [[nodiscard]] Cover cover_of(const Record& record) const;
  // For one that is seen now, and is not recorded.
  [[nodiscard]] Cover cover_of(const ledger::Add& addition) const { return cover_of(addition, {}); }
  // The latest cut-off that would be held against this one.
  [[nodiscard]] std::optional<Time> cut_off_for(const ledger::Add& addition) const;

 private:
  struct Ban {
    const ledger::Revoke* revoke = nullptr;
    // It was surely not signed before this, which is its cut-off unless some clock disagrees.
    Time sure_until;
  };

  void take(const Record& record, const ledger::Entry& entry, const Inventory& inventory, Time now);
  [[nodiscard]] Cover cover_of(const ledger::Add& addition, std::optional<Time> recorded) const;
  // Each with whether it surely means the same person: two may differ only in spelling.
  [[nodiscard]] std::vector<std::pair<Ban, bool>> naming(const ledger::Add& addition) const;

  std::multimap<std::string, Ban> by_name_;  // By the person's key.
  // The next certificate there is recorded under its common name, whatever the person's is.
  std::multimap<std::pair<std::string, std::string>, Ban> by_address_and_subject_;
  std::map<std::string, const ledger::Revoke*> by_key_;
  std::map<Thumbprint, const ledger::Revoke*> by_twin_;
};

// The ledger as every list must take it: what is covered counts as revoked, signed or not.
Inventory with_covered(Inventory inventory, Time now);

// An error for the doubtful ones, and for those that are barred. It is for after the list is
// deployed, and must not stop that.
Findings check_doubts(const Inventory& inventory, Time now);

// An add that says only that the certificate is a replacement, or is left to run out.
ledger::Add restatement_of(const Record& record);

}  // namespace certledger::access
