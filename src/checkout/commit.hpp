// The one way to add to a ledger: guard the change, ask, sign it, and write all of it or none.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "access/change.hpp"
#include "checkout/open.hpp"
#include "ledger/order.hpp"
#include "signing/key.hpp"

namespace certledger::checkout {

enum class Consent : std::uint8_t {
  given,
  if_present,  // Asks on a terminal, and goes on without one.
  required,    // Asks on a terminal, and refuses without one.
};

struct Signatory {
  signing::SigningKey key;
  std::string name;
};

struct CommitOptions {
  Consent consent = Consent::required;
  bool allow_mass_revoke = false;
  std::optional<std::string> key;      // By default the user's.
  std::optional<Signatory> signatory;  // If it was needed earlier, and so is found already.
  bool dry_run = false;
  std::optional<ledger::Order> order;  // By default the ledger's own.
  std::string note;                    // For each entry that has none of its own.
};

// Called once the guard has passed, with its warnings, and before anyone is asked.
using Preview = std::function<void(const Findings& warnings)>;

// The change first goes through access::admit.
// Returns the entries that it wrote: none for an empty change, or in a dry run. `ledger` still
// says what it said before, so another change needs it opened again.
ledger::Entries commit(VerifiedLedger& ledger, access::Change change, const CommitOptions& options,
                       Prompter& prompter, const Preview& preview = {});

// The signer that this key is, with at least this role. `source` names the key in a refusal.
const ledger::Signer& require_signer(const ledger::Inventory& inventory, const crypto::SshKey& key,
                                     const std::string& source, ledger::Role role);

// The user's key, which must be a signer's with at least this role.
Signatory find_signatory(const VerifiedLedger& ledger, ledger::Role role,
                         const std::optional<std::string>& key, Prompter& prompter);
signing::SigningKey find_key(const std::optional<std::string>& named, const Path& directory,
                             const signing::KeyFilter& suits, Prompter& prompter);
constexpr const char* for_good_question = "This cannot be undone once it is pushed. Go on?";
void obtain_consent(Consent consent, Prompter& prompter,
                    const std::string& question = for_good_question);

}  // namespace certledger::checkout
