// A change to a ledger that nobody has signed. Every writer gets one from a pure rule;
// it can be shown, tried out with `preview`, thrown away, or given to checkout::commit.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "ledger/inventory.hpp"

namespace certledger::access {

using ledger::Inventory;
using ledger::Reason;
using ledger::Record;
using ledger::Standing;

constexpr std::int64_t longest_overlap_days = 90;

// Revocations that a rule worked out, and that nobody named one by one.
struct Inferred {
  enum class Kind : std::uint8_t {
    departed,
    shifted,     // Some are replaced only because they moved, under `count`.
    scheduled,   // Some are renewals that nobody asked for today.
    holds_none,  // The input has none of the ledger's, so it may well be the wrong one.
    by_name,     // They only share a name with a new one, and `among` does not count.
  };
  Strings revocations;    // Described.
  std::size_t among = 0;  // How many active certificates they are taken from.
  Kind kind = Kind::departed;

  [[nodiscard]] bool is_mass() const;
};

struct Change {
  ledger::Statements statements;
  Findings findings;  // With an error, the change must not be made.
  Inferred inferred;
  Strings readmitted;  // Those who may have a new certificate, though they had left.

  [[nodiscard]] std::size_t count(ledger::Action action) const;
  [[nodiscard]] ledger::Role role_needed() const;
};

// What must be heard before a change takes effect, in the ledger or only on a list: its own
// findings, and the guard against revoking everyone by accident.
Findings guard(const Change& change, bool allow_mass_revoke);

// The ledger as it would be with the change.
Inventory preview(ledger::Entries valid, const Change& change, Time now);

enum class Novelty : std::uint8_t { nothing, completion, certificate };

// Gathers the statements of a change, and keeps them free of what the ledger already says.
class ChangeBuilder {
 public:
  explicit ChangeBuilder(const Inventory& inventory) : inventory_(inventory) {}

  // Proposes the add only if it supplies something new. A known certificate keeps its name, since
  // another name would change the gateway's list.
  Novelty add(ledger::Add addition);
  // Proposes the add of a known certificate although its facts are not new.
  void restate(ledger::Add addition);
  // For a certificate that is recorded or proposed. Returns whether it changes anything: a revoked
  // one can only be found to have had its key compromised, or carry a new cut-off for its holder.
  bool revoke(const Thumbprint& thumbprint, Reason reason, std::string note = {},
              std::optional<Time> since = {}, std::optional<Time> issued_until = {});
  void append(ledger::Statement statement) { statements_.push_back(std::move(statement)); }

  [[nodiscard]] bool empty() const { return statements_.empty(); }
  ledger::Statements finish() && { return std::move(statements_); }

 private:
  struct Known {
    ledger::Add facts;
    std::set<std::optional<Time>> expiries;
    std::optional<Reason> reason;  // Once revoked.
    bool issuers_conflict = false;
  };
  Known* known(const Thumbprint& thumbprint);

  const Inventory& inventory_;
  std::map<Thumbprint, Known> known_;
  ledger::Statements statements_;
};

}  // namespace certledger::access
