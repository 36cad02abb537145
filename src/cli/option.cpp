#include "cli/option.hpp"

#include <fmt/format.h>

#include "checkout/inputs.hpp"
#include "importers/dates.hpp"

namespace certledger::cli {

Option Option::with_letter(std::string spelling) && {
  letter = std::move(spelling);
  return std::move(*this);
}

Option Option::with_variable(std::string spelling) && {
  variable = std::move(spelling);
  return std::move(*this);
}

Option Option::with_setting(Setting key) && {
  setting = key;
  return std::move(*this);
}

Options joined(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Option flag(std::string name, std::string help, bool& target) {
  return Option{std::move(name), "", std::move(help),
                [&target](const std::string&) { target = true; }}
      .filling(target);
}

Option values(std::string name, std::string what, std::string help, Strings& target) {
  return Option{std::move(name), std::move(what), std::move(help),
                [&target](const std::string& typed) { target.push_back(typed); }, true}
      .filling(target);
}

Option name_text(const std::string& name, std::string help, std::optional<std::string>& target) {
  return Option{
      name, "NAME", std::move(help),
      [&target, name](const std::string& typed) { target = checkout::ledger_text(name, typed); }}
      .filling(target);
}

Option note_text(std::string& target) {
  return {.name = "--note",
          .value = "TEXT",
          .help = "Why, in words",
          .store =
              [&target](const std::string& typed) {
                target = typed.empty() ? typed : checkout::ledger_text("--note", typed);
              },
          .may_be_empty = true};
}

Option expiry(const std::string& name, std::string help, std::optional<Time>& target) {
  return {name, "DATE", std::move(help), [&target, name](const std::string& typed) {
            target = reading(name, [&] { return importers::parse_expiry(typed); });
          }};
}

std::size_t parse_number(const std::string& name, const std::string& typed, std::size_t most) {
  const auto number = static_cast<std::size_t>(parse_integer(typed).value_or(-1));
  if (number <= most) return number;
  throw bad_input(fmt::format("{} is '{}'", name, typed),
                  fmt::format("give a whole number from 0 to {}", most));
}

}  // namespace certledger::cli
