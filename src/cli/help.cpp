#include "cli/help.hpp"

#include <fmt/format.h>
#include <utility>

namespace certledger::cli {
namespace {

constexpr std::size_t width = 80;
constexpr std::size_t second_column = 26;
constexpr const char* common = "\nCommon options:\n";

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

std::string entry(const std::string& term, std::string_view text) {
  return wrapped(fmt::format("  {:<{}} ", term, second_column - 3), text);
}

std::string examples(const Strings& lines) {
  return "\nExamples:\n  " + join(lines, "\n  ") + "\n";
}

}  // namespace

std::string overview(const std::vector<Command>& all, const std::string& group) {
  std::string text = "Usage: certledger COMMAND [OPTION...]\n\n";
  text += wrapped("",
                  "A signed, append-only ledger of VPN client certificates in git, from which "
                  "Terraform gets the gateway's revocation list.");
  Strings shown;
  std::string_view task;
  for (const auto& command : all) {
    if (!command.name.starts_with(group)) continue;
    if (task != command.task) text += "\n" + command.task + ":\n";
    task = command.task;
    text += entry(command.name, command.summary);
    if (shown.size() < 4) shown.push_back(command.examples.front());
  }
  return text + examples(shown) + "\n" +
         wrapped("",
                 "`certledger COMMAND --help` shows a command's options, and `man certledger` is "
                 "the manual. The exit status is 0 if all is well, 1 if a check failed, 2 for bad "
                 "usage or input, and 3 if a check could not be made.");
}

std::string help_for(const Command& command) {
  auto text = std::string(trim(
      fmt::format("Usage: certledger {} [OPTION...] {}", command.name, command.operands.usage)));
  text += "\n\n" + wrapped("", command.summary + ". " + command.description);
  if (!command.operands.choices.empty()) {
    text +=
        "\n" + wrapped("", fmt::format("{} is one of: {}", words(command.operands.usage).front(),
                                       join(command.operands.choices, ", ")));
  }
  if (!command.options.empty()) text += "\nOptions:\n";
  std::string group;
  for (const auto& option : options_of(command)) {
    if (std::exchange(group, option.group) != option.group) text += "\n" + group + ":\n";
    auto help = option.help;
    if (!option.choices.empty()) help += ": " + join(option.choices, ", ");
    if (option.repeatable) help += " (repeatable)";
    if (!option.variable.empty()) help += " [" + option.variable + "]";
    if (option.setting) help += fmt::format(" [setting {}]", name_of(*option.setting));
    text += entry(fmt::format("{}{} {}", option.letter.empty() ? "" : option.letter + ", ",
                              option.name, option.value),
                  help);
  }
  if (group.empty()) text += common;
  return text + entry("-h, --help", "Show this help") + examples(command.examples);
}

}  // namespace certledger::cli
