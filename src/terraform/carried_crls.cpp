#include "terraform/carried_crls.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "crypto/digest.hpp"
#include "terraform/input.hpp"

namespace certledger::terraform {
namespace {

constexpr std::size_t shortest_crl = 128;  // Even gzipped. PEM's own lines are shorter.
constexpr int most_encodings = 3;

bool is_base64_digit(char c) { return is_alphanumeric(c) || c == '+' || c == '/'; }

// `room` bounds all that one value may unpack to.
std::string decoded_run(std::string_view run, std::size_t& room) {
  auto bytes = from_base64(run).value_or("");
  if (!bytes.starts_with("\x1F\x8B")) return bytes;
  try {
    bytes = gunzip(bytes, room);
    room -= bytes.size();
    return bytes;
  } catch (const Error&) {
    room = 0;
    return "";  // If a CRL was meant to be there, the gate says that nothing carries it.
  }
}

void gather_crls(std::string_view text, int encodings, std::size_t& room, std::string& found) {
  if (text.size() < shortest_crl) return;
  if (contains(text, "-----BEGIN X509 CRL-----")) found += text;
  if (encodings == most_encodings) return;
  for (std::size_t start = 0, end = 0; start < text.size(); start = ++end) {
    while (end < text.size() && is_base64_digit(text[end])) ++end;
    if (end - start >= shortest_crl)
      gather_crls(decoded_run(text.substr(start, end - start), room), encodings + 1, room, found);
  }
}

}  // namespace

std::string crls_within(std::string_view text) {
  std::string found;
  std::size_t room = 16 * limits::mebibyte;
  gather_crls(text, 0, room, found);
  return found;
}

bool may_be_digest(std::string_view text) {
  const auto size = text.size();
  if (size == 44 || size == 88) return text.ends_with('=');
  return (size == 32 || size == 40 || size == 64 || size == 128) && is_hex(text);
}

Strings digests_of(std::string_view text) {
  const auto sha256 = crypto::sha256(text);
  const auto sha512 = crypto::sha512(text);
  return {to_hex(crypto::md5(text)), to_hex(crypto::sha1(text)), to_hex(sha256), to_hex(sha512),
          to_base64(sha256),         to_base64(sha512)};
}

}  // namespace certledger::terraform
