#include "live/key_command.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "system/process.hpp"

namespace certledger::live {

Strings private_keys_in(std::string_view text) {
  Strings keys;
  for (bool inside = false; !text.empty();) {
    const auto line = trim(take_line(text));
    const bool is_border = line.ends_with("PRIVATE KEY-----");
    if (is_border && line.starts_with("-----BEGIN ")) {
      keys.emplace_back();
      inside = true;
    }
    if (inside) keys.back().append(line).push_back('\n');
    if (is_border && line.starts_with("-----END ")) inside = false;
  }
  return keys;
}

// The command may hold a secret, and so may what it prints, so no message quotes either.
Strings keys_from_command(const std::string& command) {
  auto outcome = sys::run({.arguments = {"/bin/sh", "-c", command},
                           .interactive = true,
                           .environment = {{"CERTLEDGER_KEY_PASSWORD", std::nullopt}},
                           .capture_limit = limits::key_bytes});
  if (!outcome.succeeded || trim(outcome.output).empty()) {
    std::string cause = outcome.cut_off ? "printed more than a key" : "printed nothing";
    if (outcome.status != 0) cause = fmt::format("exited with {}", outcome.status);
    throw Error(Status::cannot_check,
                {failure("key-command-failed", "the command for the CA's key " + cause,
                         "correct CERTLEDGER_CA_KEY_COMMAND or --ca-key-command, so that it prints "
                         "the key on standard output")});
  }
  auto keys = private_keys_in(outcome.output);
  if (keys.empty()) keys.push_back(std::move(outcome.output));
  return keys;
}

}  // namespace certledger::live
