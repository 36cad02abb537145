#include "cli/help.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/codes.hpp"

namespace certledger::cli {
namespace {

constexpr std::size_t width = 80;
constexpr std::size_t second_column = 26;

// `start` is the first line's beginning; later lines are indented as far.
std::string wrapped(std::string start, std::string_view text) {
  const auto indent = start.size();
  std::size_t column = indent;
  for (const auto word : words(text)) {
    if (column > indent && column + 1 + word.size() > width) {
      start += "\n" + std::string(indent, ' ');
      column = indent;
    }
    if (column > indent) {
      start += ' ';
      ++column;
    }
    start += word;
    column += word.size();
  }
  return start + "\n";
}

std::string entry(const std::string& term, std::string_view text,
                  std::size_t column = second_column) {
  return wrapped(fmt::format("  {:<{}}  ", term, column - 4), text);
}

std::string option_entry(const Option& option, Detail detail) {
  auto help = option.help;
  if (!option.choices.empty()) help += ": " + join(option.choices, ", ");
  if (detail == Detail::complete) {
    if (option.repeatable) help += " (repeatable)";
    if (!option.variable.empty()) help += " [" + option.variable + "]";
    if (option.setting) help += fmt::format(" [setting {}]", name_of(*option.setting));
  }
  const auto term = fmt::format("{}{} {}", option.letter.empty() ? "" : option.letter + ", ",
                                option.name, option.value);
  return entry(std::string(trim(term)), help);
}

std::string usual_options(const Command& command) {
  const auto all = options_of(command);
  std::string text;
  for (const auto& name : command.usual) {
    const auto option = std::ranges::find(all, name, &Option::name);
    if (option == all.end()) throw std::logic_error(command.name + " has no option " + name);
    text += option_entry(*option, Detail::brief);
  }
  return text.empty() ? "" : "\nUsual options:\n" + text;
}

std::string grouped_options(const Command& command) {
  std::string text;
  std::string heading;
  for (const auto& option : options_of(command)) {
    const auto group = option.group.empty() ? "Options" : option.group;
    if (std::exchange(heading, group) != group) text += "\n" + group + ":\n";
    text += option_entry(option, Detail::complete);
  }
  return text;
}

// The commands of the first task each get a line, and those of every other task share one.
std::string brief_overview(const std::vector<Command>& all) {
  constexpr std::size_t column = 12;
  std::string text = "\n" + all.front().task + ":\n";
  std::vector<std::pair<std::string, Strings>> others;
  for (const auto& command : all) {
    if (command.task == all.front().task) {
      text += entry(command.name, command.summary, column);
      continue;
    }
    if (others.empty() || others.back().first != command.task) others.push_back({command.task, {}});
    others.back().second.push_back(command.name);
  }
  text += "\n";
  for (const auto& [task, names] : others) text += task + ":\n" + wrapped("  ", join(names, ", "));
  return text + "\n`certledger COMMAND -h` shows the usual options, and --help shows everything.\n";
}

}  // namespace

std::string overview(const std::vector<Command>& all, const std::string& group, Detail detail) {
  std::string text = "Usage: certledger COMMAND [OPTION...]\n";
  if (detail == Detail::brief && group.empty()) return text + brief_overview(all);
  text += "\n" + wrapped("",
                         "Revokes VPN client certificates, keeps a signed record of that in git, "
                         "and checks that each gateway refuses them.");
  Strings shown;
  std::string_view task;
  for (const auto& command : all) {
    if (!command.name.starts_with(group)) continue;
    if (task != command.task) text += "\n" + command.task + ":\n";
    task = command.task;
    text += entry(command.name, command.summary, 18);
    if (shown.size() < 3) shown.push_back(command.examples.front());
  }
  return text + "\nExamples:\n  " + join(shown, "\n  ") + "\n\n" +
         wrapped(
             "",
             "`certledger COMMAND -h` shows the usual options, `certledger help codes` explains "
             "each [code], and `man certledger` is the manual. The exit status is 0 if all is "
             "well, 1 if a check failed, 2 for bad usage or input, and 3 if a check could not "
             "be made.");
}

std::string help_for(const Command& command, Detail detail) {
  const bool brief = detail == Detail::brief;
  const auto& operands = command.operands;
  auto text = std::string(
      trim(fmt::format("Usage: certledger {} [OPTION...] {}", command.name, operands.usage)));
  text += "\n\n" + wrapped("", command.summary + ". " + (brief ? "" : command.description));
  if (!operands.choices.empty()) {
    text += "\n" + wrapped("", fmt::format("{} is one of: {}.", words(operands.usage).front(),
                                           join(operands.choices, ", ")));
  }
  if (!brief)
    return text + grouped_options(command) + "\nExamples:\n  " + join(command.examples, "\n  ") +
           "\n";
  return text + usual_options(command) +
         fmt::format("\nExample:\n  {}\n\n`certledger {} --help` shows everything.\n",
                     command.examples.front(), command.name);
}

std::string codes_help() {
  std::string text;
  for (const auto& [code, meaning] : finding_codes())
    text += fmt::format("{:<30} {}\n", code, meaning);
  return text;
}

}  // namespace certledger::cli
