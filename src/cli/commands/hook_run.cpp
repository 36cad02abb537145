#include "checkout/hook_run.hpp"
#include "cli/command.hpp"

namespace certledger::cli {
namespace {

Status run_hook(const Strings& operands, Context& context) {
  context.no_effect("on a hook", context.deployment.ledger.trusted,
                    context.deployment.ledger.no_history);
  auto hook = checkout::Hook::commit;
  if (operands.front() == "pre-push") hook = checkout::Hook::push;
  if (operands.front() == "pre-receive") hook = checkout::Hook::receive;
  context.console.show(
      throw_if_errors(checkout::run_hook(hook, context.deployment.ledger, context.console)));
  return Status::fine;
}

}  // namespace

Command hook_run_command() {
  const auto request = std::make_shared<Strings>();
  return {.name = "hook run",
          .summary = "Run a hook's check; git calls this",
          .description =
              "Checks every ledger in what is being committed or pushed. It prints nothing when "
              "all is well. With CERTLEDGER_ID set, one of them must be that ledger.",
          .operands = {"HOOK [ARGUMENT...]",
                       1,
                       any_number,
                       request.get(),
                       Completion::none,
                       {"pre-commit", "pre-merge-commit", "pre-push", "pre-receive"}},
          .uses = Uses::nothing,
          .also = {.ledger = true},
          .formats = {"text"},
          .examples = {"certledger hook run pre-commit"},
          .run = running(run_hook, request)};
}

}  // namespace certledger::cli
