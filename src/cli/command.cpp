#include "cli/command.hpp"

#include <fmt/format.h>

#include <utility>

namespace certledger::cli {

std::vector<Command> all_commands() {
  std::vector<Command> all;
  using WithUsualOptions = std::pair<Command (*)(), std::string_view>;
  const auto task = [&](const char* heading, std::initializer_list<WithUsualOptions> commands) {
    for (const auto& [define, usual] : commands) {
      auto& command = all.emplace_back(define());
      command.task = heading;
      for (const auto name : words(usual)) command.usual.emplace_back(name);
    }
  };
  // clang-format off
  task("Every day", {
      {apply_command, "--push --commit --note --yes --verbose"},
      {revoke_command, "--now --reason --push --all-ledgers --note --yes"},
      {check_command, "--verbose --offline --format"},
      {plan_command, "--out --check --format"},
      {enforce_command, "--push --gateway-id --timeout"},
      {status_command, "--format"},
      {list_command, "--status --name --expiring --at --format"},
  });
  task("Getting started", {
      {adopt_command, "--write --commit --state-history"},
      {init_command, "--name --commit"},
      {import_command, "--column --revoked --dry-run --commit"},
      {scaffold_command, ""},
      {hook_install_command, "--server"},
      {completions_command, ""},
  });
  task("Step by step, and certificates issued by hand", {
      {add_command, "--name --thumbprint --replace --note --commit"},
      {sync_command, "--yes --commit"},
      {tfvars_command, "--output --shape --check"},
      {check_plan_command, "--no-ledger --no-gateway --format"},
      {crl_command, "--ca --ca-key --output --check"},
  });
  task("Review and audit", {
      {verify_command, "--base --ledger-id --format"},
      {diff_command, "--plan --format"},
      {check_gateway_command, "--gateway-id --format"},
      {report_command, "--since --until --name --event --format"},
      {log_command, "--format"},
      {inspect_command, "--same --format"},
  });
  task("Administration", {
      {signer_add_command, "--role --push"},
      {signer_remove_command, "--note --push"},
      {signer_list_command, "--mine"},
      {prune_command, "--grace --push"},
      {retire_command, "--proof --push"},
      {repair_command, "--drop --base"},
  });
  task("Called by other programs", {
      {external_command, ""},
      {hook_run_command, ""},
  });
  // clang-format on
  return all;
}

Options options_of(const Command& command) {
  static SharedOptions unused;
  auto options = joined(command.options, options_in(command.groups, unused));
  const std::map<std::string, bool> applies{
      {"--key", command.uses >= Uses::key || command.also.key},
      {"--order", command.uses >= Uses::key},
      {"--dry-run",
       command.also.dry_run || command.uses == Uses::files || command.uses >= Uses::key},
      {"--yes", command.uses == Uses::consent},
      {"--format", command.formats.size() > 1}};
  for (auto& option : shared_options(unused)) {
    const auto found = applies.find(option.name);
    if (option.name == "--format") option.choices = command.formats;
    option.group = "Common options";
    if (found != applies.end() ? found->second
                               : command.uses >= Uses::ledger || command.also.ledger)
      options.push_back(std::move(option));
  }
  return options;
}

Option password_option(std::optional<std::string>& target) {
  return value("--password-file", "FILE", "Read a PKCS#12 or key password from its first line",
               target);
}

Option behind_option(bool& target) {
  return flag("--allow-behind",
              "Go on although the default branch has revocations that this checkout lacks", target);
}

Option readmit_option(Strings& target) {
  return values("--readmit", "NAME", "Let someone who has left have a new certificate", target);
}

Options emit_options(deploy::EmitOptions& target, std::optional<std::string>& password_file) {
  return {values("--active", "FILE",
                 "Also list the active certificates that this plan, state, certificate file or "
                 "directory lacks",
                 target.active),
          flag("--allow-mass-revoke", "Let --active revoke most or all certificates",
               target.allow_mass_revoke),
          behind_option(target.allow_behind), password_option(password_file)};
}

void refuse_idle_emit_options(const deploy::EmitOptions& emit, Context& context) {
  const auto& deployment = context.deployment;
  if (emit.active.empty())
    context.no_effect("without --active", emit.allow_mass_revoke,
                      deployment.rules.selection.attributes, deployment.rules.selection.match,
                      deployment.overlap_days);
}

Strings report_formats() { return {"text", "json", "markdown", "github"}; }

EntryId parse_ledger_id(const std::string& typed) {
  if (const auto id = EntryId::parse(trim(typed))) return *id;
  throw bad_input(fmt::format("the ledger id '{}' is not 64 hex digits", typed),
                  "`certledger status` shows it, in a checkout that you trust");
}

}  // namespace certledger::cli
