// A command as data. The parser, --help and the shell completions are all made from these
// definitions, and a test holds the man page to them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/context.hpp"
#include "cli/groups.hpp"
#include "cli/option.hpp"
#include "deploy/emit.hpp"

namespace certledger::cli {

// Which of the shared options apply. All commands accept them all, so that a script can pass one
// set to each.
enum class Uses : std::uint8_t { nothing, files, ledger, key, consent };

// Shared options that apply to a command although its Uses does not have them.
struct AlsoUses {
  bool ledger = false;  // Without the settings file.
  bool key = false;
  bool dry_run = false;
};

struct Command {
  std::string name;  // "signer add"
  std::string summary;
  std::string description;
  Operands operands;
  Options options;
  std::vector<Group> groups;
  Uses uses = Uses::ledger;
  AlsoUses also;
  Strings formats{"text", "json"};  // The first is the default.
  bool reports = false;             // In any format but text, even a failure prints a report.
  Strings examples;
  std::function<Status(Context&)> run;  // Owns the request that the options fill.
  Strings usual;                        // The options that -h shows, which all_commands gives it.
  std::string task;                     // Its heading in --help, which all_commands gives it.
};

template <typename Request>
std::function<Status(Context&)> running(Status (*run)(const Request&, Context&),
                                        std::shared_ptr<Request> request) {
  return [run, request = std::move(request)](Context& context) { return run(*request, context); };
}

std::vector<Command> all_commands();

// For help and completions: a command's own options, its groups', and then the shared ones that
// apply.
Options options_of(const Command& command);

Option password_option(std::optional<std::string>& target);
Option behind_option(bool& target);
Option readmit_option(Strings& target);
Options emit_options(deploy::EmitOptions& target, std::optional<std::string>& password_file);
// For a command that has `emit_options`.
void refuse_idle_emit_options(const deploy::EmitOptions& emit, Context& context);
Strings report_formats();

EntryId parse_ledger_id(const std::string& typed);

Command add_command();
Command adopt_command();
Command apply_command();
Command check_command();
Command check_gateway_command();
Command check_plan_command();
Command completions_command();
Command crl_command();
Command diff_command();
Command enforce_command();
Command external_command();
Command hook_install_command();
Command hook_run_command();
Command import_command();
Command init_command();
Command inspect_command();
Command list_command();
Command log_command();
Command plan_command();
Command prune_command();
Command repair_command();
Command retire_command();
Command report_command();
Command revoke_command();
Command scaffold_command();
Command signer_add_command();
Command signer_list_command();
Command signer_remove_command();
Command status_command();
Command sync_command();
Command tfvars_command();
Command verify_command();

}  // namespace certledger::cli
