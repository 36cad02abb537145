// Digests and random bytes. Results are raw bytes.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace certledger::crypto {

std::string md5(std::string_view data);  // Only to recognise what others name by it.
std::string sha1(std::string_view data);
std::string sha1(std::span<const std::string_view> parts);
std::string sha256(std::string_view data);
std::string sha512(std::string_view data);
std::string random_bytes(std::size_t count);

}  // namespace certledger::crypto
