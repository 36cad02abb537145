#include "base/encoding.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace certledger {

std::string to_hex(std::string_view bytes, Case letters) {
  std::string hex(bytes.size() * 2, '\0');
  OPENSSL_buf2hexstr_ex(hex.data(), hex.size() + 1, nullptr, as_bytes(bytes), bytes.size(), '\0');
  return letters == Case::lower ? lower(hex) : hex;
}

std::optional<std::string> from_hex(std::string_view hex) {
  if (hex.size() % 2 != 0 || !is_hex(hex)) return std::nullopt;
  std::string bytes(hex.size() / 2, '\0');
  OPENSSL_hexstr2buf_ex(as_writable_bytes(bytes), bytes.size(), nullptr, std::string(hex).c_str(),
                        '\0');
  return bytes;
}

bool is_hex(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isxdigit(c) != 0; });
}

bool is_hex(std::string_view text, Case letters) {
  return is_hex(text) && text == (letters == Case::lower ? lower(text) : upper(text));
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(as_writable_bytes(text), as_bytes(bytes), static_cast<int>(bytes.size()));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  for (int i = 0; i < 2 && text.ends_with('='); ++i) text.remove_suffix(1);
  // OpenSSL would pass over white space at the ends, and take padding anywhere.
  const auto is_in_alphabet = [](char c) { return is_alphanumeric(c) || c == '+' || c == '/'; };
  if (text.size() % 4 == 1 || !std::ranges::all_of(text, is_in_alphabet)) return std::nullopt;
  const auto padded = std::string(text).append((4 - text.size() % 4) % 4, '=');
  std::string bytes(padded.size() / 4 * 3, '\0');
  EVP_DecodeBlock(as_writable_bytes(bytes), as_bytes(padded), static_cast<int>(padded.size()));
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

std::string_view Cursor::bytes(std::size_t size) {
  if (size > rest_.size()) throw Truncated();
  const auto taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

std::uint32_t Cursor::number() {
  std::uint32_t value = 0;
  for (const char c : bytes(4)) value = value << 8U | static_cast<unsigned char>(c);
  return value;
}

void Cursor::finish() const {
  if (!at_end()) throw Truncated();
}

void put_number(std::string& out, std::size_t number) {
  for (const unsigned shift : {24U, 16U, 8U, 0U}) out += static_cast<char>(number >> shift & 0xFFU);
}

void put_string(std::string& out, std::string_view text) {
  put_number(out, text.size());
  out += text;
}

}  // namespace certledger
