// Someone who has left stays out. They could come back with a new certificate in their name, or
// with anyone's certificate on a key that they hold. One rule judges both, for a plan before it is
// applied and for every certificate that is recorded.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "access/assessment.hpp"

namespace certledger::access {

// Why a new certificate would let in someone who is to stay out.
struct Bar {
  enum class Kind : std::uint8_t { holder_left, own_key, others_key, compromised_key };
  Kind kind = Kind::holder_left;
  Thumbprint by;  // The certificate that they lost.
  std::string name;
  std::string why;  // "affiliationChanged"
};

class Leavers {
 public:
  // `newcomers` are the certificates in question, so having one does not make anyone a member.
  Leavers(const Inventory& inventory, const std::set<Thumbprint>& newcomers,
          const Strings& readmitted);
  explicit Leavers(const Assessment& assessment);

  // With no reason given, a name may have been revoked for a lost laptop. So that alone bars only
  // a certificate that nobody asked for, which is `scheduled`.
  [[nodiscard]] std::optional<Bar> bar_to(const std::string& name, const std::string& key,
                                          bool scheduled = false) const;
  // The same, also for whoever last had its subject at its address under another name.
  [[nodiscard]] std::optional<Bar> bar_to(const std::string& name,
                                          const ledger::CertFacts& cert) const;

 private:
  struct Loss {
    Thumbprint thumbprint;
    std::string name;
    Reason reason = Reason::unspecified;
    bool by_name = false;
    Time at;
    std::optional<Time> issued;  // Of two losses in one second, the newer certificate's is later.
    bool only_on_gateway = false;

    [[nodiscard]] bool says_left() const;
    [[nodiscard]] Bar as(Bar::Kind kind) const;
  };
  struct Member {
    bool keeps_one = false;
    bool gets_one = false;
    std::optional<Loss> last;
  };

  void take_revoked(const Record& record);
  void take(const Loss& loss, const std::string& key, bool was_member);
  [[nodiscard]] std::optional<Bar> bar_to_key(const std::string& person,
                                              const std::string& key) const;

  std::set<std::string> readmitted_;
  std::map<std::string, Member> people_;  // By the person's key.
  std::multimap<std::string, Loss> by_key_;
  std::multimap<std::pair<std::string, std::string>, std::string> names_by_place_;
};

// Refuses a plan that would issue a barred certificate.
Findings check_returns(const Assessment& plan);

// The barred certificates that exist and are not revoked, whether or not they are recorded yet.
std::vector<const AssessedCertificate*> returned_leavers(const Assessment& assessment);

// An error for the recorded ones.
Findings check_barred(const Inventory& inventory);

}  // namespace certledger::access
