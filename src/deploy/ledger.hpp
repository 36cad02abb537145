// The ledger, as the sequences use it. It is locked only while it is written: a gateway's update
// can take an hour, and must not hold up `certledger revoke`.
#pragma once

#include <functional>
#include <string>

#include "access/change.hpp"

namespace certledger::deploy {

// All that a checkout can prove to be revoked: by its file, by that file's history, and by the
// branches that it has fetched.
struct Revocations {
  ledger::Entries valid;
  ledger::Inventory inventory;  // What a revocation by name or of a key covers is revoked in it.
  access::Change elsewhere;     // The revocations among those that the file lacks.
  Strings branches_ahead;       // The leading branches that have commits which HEAD lacks.
  // An error says that the file has something that does not verify, and so was left out.
  Findings findings;
  Findings unseen;  // An error says that there may be more.
};

class Ledger {
 public:
  using Edit = std::function<access::Change(const ledger::Inventory& current)>;
  enum class Asking : std::uint8_t { allowed, never };  // For a key's passphrase.

  Ledger() = default;
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  virtual ~Ledger() = default;

  virtual Time now() = 0;

  // Returns an error if the remote was not reached, which `revocations` then repeats. After that
  // it is not tried again.
  virtual Findings fetch() = 0;
  // If the user asked for a push, sends what is signed so far. A failure is left for the run's end.
  virtual void share() = 0;

  // This serves a damaged checkout too, since an urgent revocation only adds to a list.
  virtual Revocations revocations() = 0;

  // The rest refuse a ledger that does not verify. What they return lasts until the next write.
  virtual const ledger::Entries& entries() = 0;
  virtual const ledger::Inventory& inventory() = 0;
  // Its warnings. With `binding`, a checkout that lacks revocations is an error.
  virtual Findings check_current(bool binding) = 0;

  // Finds the user's key, and throws unless it has this role. With `prove`, it also signs with it,
  // since a key that is there may still be locked, or missing from the agent.
  virtual void require_signer(ledger::Role role, bool prove) = 0;
  // What would keep this user from revoking someone, here or in another ledger of the repository.
  virtual Findings check_signer() = 0;
  virtual void agree(const std::string& question) = 0;
  // Locks the ledger, reads it again, and signs what `edit` makes of that. It does not ask.
  virtual ledger::Entries record(const Edit& edit, Asking asking) = 0;
};

}  // namespace certledger::deploy
