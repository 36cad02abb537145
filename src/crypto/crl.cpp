#include "crypto/crl.hpp"

#include <fmt/format.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "crypto/digest.hpp"
#include "crypto/openssl.hpp"

namespace certledger::crypto {
namespace {

using CrlHandle = Handle<X509_CRL, X509_CRL_free>;
using Integer = Handle<ASN1_INTEGER, ASN1_INTEGER_free>;
using AuthorityKeyId = Handle<AUTHORITY_KEYID, AUTHORITY_KEYID_free>;
using Enumerated = Handle<ASN1_ENUMERATED, ASN1_ENUMERATED_free>;

void free_digits(char* digits) { OPENSSL_free(digits); }

X509Handle with_public_key(const Certificate& certificate) {
  std::string_view der = certificate.der;
  auto x509 = take_der<X509Handle>(der, d2i_X509);
  require(x509 && X509_get0_pubkey(x509.get()) != nullptr, "read the CA's public key");
  return x509;
}

Integer integer_from_hex(const std::string& hex) {
  Integer integer(BN_to_ASN1_INTEGER(number_from_hex(hex).get(), nullptr));
  require(integer != nullptr, "encode a number");
  return integer;
}

Handle<ASN1_TIME, ASN1_TIME_free> asn1_time(Time time) {
  Handle<ASN1_TIME, ASN1_TIME_free> encoded(
      ASN1_TIME_set(nullptr, static_cast<time_t>(time.seconds)));
  require(encoded != nullptr, "encode a time");
  return encoded;
}

void add_entry(X509_CRL* list, const CrlEntry& entry) {
  Handle<X509_REVOKED, X509_REVOKED_free> revoked(X509_REVOKED_new());
  require(
      revoked &&
          X509_REVOKED_set_serialNumber(revoked.get(), integer_from_hex(entry.serial).get()) == 1 &&
          X509_REVOKED_set_revocationDate(revoked.get(), asn1_time(entry.revoked).get()) == 1,
      "make a CRL entry");
  // RFC 5280 leaves "unspecified" out. A verifier takes Reason::remove_from_crl for not revoked at
  // all.
  const auto code = static_cast<long>(entry.reason);
  if (code != CRL_REASON_UNSPECIFIED && code != CRL_REASON_REMOVE_FROM_CRL) {
    const Enumerated reason(ASN1_ENUMERATED_new());
    require(reason && ASN1_ENUMERATED_set(reason.get(), code) == 1 &&
                X509_REVOKED_add1_ext_i2d(revoked.get(), NID_crl_reason, reason.get(), 0, 0) == 1,
            "add a reason");
  }
  require(X509_CRL_add0_revoked(list, revoked.release()) == 1, "add a CRL entry");
}

void add_key_id(X509_CRL* list, const Certificate& ca, const X509* x509) {
  // For a CA that states none, RFC 5280's first method: SHA-1 of the key's bits.
  const auto id =
      from_hex(ca.subject_key_id).value_or(sha1(bytes_of(X509_get0_pubkey_bitstr(x509))));
  const AuthorityKeyId extension(AUTHORITY_KEYID_new());
  require(extension != nullptr, "make an authority key id");
  extension->keyid = ASN1_OCTET_STRING_new();
  require(
      extension->keyid != nullptr &&
          ASN1_OCTET_STRING_set(extension->keyid, as_bytes(id), static_cast<int>(id.size())) == 1 &&
          X509_CRL_add1_ext_i2d(list, NID_authority_key_identifier, extension.get(), 0, 0) == 1,
      "add the authority key id");
}

CrlEntry entry_of(const X509_REVOKED* revoked) {
  const Enumerated reason(static_cast<ASN1_ENUMERATED*>(
      X509_REVOKED_get_ext_d2i(revoked, NID_crl_reason, nullptr, nullptr)));
  const auto code = reason ? ASN1_ENUMERATED_get(reason.get()) : 0;
  return {serial_of(X509_REVOKED_get0_serialNumber(revoked)),
          time_of(X509_REVOKED_get0_revocationDate(revoked)).value_or(Time{}),
          reason_numbered(code).value_or(Reason::unspecified)};
}

Crl decoded(X509_CRL* list) {
  Crl crl;
  crl.der = der_of(list, i2d_X509_CRL);
  crl.issuer = name_of(X509_CRL_get_issuer(list));
  crl.this_update = time_of(X509_CRL_get0_lastUpdate(list)).value_or(Time{});
  crl.next_update = time_of(X509_CRL_get0_nextUpdate(list));
  const auto extension = [&](int nid) { return X509_CRL_get_ext_d2i(list, nid, nullptr, nullptr); };
  if (const Integer number{static_cast<ASN1_INTEGER*>(extension(NID_crl_number))}) {
    crl.number = serial_of(number.get());
  }
  if (const AuthorityKeyId id{
          static_cast<AUTHORITY_KEYID*>(extension(NID_authority_key_identifier))}) {
    crl.authority_key_id = to_hex(bytes_of(id->keyid));
  }
  const auto* revoked = X509_CRL_get_REVOKED(list);
  for (int i = 0; i < sk_X509_REVOKED_num(revoked); ++i) {
    auto entry = entry_of(sk_X509_REVOKED_value(revoked, i));
    if (entry.serial.size() > longest_serial) {
      throw bad_input(fmt::format("its CRL has a serial of over {} digits", longest_serial),
                      "get it from the CA again");
    }
    if (!entry.serial.empty() && entry.reason != Reason::remove_from_crl)
      crl.entries.push_back(std::move(entry));
  }
  return crl;
}

}  // namespace

std::optional<Time> parse_asn1_time(std::string_view text) {
  const Handle<ASN1_TIME, ASN1_TIME_free> time(ASN1_TIME_new());
  require(time != nullptr, "make a time");
  const bool valid = text.find('\0') == std::string_view::npos &&
                     ASN1_TIME_set_string_X509(time.get(), std::string(text).c_str()) == 1;
  take_openssl_error();
  return valid ? time_of(time.get()) : std::nullopt;
}

std::string serial_key(std::string_view hex) {
  return upper(hex.substr(std::min(hex.find_first_not_of('0'), hex.size())));
}

std::string hex_from_decimal(const std::string& decimal) {
  Handle<BIGNUM, BN_free> number;
  BN_dec2bn(Out(number), decimal.c_str());
  require(number != nullptr, "read a serial number");
  const Handle<char, free_digits> digits(BN_bn2hex(number.get()));
  require(digits != nullptr, "write a serial number");
  return digits.get();
}

std::string decimal_from_hex(const std::string& hex) {
  const Handle<char, free_digits> digits(BN_bn2dec(number_from_hex(hex).get()));
  require(digits != nullptr, "write a serial number");
  return digits.get();
}

std::string next_crl_number(const std::string& previous, std::int64_t floor) {
  auto least = fmt::format("{:X}", floor);
  if (previous.empty()) return least;
  const auto next = number_from_hex(previous);
  require(BN_add_word(next.get(), 1) == 1, "count up");
  if (BN_cmp(next.get(), number_from_hex(least).get()) < 0) return least;
  const Handle<char, free_digits> digits(BN_bn2hex(next.get()));
  require(digits != nullptr, "write the CRL number");
  return digits.get();
}

struct CaKey::State {
  Key key;
};

CaKey::CaKey(std::string_view bytes, const PasswordSource& password)
    : state_(std::make_shared<const State>(
          State{read_private_key(bytes, password ? password : [] { return std::string(); })})) {}

std::string CaKey::spki() const { return to_hex(sha256(der_of(state_->key.get(), i2d_PUBKEY))); }

bool may_sign_crls(const Certificate& ca) {
  return (X509_get_key_usage(with_public_key(ca).get()) & KU_CRL_SIGN) != 0;
}

Crl CaKey::sign(const Crl& crl, const Certificate& ca) const {
  const auto x509 = with_public_key(ca);
  const auto& key = state_->key;
  const CrlHandle list(X509_CRL_new());
  require(list && crl.next_update && X509_CRL_set_version(list.get(), X509_CRL_VERSION_2) == 1 &&
              X509_CRL_set_issuer_name(list.get(), X509_get_subject_name(x509.get())) == 1 &&
              X509_CRL_set1_lastUpdate(list.get(), asn1_time(crl.this_update).get()) == 1 &&
              X509_CRL_set1_nextUpdate(list.get(), asn1_time(*crl.next_update).get()) == 1 &&
              X509_CRL_add1_ext_i2d(list.get(), NID_crl_number, integer_from_hex(crl.number).get(),
                                    0, 0) == 1,
          "start a CRL");
  add_key_id(list.get(), ca, x509.get());
  for (const auto& entry : crl.entries) add_entry(list.get(), entry);
  X509_CRL_sort(list.get());
  const bool edwards =
      EVP_PKEY_is_a(key.get(), "ED25519") == 1 || EVP_PKEY_is_a(key.get(), "ED448") == 1;
  require(X509_CRL_sign(list.get(), key.get(), edwards ? nullptr : EVP_sha256()) > 0,
          "sign the CRL");
  return decoded(list.get());
}

Crls read_crls(std::string_view bytes) {
  if (const auto list = take_der<CrlHandle>(bytes, d2i_X509_CRL)) return {decoded(list.get())};
  constexpr std::string_view begin = "-----BEGIN X509 CRL-----";
  Crls crls;
  for (auto at = bytes.find(begin); at != std::string_view::npos; at = bytes.find(begin)) {
    if (crls.size() == most_crls) {
      throw bad_input(fmt::format("it holds over {} CRLs", most_crls),
                      "keep only the newest CRL of each CA");
    }
    bytes.remove_prefix(at + begin.size());
    const auto end = bytes.find("-----END X509 CRL-----");
    // A configuration may put it inside JSON or YAML, where a line end is spelt out.
    auto body = replace_all(replace_all(bytes.substr(0, end), "\\n", ""), "\\r", "");
    std::erase_if(body, is_space);
    const auto der = from_base64(body).value_or("");
    std::string_view rest = der;
    const auto list = take_der<CrlHandle>(rest, d2i_X509_CRL);
    if (!list || end == std::string_view::npos)
      throw bad_input("its CRL is damaged or cut short", "get it from the CA again");
    crls.push_back(decoded(list.get()));
  }
  return crls;
}

std::string pem_of(const Crls& crls) {
  std::string text;
  for (const auto& crl : crls) text += to_pem("X509 CRL", crl.der);
  return text;
}

bool is_signed_by(const Crl& crl, const Certificate& ca) {
  std::string_view der = crl.der;
  const auto list = take_der<CrlHandle>(der, d2i_X509_CRL);
  const bool holds = list && crl.issuer == ca.subject &&
                     X509_CRL_verify(list.get(), X509_get0_pubkey(with_public_key(ca).get())) == 1;
  take_openssl_error();
  return holds;
}

}  // namespace certledger::crypto
