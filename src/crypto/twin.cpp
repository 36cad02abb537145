#include "crypto/twin.hpp"

#include <openssl/core_names.h>
#include <openssl/ec.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "crypto/digest.hpp"
#include "crypto/openssl.hpp"

namespace certledger::crypto {
namespace {

void free_fields(ASN1_SEQUENCE_ANY* fields) { sk_ASN1_TYPE_pop_free(fields, ASN1_TYPE_free); }

using Curve = Handle<EC_GROUP, EC_GROUP_free>;
using Point = Handle<EC_POINT, EC_POINT_free>;

// A certificate as its three fields: what is signed, the algorithm, and the signature.
class SignedFields {
 public:
  explicit SignedFields(std::string_view der)
      : fields_(take_der<decltype(fields_)>(der, d2i_ASN1_SEQUENCE_ANY)) {
    if (sk_ASN1_TYPE_num(fields_.get()) != 3) return;
    auto bytes = bytes_of(field(2));
    signature_ = take_der<decltype(signature_)>(bytes, d2i_ECDSA_SIG);
  }

  [[nodiscard]] bool fit(const BIGNUM* order) const {
    return signature_ && BN_cmp(r(), order) < 0 && BN_cmp(s(), order) < 0;
  }

  // The key is (sR - eG) / r, for one of the two points R whose x is r. Nothing if there is none.
  [[nodiscard]] std::string signing_key(const EC_GROUP* curve, int parity) const {
    const auto* order = EC_GROUP_get0_order(curve);
    const Handle<BN_CTX, BN_CTX_free> scratch(BN_CTX_new());
    const Point nonce(EC_POINT_new(curve));
    const Point key(EC_POINT_new(curve));
    const BigNumber of_nonce(BN_new());
    require(scratch && nonce && key && of_nonce, "examine a signature");
    const auto of_base = digest(BN_num_bits(order));
    const BigNumber inverse(BN_mod_inverse(nullptr, r(), order, scratch.get()));
    if (!inverse || !of_base ||
        EC_POINT_set_compressed_coordinates(curve, nonce.get(), r(), parity, nullptr) != 1)
      return "";
    BN_set_negative(of_base.get(), 1);
    require(BN_mod_mul(of_base.get(), of_base.get(), inverse.get(), order, scratch.get()) == 1 &&
                BN_mod_mul(of_nonce.get(), s(), inverse.get(), order, scratch.get()) == 1 &&
                EC_POINT_mul(curve, key.get(), of_base.get(), nonce.get(), of_nonce.get(),
                             nullptr) == 1,
            "examine a signature");
    std::string bytes(1 + (2 * static_cast<std::size_t>(BN_num_bytes(order))), '\0');
    bytes.resize(EC_POINT_point2oct(curve, key.get(), POINT_CONVERSION_UNCOMPRESSED,
                                    as_writable_bytes(bytes), bytes.size(), nullptr));
    return bytes;
  }

  std::optional<Thumbprint> twin(const BIGNUM* order) && {
    if (!fit(order)) return std::nullopt;
    BigNumber same_r(BN_dup(r()));
    BigNumber other_s(BN_new());
    require(same_r && other_s && BN_sub(other_s.get(), order, s()) == 1, "encode a signature");
    ECDSA_SIG_set0(signature_.get(), same_r.release(), other_s.release());
    const auto bytes = der_of(signature_.get(), i2d_ECDSA_SIG);
    require(ASN1_STRING_set(field(2), bytes.data(), static_cast<int>(bytes.size())) == 1,
            "encode a signature");
    return Thumbprint::from_bytes(sha1(der_of(fields_.get(), i2d_ASN1_SEQUENCE_ANY)));
  }

 private:
  [[nodiscard]] ASN1_STRING* field(int at) const {
    return sk_ASN1_TYPE_value(fields_.get(), at)->value.asn1_string;
  }
  [[nodiscard]] const BIGNUM* r() const { return ECDSA_SIG_get0_r(signature_.get()); }
  [[nodiscard]] const BIGNUM* s() const { return ECDSA_SIG_get0_s(signature_.get()); }

  // The first `bits` bits of the digest that was signed.
  [[nodiscard]] BigNumber digest(int bits) const {
    auto encoded = bytes_of(field(1));
    const auto algorithm = take_der<Handle<X509_ALGOR, X509_ALGOR_free>>(encoded, d2i_X509_ALGOR);
    int kind = NID_undef;
    if (algorithm) OBJ_find_sigid_algs(OBJ_obj2nid(algorithm->algorithm), &kind, nullptr);
    const auto body = bytes_of(field(0));
    std::string bytes(EVP_MAX_MD_SIZE, '\0');
    std::size_t size = 0;
    if (EVP_Q_digest(nullptr, OBJ_nid2sn(kind), nullptr, body.data(), body.size(),
                     as_writable_bytes(bytes), &size) != 1)
      return nullptr;
    BigNumber number(BN_bin2bn(as_bytes(bytes), static_cast<int>(size), nullptr));
    const int excess = std::max(0, (8 * static_cast<int>(size)) - bits);
    require(number && BN_rshift(number.get(), number.get(), excess) == 1, "read a digest");
    return number;
  }

  Handle<ASN1_SEQUENCE_ANY, free_fields> fields_;
  Handle<ECDSA_SIG, ECDSA_SIG_free> signature_;
};

// RFC 5280 makes a key id with SHA-1, and RFC 7093 with the start of SHA-256.
Curve curve_with_key_id(const SignedFields& fields, const std::string& key_id) {
  for (const int name :
       {NID_X9_62_prime256v1, NID_secp384r1, NID_secp521r1, NID_secp224r1, NID_secp256k1,
        NID_brainpoolP256r1, NID_brainpoolP384r1, NID_brainpoolP512r1}) {
    Curve curve(EC_GROUP_new_by_curve_name(name));
    if (!curve || !fields.fit(EC_GROUP_get0_order(curve.get()))) continue;
    for (const int parity : {0, 1}) {
      const auto key = fields.signing_key(curve.get(), parity);
      if (!key.empty() && (to_hex(sha1(key)) == key_id ||
                           to_hex(sha256(key).substr(0, Thumbprint::size)) == key_id))
        return curve;
    }
  }
  return nullptr;
}

X509Handle with_its_key(const Certificate& certificate) {
  std::string_view der = certificate.der;
  return take_der<X509Handle>(der, d2i_X509);
}

}  // namespace

std::optional<Thumbprint> twin_by_key_id(const Certificate& certificate) {
  const auto& key_id = certificate.authority_key_id;
  if (!certificate.ecdsa_signed || key_id.empty()) return std::nullopt;
  // The search takes milliseconds, and a state has thousands of certificates from one CA.
  static std::mutex mutex;
  static std::map<std::string, Curve> curves;
  SignedFields fields(certificate.der);
  const std::scoped_lock lock(mutex);
  auto known = curves.find(key_id);
  if (known == curves.end())
    known = curves.emplace(key_id, curve_with_key_id(fields, key_id)).first;
  if (!known->second) return std::nullopt;
  return std::move(fields).twin(EC_GROUP_get0_order(known->second.get()));
}

std::optional<Thumbprint> twin_under(const Certificate& certificate,
                                     const std::vector<Certificate>& authorities) {
  if (certificate.twin || !certificate.ecdsa_signed) return certificate.twin;
  for (const auto& authority : authorities) {
    if (authority.subject != certificate.issuer) continue;
    const auto issuer = with_its_key(authority);
    const auto issued = with_its_key(certificate);
    auto* key = X509_get0_pubkey(issuer.get());
    BigNumber order;
    const bool signed_it = key != nullptr && issued && X509_verify(issued.get(), key) == 1 &&
                           EVP_PKEY_get_bn_param(key, OSSL_PKEY_PARAM_EC_ORDER, Out(order)) == 1;
    take_openssl_error();
    if (signed_it) return SignedFields(certificate.der).twin(order.get());
  }
  return std::nullopt;
}

}  // namespace certledger::crypto
