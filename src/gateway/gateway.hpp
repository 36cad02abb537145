// A gateway, as far as access goes: what it trusts, what it refuses, and how many it can hold.
// The rules in access/ know no more than this, so they serve every kind.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "crypto/certificate.hpp"
#include "ledger/inventory.hpp"

namespace certledger::gateway {

// A gateway takes certificates unless it is plain that it does not.
enum class Authentication : std::uint8_t { certificates, radius, entra_id };

// Why a list cannot be read from a plan.
enum class UnknownListReason : std::uint8_t { none, until_apply, sensitive_body, partial_update };

// What became of the last update. Unless it is settled, the list that is shown may not be in force.
enum class Health : std::uint8_t { settled, updating, failed };

// How a list gets to a gateway when Terraform applies.
enum class Delivery : std::uint8_t {
  list_variable,  // Terraform writes it, from the list's variable.
  crl_variable,   // Terraform writes it, from a CRL that certledger has signed.
  certledger,     // Terraform has no part in it.
};

class Authorities;

// All that a gateway can tell a certificate by.
struct Identity {
  Thumbprint thumbprint;
  ledger::Issuer issuer;
  std::set<std::string> serials;  // Hex. The ledger's entries may state none, or several.
  std::set<Thumbprint> twins;     // See crypto/twin.hpp.
  bool is_from_ecdsa_ca = false;  // If not, its CA may only be unknown.
};
using Identities = std::vector<Identity>;

// Each refused certificate, with the name that the gateway has for it, if any.
using Refusals = std::map<Thumbprint, std::string>;

class Gateway {
 public:
  virtual ~Gateway() = default;

  // Those of `known` that its list names, and any other that it names by thumbprint.
  [[nodiscard]] virtual Refusals refusals(const Identities& known) const = 0;
  // What is wrong with the list in itself, such as an entry that revokes nothing, and which of the
  // ledger's revocations it cannot express.
  [[nodiscard]] virtual Findings check_list(const std::string& address,
                                            const ledger::Inventory& inventory, Time now) const = 0;
  // Whether it may accept a certificate that it lists, in an encoding that nobody here knows.
  [[nodiscard]] virtual bool may_accept_twin_of(const Identity& /*identity*/) const {
    return false;
  }
  [[nodiscard]] virtual std::size_t entries_for(const Identity& /*identity*/) const { return 1; }
  [[nodiscard]] virtual std::size_t size() const = 0;
  // 0 if no limit is known. `stated` is the team's own figure for a list of thumbprints.
  [[nodiscard]] virtual std::size_t capacity(std::optional<std::size_t> stated) const = 0;
  // A hint for someone who finds that it lacks a revocation.
  [[nodiscard]] virtual std::string how_to_update() const = 0;
  [[nodiscard]] virtual bool is_seen_to_trust(const Authorities& authorities,
                                              const ledger::Issuer& issuer) const;

  [[nodiscard]] bool takes_certificates() const {
    return authentication == Authentication::certificates;
  }

  std::string id;  // Its owner's, in lower case, if that is known.
  Authentication authentication = Authentication::certificates;
  std::vector<crypto::Certificate> roots;
  bool roots_known = false;       // It has roots, and `roots` holds them all.
  std::size_t roots_pending = 0;  // Not known until apply.
  bool roots_unreadable = false;
  UnknownListReason unknown_list = UnknownListReason::none;
  Health health = Health::settled;
  Delivery delivery = Delivery::list_variable;
  std::int64_t delay_seconds = 0;  // A list that it has taken may need so long to be in force.
  std::optional<Time> expires;     // When its list does, and locks everyone out.

 protected:
  Gateway() = default;
  Gateway(const Gateway&) = default;
  Gateway(Gateway&&) = default;
  Gateway& operator=(const Gateway&) = default;
  Gateway& operator=(Gateway&&) = default;
};
using GatewayPtr = std::shared_ptr<const Gateway>;

struct GatewayChange {
  GatewayPtr before;
  GatewayPtr after;        // Null if it goes away. Without a plan, it is `before`.
  bool forgotten = false;  // It lives on as it is, outside Terraform.
  bool vanished = false;   // It was removed outside Terraform, and `before` is only a memory.
  bool written = false;    // The plan creates or updates it.
};
using Gateways = std::map<std::string, GatewayChange>;  // By address.

}  // namespace certledger::gateway
