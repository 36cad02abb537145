// When one certificate takes another's place. Plans, states and older states all go by this.
#pragma once

#include <map>
#include <set>
#include <string>

#include "access/client_certificates.hpp"

namespace certledger::access {

// Whose certificate it is. One with no common name is named after its address.
struct CertificateHolder {
  std::string name;
  std::string address;
  std::string common_name;

  // Its key, or nothing if it is named only after a position, which the next person takes over.
  [[nodiscard]] std::string person() const;
  // Whether a new certificate at this one's address is for the same person. If it has no name that
  // can be read, only an address that spells the old name out says so.
  [[nodiscard]] bool is_renewed_by(const std::string& next_name) const;
};

// The holders of the certificates that Terraform has now.
class CurrentHolders {
 public:
  explicit CurrentHolders(const Clients& clients);
  [[nodiscard]] bool include_holder_of(const ManagedCertificate& old) const;

 private:
  std::set<std::string> people_;
  std::map<std::string, std::string> names_;  // By address.
};

}  // namespace certledger::access
