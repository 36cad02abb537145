// A certificate's subject as text, in the spellings of OpenSSL, Windows and Key Vault.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace certledger::crypto {

// The first common name in "CN=ana, O=Example" or "/O=Example/CN=ana". A byte in hex keeps its
// backslash, which is how the ledger spells it in a name too.
std::optional<std::string> common_name_in(std::string_view subject);

}  // namespace certledger::crypto
