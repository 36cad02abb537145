// The certificates that someone means, and what they are called.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "access/change.hpp"

namespace certledger::access {

using Certificates = std::vector<crypto::Certificate>;

// What was typed as a name, a fingerprint or a file.
struct Target {
  std::string typed;
  ledger::Records records;
  bool by_name = false;
  Certificates certificates;  // If it was a file of them; they need not be recorded.
  std::map<std::string, ledger::Records> spellings;  // Of its name, as ledger::Match has them.
};

// The spellings of a name that someone who typed all of `typed` may have meant by this target.
// With more than one, only they can say whether those are one person. With none, it is all of it.
Strings spellings_meant(const Target& target, const Strings& typed);

// The common name, which must be there.
std::string default_name(const crypto::Certificate& certificate);

}  // namespace certledger::access
