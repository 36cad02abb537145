#include "cli/typed_options.hpp"

#include <fmt/format.h>

namespace certledger::cli {

Finding no_effect(std::string_view option, std::string_view when) {
  return failure("no-effect", fmt::format("{} has no effect {}", option, when), "leave it out");
}

TypedOptions::TypedOptions(const std::set<std::string>& names, const Options& shared,
                           const Options& own) {
  for (const auto& [options, severity] :
       {std::pair{&shared, Severity::warning}, {&own, Severity::error}}) {
    for (const auto& option : *options) {
      if (option.member != nullptr && names.contains(option.name))
        names_.emplace(option.member, std::pair(option.name, severity));
    }
  }
}

Findings TypedOptions::without_effect(std::string_view when,
                                      const std::vector<const void*>& members) {
  Findings findings;
  for (const auto* member : members) {
    if (const auto typed = names_.extract(member))
      findings.emplace_back(no_effect(typed.mapped().first, when)).severity = typed.mapped().second;
  }
  return findings;
}

}  // namespace certledger::cli
