// A gateway that refuses certificates by issuer and serial, from one CRL for each CA.
//
// OpenVPN admits everyone whose issuer has no CRL, and refuses everyone whose issuer's CRL has
// expired or does not verify. So a CRL can fail both ways, and both are checked.
#pragma once

#include <optional>
#include <vector>

#include "crypto/crl.hpp"
#include "gateway/gateway.hpp"

namespace certledger::gateway {

constexpr std::size_t aws_limit = 20'000;
constexpr std::int64_t aws_delay_seconds = std::int64_t{4} * 3600;  // By its administrator guide.
constexpr std::int64_t crl_days = 180;

// Whether something that is valid for this period should be renewed: in the last third of its life,
// but no earlier than 60 days before its end.
bool is_due(Time start, Time end, Time now);

class CrlGateway final : public Gateway {
 public:
  CrlGateway(const crypto::Crls& crls, std::size_t limit, Findings found);

  [[nodiscard]] Refusals refusals(const Identities& known) const override;
  [[nodiscard]] Findings check_list(const std::string& address, const ledger::Inventory& inventory,
                                    Time now) const override;
  [[nodiscard]] std::size_t size() const override;
  [[nodiscard]] std::size_t capacity(std::optional<std::size_t>) const override { return limit_; }
  [[nodiscard]] std::string how_to_update() const override;
  [[nodiscard]] bool is_seen_to_trust(const Authorities& authorities,
                                      const ledger::Issuer& issuer) const override;

  Findings findings;  // Their messages continue "ADDRESS ".

 private:
  std::vector<std::pair<ledger::Issuer, std::set<std::string>>> lists_;
  std::size_t limit_;
};

// Puts a name before the messages of CrlGateway::findings or a CrlReview.
Findings about(const std::string& address, Findings findings);

struct CrlAuthority {
  crypto::Certificate certificate;
  bool has_key = false;
  bool leaves = false;  // A plan destroys or replaces this certificate.
};

struct CrlTerms {
  Time now;
  std::vector<CrlAuthority> authorities;  // Those at hand, each name and key once.
  std::vector<crypto::Certificate> other_roots;
  // An endpoint of AWS has a limit and roots of its own, and needs no CRL while nobody is revoked.
  bool is_endpoint = false;
  std::vector<crypto::Certificate> endpoint_roots;  // A running server shows its own too.
  Delivery delivery = Delivery::certledger;
  // By default a new CRL lasts `crl_days`, or as long as the one that it replaces if that is
  // longer.
  std::optional<std::int64_t> days;
  // The CAs that someone has asked about. Any other's CRL is then neither judged nor changed.
  std::vector<ledger::Issuer> only;
  bool sign_anyway = false;
};

struct UnsignedCrl {
  crypto::Certificate ca;
  crypto::Crl crl;  // With the number of the one that it replaces.
};

// What is wrong with the CRLs that a gateway has, and what would put it right. A new CRL has all
// that the ledger or the old one revokes, less what is pruned.
struct CrlReview {
  std::shared_ptr<CrlGateway>
      before;  // Its findings leave `lacking` to the rules that compare lists.
  std::shared_ptr<CrlGateway> after;  // Its findings are what signing cannot cure.
  crypto::Crls valid;                 // The live ones, less those that their CA did not sign.
  crypto::Crls kept;
  std::vector<UnsignedCrl> to_sign;
  Strings lacking;  // Whether or not it can be signed.
  Strings due;      // Why there is something to deliver. Empty if there is not.

  // All that is wrong with the live CRLs, where no rule compares their lists with the ledger.
  [[nodiscard]] Findings faults(const std::string& address) const;
};

CrlReview review_crls(const crypto::Crls& live, const ledger::Inventory& inventory,
                      const CrlTerms& terms);

// What would keep an active certificate from being put on a CRL tonight.
Findings check_can_revoke(const ledger::Inventory& inventory, const CrlTerms& terms);

Finding lacks_crl_sign(const crypto::Certificate& ca);

}  // namespace certledger::gateway
