#include "crypto/digest.hpp"

#include <openssl/rand.h>

#include "crypto/openssl.hpp"

namespace certledger::crypto {
namespace {

// Fetched once each: OpenSSL's implicit look-up costs more than hashing an entry.
using Algorithm = Handle<EVP_MD, EVP_MD_free>;

std::string digest(const Algorithm& algorithm, std::span<const std::string_view> parts) {
  const DigestContext context(EVP_MD_CTX_new());
  require(algorithm && context && EVP_DigestInit_ex(context.get(), algorithm.get(), nullptr) == 1,
          "start a digest");
  for (const auto part : parts) {
    require(EVP_DigestUpdate(context.get(), part.data(), part.size()) == 1, "compute a digest");
  }
  std::string result(static_cast<std::size_t>(EVP_MD_get_size(algorithm.get())), '\0');
  require(EVP_DigestFinal_ex(context.get(), as_writable_bytes(result), nullptr) == 1,
          "finish a digest");
  return result;
}

}  // namespace

std::string sha1(std::span<const std::string_view> parts) {
  static const Algorithm algorithm(EVP_MD_fetch(nullptr, "SHA1", nullptr));
  return digest(algorithm, parts);
}

std::string sha1(std::string_view data) { return sha1(std::span(&data, 1)); }

// A library in FIPS mode has none, and then nothing is recognised by it.
std::string md5(std::string_view data) {
  static const Algorithm algorithm(EVP_MD_fetch(nullptr, "MD5", nullptr));
  return algorithm ? digest(algorithm, {&data, 1}) : "";
}

std::string sha256(std::string_view data) {
  static const Algorithm algorithm(EVP_MD_fetch(nullptr, "SHA256", nullptr));
  return digest(algorithm, {&data, 1});
}

std::string sha512(std::string_view data) {
  static const Algorithm algorithm(EVP_MD_fetch(nullptr, "SHA512", nullptr));
  return digest(algorithm, {&data, 1});
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  require(RAND_bytes(as_writable_bytes(bytes), static_cast<int>(count)) == 1, "get random bytes");
  return bytes;
}

}  // namespace certledger::crypto
