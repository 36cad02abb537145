// The options that were typed on the command line, so that one which can have no effect is refused.
// The shared ones only get a warning, since a script may pass one set of them to every command. A
// default from the environment or the settings is meant for many commands, and gets neither.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "cli/option.hpp"

namespace certledger::cli {

// `when` ends the sentence "--days has no effect".
Finding no_effect(std::string_view option, std::string_view when);

class TypedOptions {
 public:
  TypedOptions() = default;
  TypedOptions(const std::set<std::string>& names, const Options& shared, const Options& own);

  // A finding for each option that filled one of these members and has not had one.
  Findings without_effect(std::string_view when, const std::vector<const void*>& members);

 private:
  // By the member that each fills.
  std::map<const void*, std::pair<std::string, Severity>> names_;
};

}  // namespace certledger::cli
