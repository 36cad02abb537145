#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <map>
#include <memory>

#include "checkout/settings.hpp"
#include "cli/help.hpp"
#include "system/process.hpp"

namespace certledger::cli {
namespace {

// The words of a command line, sorted but not yet understood.
struct Arguments {
  std::map<std::string, Strings> options;
  Strings operands;
};

// CLI11 splits a word like "[a,b]" into a list. No argument can hold this byte, so it hides one.
constexpr char shield = '\0';

std::string unshielded(std::string word) {
  std::erase(word, shield);
  return word;
}

// Anything that is typed may be quoted in a message, or end up in the ledger.
void refuse_private_key(const std::string& word) {
  if (!contains(word, "PRIVATE KEY-----")) return;
  throw bad_input("an argument or variable holds a private key itself",
                  "write the key to a file of mode 600, and give that file's path");
}

std::string choose(const std::string& what, const std::string& typed, const Strings& choices) {
  const auto folded = [](std::string_view text) {
    return replace_all(replace_all(lower(text), "-", ""), "_", "");
  };
  for (const auto& choice : choices) {
    if (folded(choice) == folded(typed)) return choice;
  }
  throw bad_input(fmt::format("{} cannot be '{}'", what, typed),
                  "choose from " + join(choices, ", "));
}

// Splits words into options and operands. With `stop`, it stops at the first operand.
Arguments tokenize(Strings words, const std::vector<Option>& options, bool stop,
                   const std::string& help_hint) {
  CLI::App app;
  app.set_help_flag();
  app.allow_windows_style_options(false);
  std::map<std::string, CLI::Option*> declared;
  for (const auto& option : options) {
    const auto names = option.letter.empty() ? option.name : option.letter + "," + option.name;
    declared[option.name] = option.value.empty()
                                ? app.add_flag(names)->disable_flag_override()
                                : app.add_option(names)->expected(1)->multi_option_policy(
                                      CLI::MultiOptionPolicy::TakeAll);
  }
  Arguments parsed;
  app.add_option("operands", parsed.operands);
  app.positionals_at_end(stop);
  for (auto& word : words) {
    if (word.ends_with(']') || word == "{}" || word.empty()) word += shield;
  }
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    throw bad_input(unshielded(error.what()), help_hint);
  }
  for (auto& operand : parsed.operands) operand = unshielded(operand);
  for (const auto& [name, option] : declared) {
    for (const auto& value : option->results()) parsed.options[name].push_back(unshielded(value));
  }
  return parsed;
}

// Checks an option's values, from the command line or else the environment, and stores them.
void store(const Option& option, const Arguments& args) {
  const auto given = args.options.find(option.name);
  const auto fallback =
      option.variable.empty() ? std::nullopt : sys::environment(option.variable.c_str());
  if (given == args.options.end() && !fallback) return;
  auto typed = given != args.options.end() ? given->second : Strings{fallback.value_or("")};
  if (option.value.empty()) typed = {""};
  if (!option.repeatable && std::ranges::count(typed, typed.front()) != std::ssize(typed))
    throw bad_input(option.name + " is given more than once", "give it once");
  for (const auto& each : typed) {
    refuse_private_key(each);
    if (each.empty() && !option.value.empty() && !option.may_be_empty)
      throw bad_input(option.name + " is empty", "give it a value, or leave it out");
    option.store(option.choices.empty() ? each : choose(option.name, each, option.choices));
  }
}

void store_operands(const Command& command, Strings operands, const std::string& help_hint) {
  const auto& wanted = command.operands;
  if (operands.size() < wanted.least || operands.size() > wanted.most) {
    throw bad_input(
        fmt::format("{} takes {}, and was given {}", command.name,
                    wanted.usage.empty() ? "no operands" : wanted.usage,
                    counted(operands.size(), "operand")),
        wanted.choices.empty() ? help_hint : "choose from " + join(wanted.choices, ", "));
  }
  if (!wanted.choices.empty())
    operands.front() =
        choose(std::string(words(wanted.usage).front()), operands.front(), wanted.choices);
  if (wanted.target != nullptr) *wanted.target = std::move(operands);
}

Error unknown_command(const std::string& typed, const std::vector<Command>& all) {
  // The nearest name is `revoke`, which is the opposite of what was meant.
  if (const auto word = replace_all(lower(typed), "-", "");
      word == "unrevoke" || word == "reinstate") {
    return bad_input(
        fmt::format("'{}' is not a command, because a revocation is permanent", typed),
        "issue a new certificate to that person. If the revocation is your own and is not pushed "
        "yet, `certledger repair --drop ID` withdraws it, and `certledger log NAME` shows the id");
  }
  Strings names;
  for (const auto& command : all) names.push_back(command.name);
  const auto near = nearest(typed, names);
  return bad_input(
      typed.empty() ? "no command was given" : fmt::format("'{}' is not a command", typed),
      typed.empty() || near.empty() ? "`certledger --help` lists them"
                                    : "did you mean " + join(near, ", ") + "?");
}

std::optional<Detail> help_asked_for(const Arguments& args) {
  if (args.options.contains("--help")) return Detail::complete;
  return args.options.contains("-h") ? std::optional(Detail::brief) : std::nullopt;
}

}  // namespace

Invocation parse_arguments(const Strings& words, const std::vector<Command>& all,
                           Console& console) {
  for (const auto& word : words) refuse_private_key(word);
  Invocation invocation;
  invocation.shared.program = words.empty() ? "certledger" : words.front();
  auto shared = shared_options(invocation.shared);  // The format is last.
  const Option help{.name = "--help"};
  const Option brief{.name = "-h"};
  const Option version{.name = "--version"};
  auto options = joined(shared, {help, brief, version});

  // The shared options may stand before, between and after the words of a command's name.
  Arguments args;
  if (!words.empty()) args.operands.assign(words.begin() + 1, words.end());
  const auto take = [&](bool stop, const std::string& help_hint) {
    auto more = tokenize(args.operands, options, stop, help_hint);
    args.operands = std::move(more.operands);
    for (auto& [name, values] : more.options)
      std::ranges::move(values, std::back_inserter(args.options[name]));
  };
  std::string name;
  const auto is_group = [&] {
    return name.empty() || std::ranges::any_of(all, [&](const Command& each) {
             return each.name.starts_with(name + " ");
           });
  };
  while (is_group()) {
    take(true, "`certledger --help` lists the commands and their options");
    if (args.operands.empty()) break;
    const auto word = args.operands.front();
    args.operands.erase(args.operands.begin());
    if (word == "help") {
      args.options[help.name];
      continue;
    }
    if (!name.empty()) name += " ";
    name += word;
  }
  if (args.options.contains(version.name)) return {.answer = "certledger " CERTLEDGER_VERSION "\n"};

  if (const auto detail = help_asked_for(args)) {
    if (is_group()) return {.answer = overview(all, name, *detail)};
    if (name == "codes") return {.answer = codes_help()};
  }
  const auto command = std::ranges::find(all, name, &Command::name);
  if (command == all.end()) throw unknown_command(name, all);

  auto help_hint = fmt::format("see `certledger {} --help`", name);
  const auto own = joined(command->options, options_in(command->groups, invocation.shared));
  options = joined(joined(shared, {help, brief}), own);
  if (auto* passed_on = command->operands.passed_on) {
    const auto dashes = std::ranges::find(args.operands, "--");
    if (dashes != args.operands.end()) passed_on->assign(dashes + 1, args.operands.end());
    args.operands.erase(dashes, args.operands.end());
    help_hint = "Terraform's own options go after --; " + help_hint;
  }
  take(false, help_hint);
  if (const auto detail = help_asked_for(args)) return {.answer = help_for(*command, *detail)};

  auto& format = invocation.shared.format;
  store(shared.back(), args);
  // "text" is every command's way of saying its default.
  if (format == "text") format.reset();
  if (format) format = choose(shared.back().name, *format, command->formats);
  store_operands(*command, std::move(args.operands), help_hint);
  console.serve(*command, format.value_or(command->formats.front()));
  shared.pop_back();
  for (const auto& option : joined(shared, own)) store(option, args);
  for (const auto& [option, values] : args.options) invocation.typed.insert(option);
  invocation.command = *command;
  return invocation;
}

}  // namespace certledger::cli
