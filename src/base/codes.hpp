// The code of every finding, with what it means. The manual's list is made from this table, and a
// test holds it to the sources.
#pragma once

#include <string_view>
#include <vector>

namespace certledger {

struct FindingCode {
  std::string_view code;
  std::string_view meaning;
};

// In the order of the alphabet.
std::vector<FindingCode> finding_codes();

}  // namespace certledger
