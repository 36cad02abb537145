// X.509 v2 certificate revocation lists (RFC 5280, section 5).
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "crypto/certificate.hpp"
#include "crypto/password.hpp"
#include "crypto/reason.hpp"

namespace certledger::crypto {

// YYMMDDHHMMSSZ, or the same with a four-digit year, as a CA's index and a CRL have it.
std::optional<Time> parse_asn1_time(std::string_view text);

struct CrlEntry {
  std::string serial;  // Hex.
  Time revoked;
  Reason reason = Reason::unspecified;
};

struct Crl {
  std::string issuer;
  std::string authority_key_id;
  std::string number;  // Hex.
  Time this_update;
  std::optional<Time> next_update;
  std::vector<CrlEntry> entries;
  std::string der;
};
using Crls = std::vector<Crl>;

constexpr std::size_t longest_serial = 128;  // Hex digits. RFC 5280 allows 40.
constexpr std::size_t most_crls = 100;       // In one text.

// Serials are numbers, so that "0a" and "A" have one key. Their decimal form is OpenVPN's.
std::string serial_key(std::string_view hex);
std::string decimal_from_hex(const std::string& hex);
std::string hex_from_decimal(const std::string& decimal);
// The least hex number that is at least `floor` and above `previous`, which may be empty.
std::string next_crl_number(const std::string& previous, std::int64_t floor);

// A private key that can sign, and that cannot be printed.
class CaKey {
 public:
  CaKey(std::string_view bytes, const PasswordSource& password);  // The source may be empty.
  [[nodiscard]] std::string spki() const;                         // As its certificates have it.
  // The issuer and its key id come from `ca`.
  [[nodiscard]] Crl sign(const Crl& crl, const Certificate& ca) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

// Verifiers refuse a CRL from a CA whose key usage lacks cRLSign, and with it every client.
bool may_sign_crls(const Certificate& ca);
bool is_signed_by(const Crl& crl, const Certificate& ca);

// One CRL in DER, or each that stands as PEM in a text, however it is indented. None if the bytes
// are something else. A damaged one is refused.
Crls read_crls(std::string_view bytes);
std::string pem_of(const Crls& crls);

}  // namespace certledger::crypto
