// An option or an operand, bound to the typed member that it fills. Nothing else knows how one is
// spelt, so a misspelt member fails to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/id.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "checkout/settings_file.hpp"
#include "system/paths.hpp"

namespace certledger::cli {

using checkout::Setting;

struct Option {
  std::string name;   // "--note"
  std::string value;  // What help calls its value; empty for a flag.
  std::string help;
  std::function<void(const std::string&)> store;  // Called for each value, and once for a flag.
  bool repeatable = false;
  Strings choices;
  std::string letter;    // "-o"
  std::string variable;  // Of the environment, for a default.
  bool may_be_empty = false;
  std::optional<Setting>
      setting;                   // Of .certledger.toml, which the Deployment takes as the default.
  std::string group;             // Its heading in --help, if it belongs to one.
  const void* member = nullptr;  // What it fills, so that it can be found by that.

  template <typename T>
  Option filling(const T& target) && {
    member = &target;
    return std::move(*this);
  }
  Option with_letter(std::string spelling) &&;
  Option with_variable(std::string spelling) &&;
  Option with_setting(Setting key) &&;
};
using Options = std::vector<Option>;

Options joined(Options first, const Options& second);

Option flag(std::string name, std::string help, bool& target);
// One string or path, optional or not.
template <typename T>
Option value(std::string name, std::string what, std::string help, T& target) {
  return Option{std::move(name), std::move(what), std::move(help),
                [&target](const std::string& typed) { target = typed; }}
      .filling(target);
}
Option values(std::string name, std::string what, std::string help, Strings& target);
// Text that is going into the ledger. A note may be empty.
Option name_text(const std::string& name, std::string help, std::optional<std::string>& target);
Option note_text(std::string& target);
// A day without a time lasts to its end.
Option expiry(const std::string& name, std::string help, std::optional<Time>& target);

std::size_t parse_number(const std::string& name, const std::string& typed, std::size_t most);

template <typename T>
Option number(const std::string& name, std::string what, std::string help, T& target,
              std::size_t most = 1'000'000) {
  return Option{name, std::move(what), std::move(help),
                [&target, name, most](const std::string& typed) {
                  target = static_cast<std::uint32_t>(parse_number(name, typed, most));
                }}
      .filling(target);
}

// One of several words, each of which stands for a value. A vector takes any number of them.
template <typename Value, typename T>
Option choice(std::string name, std::string what, std::string help, T& target,
              const std::vector<std::pair<std::string, Value>>& meanings) {
  constexpr bool many = requires { target.push_back(meanings.front().second); };
  Option option{std::move(name), std::move(what), std::move(help), {}, many};
  for (const auto& [word, meaning] : meanings) option.choices.push_back(word);
  option.store = [&target, meanings](const std::string& typed) {
    for (const auto& [word, meaning] : meanings) {
      if (word != typed) continue;
      if constexpr (many) {
        target.push_back(meaning);
      } else {
        target = meaning;
      }
    }
  };
  return std::move(option).filling(target);
}

// The meanings of an enumeration that has a name_of.
template <typename Value>
std::vector<std::pair<std::string, Value>> by_name(const std::vector<Value>& all) {
  std::vector<std::pair<std::string, Value>> meanings;
  meanings.reserve(all.size());
  for (const auto each : all) meanings.emplace_back(name_of(each), each);
  return meanings;
}

enum class Completion : std::uint8_t { none, file, certificate };

constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

struct Operands {
  std::string usage;  // "FILE..."
  std::size_t least = 0;
  std::size_t most = 0;
  Strings* target = nullptr;
  Completion completion = Completion::none;
  Strings choices;               // For the first one.
  Strings* passed_on = nullptr;  // Takes the words after --, which are another program's.
};

}  // namespace certledger::cli
