#include <fmt/format.h>

#include "cli/command.hpp"
#include "edit/prune.hpp"

namespace certledger::cli {
namespace {

struct PruneRequest {
  Strings targets;
  edit::PruneOptions options;
  std::optional<std::string> password_file;
};

Status run_prune(const PruneRequest& request, Context& context) {
  auto& console = context.console;
  context.inputs.password_file = request.password_file;
  auto ledger = context.open(Access::write);
  const auto targets = context.inputs.find_targets(ledger.inventory(), request.targets);
  const auto change = edit::prune(ledger.inventory(), targets, request.options, ledger.now);
  const auto preview = [&] {
    Strings lines;
    for (const auto& each : change.pruned) lines.push_back(each.describe());
    console.list("To take off the gateway's list:", lines);
    if (!lines.empty()) return;
    console.say(fmt::format(
        "Nothing to prune: no listed certificate is known to have expired more than {} days ago",
        request.options.grace_days));
  };
  if (context.commit(ledger, change, context.commit_options(Consent::required), preview)) {
    console.say(fmt::format("Pruned {}. The gateway's list shrinks at the next apply.",
                            counted(change.pruned.size(), "certificate")));
  }
  return Status::fine;
}

}  // namespace

Command prune_command() {
  const auto request = std::make_shared<PruneRequest>();
  return {
      .name = "prune",
      .summary = "Take expired certificates off the list",
      .description =
          "An admin signs a prune for each revoked certificate that has expired, or for those "
          "named. It stays revoked in the ledger. A certificate's file gives its true expiry, "
          "whatever the ledger says.",
      .operands = {"[WHAT...]", 0, any_number, &request->targets, Completion::certificate},
      .options = {number("--grace", "DAYS", "How many days ago it must have expired; by default 30",
                         request->options.grace_days),
                  expiry("--expires", "When WHAT expired, if the ledger does not know",
                         request->options.expires),
                  password_option(request->password_file)},
      .groups = {Group::recording},
      .uses = Uses::consent,
      .examples = {"certledger prune --dry-run", "certledger prune 9D4E0C1B --expires 2024-05-01"},
      .run = running(run_prune, request)};
}

}  // namespace certledger::cli
