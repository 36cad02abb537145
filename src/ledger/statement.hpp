// What an entry can say: one type for each action of the format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/id.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "crypto/certificate.hpp"
#include "crypto/reason.hpp"

namespace certledger::ledger {

using crypto::Reason;

enum class Role : std::uint8_t { writer, admin };
std::string_view name_of(Role role);

// Where Terraform held a certificate.
struct Origin {
  std::string address;
  std::string lineage;
  std::optional<std::int64_t> serial;
  bool restored = false;  // The state went back to this serial, so higher ones count no more.
  std::string gateway;    // Tells a gateway that the same state held from any other.
  [[nodiscard]] bool empty() const { return address.empty() && lineage.empty() && !serial; }
};

// The `cert` table. An empty string is an absent value.
struct CertFacts {
  std::string subject;
  std::string issuer;
  std::string serial;
  std::string sha256;
  std::string spki;
  std::string aki;
  Origin from;
  std::optional<Time> not_before;
  std::string ski;     // Only of a CA.
  bool ecdsa = false;  // Its CA signed it with ECDSA, so it has a twin: see crypto/twin.hpp.
  std::optional<Thumbprint> twin;
};

struct Init {
  std::string name;
  std::string key;
  std::string nonce;
  std::optional<EntryId> replaces;
  std::string note;
};

struct Add {
  std::string name;
  Thumbprint sha1;
  std::optional<Time> expires;
  bool external = false;
  CertFacts cert;
  bool runs_out = false;  // It was renewed, and may work until it expires if its holder stays.
  // It was issued after the revocation by name that has this `issued_until`, which spares it.
  std::optional<Time> issued_after;
  // It has the name or the key of this revoked certificate, and nobody has said that it may work.
  std::optional<Thumbprint> barred_by;
  bool readmitted = false;  // Someone has now said so.
  std::string note;
};

struct Revoke {
  std::string name;
  Thumbprint sha1;
  Reason reason = Reason::unspecified;
  std::string note;
  std::optional<Time> since;
  // The person `name` is revoked: so is every certificate that was issued to them until then.
  std::optional<Time> issued_until;
  bool tracked = false;  // Its writer records deployments, so the lack of one means something.
  // Older evidence: an entry with either of these only reports on the revocation that it repeats.
  Strings enforced_on;  // Gateways that were seen to refuse it.
  Strings failed_on;    // Gateways whose update with it failed.

  [[nodiscard]] bool is_report() const { return !enforced_on.empty() || !failed_on.empty(); }
};

struct Prune {
  std::string name;
  Thumbprint sha1;
  Time expired;
  bool from_certificate = false;  // The admin had it, so this date overrules all others.
  std::string note;
};

struct Admit {
  std::string name;
  std::string key;
  Role role = Role::writer;
  std::string note;
};

struct Dismiss {
  std::string name;
  std::string key;
  std::string note;
};

// No gateway trusts this root any more, so these of its certificates need no place on a list.
struct Retire {
  std::string name;
  std::string subject;
  std::string spki;
  std::string ski;
  std::vector<Thumbprint> covers;
  std::string note;
};

// A certificate of which only the serial is left. A CRL can refuse it, and a list of thumbprints
// cannot.
struct RevokeSerial {
  std::string name;
  std::string issuer;
  std::string aki;
  std::string serial;  // Upper-case hex.
  Reason reason = Reason::unspecified;
  std::optional<Time> since;
  std::optional<Time> expires;
  std::string note;

  [[nodiscard]] std::string label() const;  // "ben (serial 5EED01)"
};

// What one run saw of one gateway. It changes no certificate's standing. Each list is sorted.
struct Evidence {
  std::string name;
  std::string gateway;  // Its full id.
  Time seen;
  std::vector<Thumbprint> refused;
  std::vector<Thumbprint> disconnected;  // No session was left that could be on these.
  Strings ended;                         // The names whose sessions the run ended.
  std::vector<Thumbprint> failed;        // The run could not get these refused.
  std::string failure;                   // The code of what went wrong.
  std::string note;
};

// An action of a newer certledger.
struct Unknown {
  std::string name;
};

// These two are in the same order.
using Statement =
    std::variant<Init, Add, Revoke, Prune, Admit, Dismiss, Retire, RevokeSerial, Evidence, Unknown>;
enum class Action : std::uint8_t {
  init,
  add,
  revoke,
  prune,
  admit,
  dismiss,
  retire,
  revoke_serial,
  evidence,
  unknown
};
using Statements = std::vector<Statement>;

inline Action action_of(const Statement& statement) {
  return static_cast<Action>(statement.index());
}
std::string_view name_of(Action action);
inline bool is_revocation(Action action) {
  return action == Action::revoke || action == Action::revoke_serial;
}

// Whom or what a statement is about. Each is empty for an action that has none.
const std::string& name_in(const Statement& statement);
std::optional<Thumbprint> certificate_in(const Statement& statement);
std::string_view key_in(const Statement& statement);
std::string_view note_in(const Statement& statement);
void set_note(Statement& statement, const std::string& note);
// The same text for two statements that revoke the same thing, and none for any other action.
std::string revoked_by(const Statement& statement);

// An add of all that a certificate says of itself.
Add addition_of(const crypto::Certificate& certificate, std::string name);

// "is refused by vpn"
std::string describe_report(const Revoke& report);
// "revoke alice (9D4E0C1B)"
std::string describe_action(const Statement& statement);

}  // namespace certledger::ledger
