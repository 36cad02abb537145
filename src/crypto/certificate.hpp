// A certificate is its DER bytes; the rest is read from them once. Nothing here judges whether a
// certificate is trustworthy: the ledger records what was issued.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/id.hpp"
#include "base/time.hpp"

namespace certledger::crypto {

// What certificates and requests have in common. Digests are lower-case hex.
struct Document {
  std::string der;
  std::string sha256;
  std::string spki;  // SHA-256 of the SubjectPublicKeyInfo.
  std::string subject;
  std::string common_name;
};

struct Request : Document {
  [[nodiscard]] std::string pem() const;
};

struct Certificate : Document {
  Thumbprint thumbprint;
  std::string issuer;
  std::string serial;  // Upper-case hex; empty if negative.
  std::string authority_key_id;
  std::string subject_key_id;
  Time not_before;
  Time not_after;
  bool is_ca = false;     // It has the CA flag, as some clients' certificates do too.
  bool can_sign = false;  // It is a CA that can sign certificates.
  bool allows_client_authentication = true;
  bool has_ec_key = false;  // If it is a CA, it signs with ECDSA.
  bool ecdsa_signed = false;
  std::optional<Thumbprint> twin;  // See crypto/twin.hpp.

  [[nodiscard]] std::string pem() const;
};

// Each decodes one object from the front of `der`, and removes its bytes.
std::optional<Certificate> take_certificate(std::string_view& der);
std::optional<Request> take_request(std::string_view& der);

// The `spki` of a certificate for this private key. Nothing if the key cannot be read as it is.
std::optional<std::string> spki_of_private_key(std::string_view bytes);

// 64 columns, line feeds, and a final one.
std::string to_pem(std::string_view label, std::string_view der);

}  // namespace certledger::crypto
