// The one judgement of access: the ledger held against one input, which is a plan, a state or the
// live gateways. It says who the people are, what is against each of their certificates, and
// whether each gateway accepts it before and after. The gate, the proposal, the mass guard, the
// review, drift and `status` only read it.
//
// A person is a name, and never an address: under `count`, the next person takes a leaver's.
#pragma once

#include <deque>

#include "access/bans.hpp"
#include "access/client_certificates.hpp"

namespace certledger::access {

struct GateOptions {
  Selection selection;
  Strings gateways;  // Globs; none for all.
  bool allow_teardown = false;
  std::optional<std::size_t> limit;  // In place of that of each list of thumbprints.
  Time now;
  bool gateways_is_setting = false;
  bool no_gateway = false;  // The input is the issuing state, and the gateway may be in another.
  std::vector<crypto::Certificate> authorities;  // CAs that the input does not show.
  Workflow workflow;
  std::int64_t overlap_days = 0;
  bool overlap_is_setting = false;
  Strings readmitted;             // People who left, and may have a new certificate.
  std::set<Thumbprint> unlisted;  // Listed by mistake, and to come off.
  std::size_t list_limit = 0;     // Of the ledger's own list, for an input without a gateway.
};

// Why a certificate must not work any more.
enum class Cause : std::uint8_t {
  none,
  leaves,  // These three are not revoked yet.
  absent,
  covered,  // By the revocation of its holder or its key.
  revoked,
  retired,  // Revoked, and off the lists for as long as no gateway trusts its CA.
  pruned,   // Revoked, and off the lists for good, since it has expired.
};

// Whether a newer certificate for the same name takes a certificate's place.
enum class Renewal : std::uint8_t { none, in_place, moved };

// A gateway that is not there trusts nothing.
enum class Acceptance : std::uint8_t { untrusted, listed, accepted };

struct AssessedGateway {
  std::string address;
  const gateway::GatewayChange* change = nullptr;
  bool selected = false;
  std::size_t index = 0;
};

// A client certificate that the plan issues.
struct Arrival {
  const Issuance* issuance = nullptr;
  std::string name;  // Empty if it is not known until apply.
  bool renews = false;
};

struct AssessedCertificate {
  struct Sides {
    Acceptance before = Acceptance::untrusted;
    Acceptance after = Acceptance::untrusted;
  };

  Thumbprint thumbprint;
  std::string name;
  std::string address;  // Where Terraform holds it, or last did.
  const Record* record = nullptr;
  const ManagedCertificate* copy = nullptr;  // Only of a client.
  Cause cause = Cause::none;
  const ledger::Revoke* covered_by = nullptr;
  Renewal renewal = Renewal::none;
  const Issuance* planned_heir = nullptr;  // What takes its place, if that is known.
  const AssessedCertificate* held_heir = nullptr;
  bool refused_already = false;  // By some gateway, whether or not this ledger revokes it.
  bool runs_out = false;         // It is renewed, and nothing is against it until it expires.
  std::vector<Sides> gateways;

  [[nodiscard]] const Sides& at(const AssessedGateway& gateway) const {
    return gateways[gateway.index];
  }
  [[nodiscard]] bool is_known() const { return record != nullptr || copy != nullptr; }
  [[nodiscard]] bool leaves() const { return copy != nullptr && copy->leaves(); }
  [[nodiscard]] bool departs() const { return cause == Cause::leaves || cause == Cause::absent; }
  [[nodiscard]] bool is_revoked() const { return cause >= Cause::revoked; }
  [[nodiscard]] bool is_shut_out() const {
    return cause == Cause::covered || cause == Cause::revoked;
  }
  [[nodiscard]] std::optional<Time> expires() const;  // Only a date that can be relied on.
  [[nodiscard]] std::string key() const;              // Its spki, if that is known.
  [[nodiscard]] std::string label() const;            // "alice (9D4E0C1B)"
  [[nodiscard]] std::string full_label() const;
  [[nodiscard]] std::string describe_departure() const;
};

struct Person {
  std::vector<const AssessedCertificate*> certificates;
  bool keeps_one = false;  // Nothing is against one of them, and no gateway is to list it.
  bool gets_one = false;
  bool had_none = true;  // All that they had was revoked, and not for a renewal.
};

class Assessment {
 public:
  // Points into `input` and `ledger`. Without a ledger, nothing is recorded.
  Assessment(const Snapshot& input, const Inventory* ledger, GateOptions given);
  Assessment(const Assessment&) = delete;
  Assessment& operator=(const Assessment&) = delete;
  ~Assessment() = default;

  [[nodiscard]] const Snapshot& input() const { return clients.input(); }
  [[nodiscard]] const AssessedCertificate& of(const Thumbprint& thumbprint) const {
    return *index_.at(thumbprint);
  }

  // For an input in which only what the gateways will refuse has changed.
  void reread_gateways();

  const Inventory* inventory;
  GateOptions options;
  ClientCertificates clients;
  bool finds_absent;  // A state with only the gateway says nothing about which are gone.
  std::vector<AssessedGateway> gateways;
  // Terraform's clients, then the rest of the ledger by name, then what only a gateway lists.
  std::deque<AssessedCertificate> certificates;
  std::vector<Arrival> arrivals;
  std::map<std::string, Person> people;  // By ledger::person_key.

 private:
  AssessedCertificate& take(const Thumbprint& thumbprint, const std::string& name);
  void take_certificates();
  void take_gateways();
  void find_renewals();
  void grant_overlaps();
  void gather_people();

  std::map<Thumbprint, AssessedCertificate*> index_;
};

// Whether an instance key in the address is a position.
bool is_counted(std::string_view address);

}  // namespace certledger::access
