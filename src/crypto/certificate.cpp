#include "crypto/certificate.hpp"

#include <openssl/provider.h>
#include <openssl/x509v3.h>

#include "base/error.hpp"
#include "base/unicode.hpp"
#include "crypto/digest.hpp"
#include "crypto/openssl.hpp"
#include "crypto/twin.hpp"

namespace certledger::crypto {
namespace {

// OpenSSL decodes the public key of each certificate that it parses, which is most of the cost.
// We only hash the key, so we parse in a context that has no algorithms.
OSSL_LIB_CTX* parsing_context() {
  static const Handle<OSSL_LIB_CTX, OSSL_LIB_CTX_free> context(OSSL_LIB_CTX_new());
  static const Handle<OSSL_PROVIDER, OSSL_PROVIDER_unload> provider(
      context ? OSSL_PROVIDER_load(context.get(), "null") : nullptr);
  require(provider != nullptr, "prepare to read certificates");
  return context.get();
}

void free_text(unsigned char* text) { OPENSSL_free(text); }

std::string common_name_of(const X509_NAME* name) {
  int last = -1;
  for (int at = -1; (at = X509_NAME_get_index_by_NID(name, NID_commonName, at)) >= 0;) last = at;
  if (last < 0) return "";
  Handle<unsigned char, free_text> text;
  const int size =
      ASN1_STRING_to_UTF8(Out(text), X509_NAME_ENTRY_get_data(X509_NAME_get_entry(name, last)));
  if (size <= 0) return "";
  return escape_unplain(as_text(text.get(), static_cast<std::size_t>(size)), "\\");
}

void describe(Document& document, std::string der, const X509_NAME* subject,
              const X509_PUBKEY* key) {
  document.der = std::move(der);
  document.sha256 = to_hex(sha256(document.der));
  document.spki = to_hex(sha256(der_of(key, i2d_X509_PUBKEY)));
  document.subject = name_of(subject);
  document.common_name = common_name_of(subject);
}

template <typename T, auto Free>
Handle<T, Free> extension(const X509* x509, int nid) {
  return Handle<T, Free>(static_cast<T*>(X509_get_ext_d2i(x509, nid, nullptr, nullptr)));
}

void read_purposes(const X509* x509, Certificate& certificate) {
  constexpr int key_cert_sign = 5;
  const auto constraints =
      extension<BASIC_CONSTRAINTS, BASIC_CONSTRAINTS_free>(x509, NID_basic_constraints);
  const auto usage = extension<ASN1_BIT_STRING, ASN1_BIT_STRING_free>(x509, NID_key_usage);
  const auto purposes =
      extension<EXTENDED_KEY_USAGE, EXTENDED_KEY_USAGE_free>(x509, NID_ext_key_usage);
  const auto has_purpose = [&](int nid) {
    for (int i = 0; i < sk_ASN1_OBJECT_num(purposes.get()); ++i) {
      if (OBJ_obj2nid(sk_ASN1_OBJECT_value(purposes.get(), i)) == nid) return true;
    }
    return false;
  };
  const bool self_issued = certificate.subject == certificate.issuer;
  const bool signs = usage && ASN1_BIT_STRING_get_bit(usage.get(), key_cert_sign) == 1;
  // Old roots have no basicConstraints. They show as self-issued version 1, or by their key usage.
  const bool old_root = !usage && self_issued && X509_get_version(x509) == X509_VERSION_1;
  certificate.is_ca = constraints ? constraints->ca != 0 : signs || old_root;
  // With no key usage at all, one that was issued for client authentication is taken at its word.
  certificate.can_sign =
      certificate.is_ca && (usage ? signs : self_issued || !has_purpose(NID_client_auth));
  certificate.allows_client_authentication =
      !purposes || has_purpose(NID_client_auth) || has_purpose(NID_anyExtendedKeyUsage);
}

}  // namespace

std::optional<Certificate> take_certificate(std::string_view& der) {
  const auto x509 = take_der<X509Handle>(der, [](void*, const unsigned char** at, long size) {
    return reinterpret_cast<X509*>(
        ASN1_item_d2i_ex(nullptr, at, size, ASN1_ITEM_rptr(X509), parsing_context(), nullptr));
  });
  if (!x509) return std::nullopt;
  const X509* const parsed = x509.get();
  const auto not_before = time_of(X509_get0_notBefore(parsed));
  const auto not_after = time_of(X509_get0_notAfter(parsed));
  if (!not_before || !not_after) {
    throw bad_input("a certificate's validity dates cannot be read",
                    "record it with `certledger add --thumbprint HEX --name NAME`");
  }
  Certificate certificate;
  describe(certificate, der_of(parsed, i2d_X509), X509_get_subject_name(parsed),
           X509_get_X509_PUBKEY(parsed));
  certificate.thumbprint = Thumbprint::from_bytes(sha1(certificate.der));
  certificate.issuer = name_of(X509_get_issuer_name(parsed));
  certificate.serial = serial_of(X509_get0_serialNumber(parsed));
  certificate.not_before = *not_before;
  certificate.not_after = *not_after;
  if (const auto id =
          extension<AUTHORITY_KEYID, AUTHORITY_KEYID_free>(parsed, NID_authority_key_identifier)) {
    certificate.authority_key_id = to_hex(bytes_of(id->keyid));
  }
  certificate.subject_key_id = to_hex(bytes_of(
      extension<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free>(parsed, NID_subject_key_identifier)
          .get()));
  read_purposes(parsed, certificate);
  int signer = NID_undef;
  OBJ_find_sigid_algs(X509_get_signature_nid(parsed), nullptr, &signer);
  certificate.ecdsa_signed = signer == NID_X9_62_id_ecPublicKey;
  certificate.twin = twin_by_key_id(certificate);
  ASN1_OBJECT* key_type = nullptr;
  X509_PUBKEY_get0_param(&key_type, nullptr, nullptr, nullptr, X509_get_X509_PUBKEY(parsed));
  certificate.has_ec_key = OBJ_obj2nid(key_type) == NID_X9_62_id_ecPublicKey;
  take_openssl_error();
  return certificate;
}

std::optional<Request> take_request(std::string_view& der) {
  const auto parsed = take_der<Handle<X509_REQ, X509_REQ_free>>(der, d2i_X509_REQ);
  if (!parsed) return std::nullopt;
  Request request;
  describe(request, der_of(parsed.get(), i2d_X509_REQ), X509_REQ_get_subject_name(parsed.get()),
           X509_REQ_get_X509_PUBKEY(parsed.get()));
  return request;
}

std::optional<std::string> spki_of_private_key(std::string_view bytes) {
  try {
    const auto key = read_private_key(bytes, [] { return std::string(); });
    return to_hex(sha256(der_of(key.get(), i2d_PUBKEY)));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string to_pem(std::string_view label, std::string_view der) {
  const auto body = to_base64(der);
  auto pem = std::string("-----BEGIN ").append(label).append("-----\n");
  for (std::size_t at = 0; at < body.size(); at += 64) pem.append(body, at, 64).append("\n");
  return pem.append("-----END ").append(label).append("-----\n");
}

std::string Certificate::pem() const { return to_pem("CERTIFICATE", der); }
std::string Request::pem() const { return to_pem("CERTIFICATE REQUEST", der); }

}  // namespace certledger::crypto
