#include "access/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/unicode.hpp"

namespace certledger::access {

Strings spellings_meant(const Target& target, const Strings& typed) {
  if (target.spellings.size() < 2) return {};
  // A name that was copied may have brought an invisible character along.
  const auto as_spelt = [&](const std::string& name) {
    return target.spellings.contains(name) ? name : std::string(trim_invisible(name));
  };
  std::set<const Record*> named;
  for (const auto& name : typed) {
    if (const auto found = target.spellings.find(as_spelt(name)); found != target.spellings.end())
      named.insert(found->second.begin(), found->second.end());
  }
  Strings meant;
  for (const auto& [spelling, records] : target.spellings) {
    const auto is_unnamed = [&](const Record* each) {
      return each->is_active() && !named.contains(each);
    };
    if (spelling == as_spelt(target.typed) || std::ranges::any_of(records, is_unnamed))
      meant.push_back(spelling);
  }
  return meant;
}

std::string default_name(const crypto::Certificate& certificate) {
  if (!trim_invisible(certificate.common_name).empty()) return certificate.common_name;
  throw bad_input(fmt::format("the certificate {} has no common name, so it needs a name from you",
                              certificate.thumbprint.hex()),
                  "record it alone, with `certledger add FILE --name NAME`");
}

}  // namespace certledger::access
