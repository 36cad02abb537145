#include <algorithm>
#include <exception>
#include <new>
#include <vector>

#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "system/process.hpp"

namespace certledger::cli {
namespace {

// The warnings that are the same for every command.
void warn_of_shared_options(const Invocation& invocation, const Command& command,
                            Context& context) {
  const auto shared = shared_options(context.shared);
  context.typed = TypedOptions(invocation.typed, shared,
                               joined(command.options, options_in(command.groups, context.shared)));
  const auto used = options_of(command);
  std::vector<const void*> unused;
  for (const auto& option : shared) {
    // Any format that was accepted is the one that the command prints.
    if (option.member != &context.shared.format &&
        std::ranges::find(used, option.name, &Option::name) == used.end())
      unused.push_back(option.member);
  }
  context.console.show(context.typed.without_effect("on " + command.name, unused));
  const auto& ledger = context.deployment.ledger;
  if (ledger.no_history) context.no_effect("with --no-history", ledger.trusted, ledger.no_cache);
}

// A command may fail after it has written the ledger.
Status run_and_share(const Command& command, Context& context) {
  Report unused;
  try {
    const auto status = command.run(context);
    const auto shared = context.share(unused);
    context.console.show(shared.findings);
    return status == Status::fine && has_errors(shared.findings) ? shared.failure : status;
  } catch (const Error&) {
    if (context.console.has_written()) context.console.show(context.share(unused).findings);
    throw;
  }
}

void resolve_deployment(const Command& command, Context& context) {
  if (command.uses < Uses::ledger) return;
  deploy::resolve(context.deployment, context.inputs);
  if (const auto& contradiction = context.deployment.contradiction;
      contradiction && !command.groups.empty())
    throw Error(*contradiction);
}

Status run(const Strings& words, Console& console) {
  try {
    const auto invocation = parse_arguments(words, all_commands(), console);
    if (!invocation.command) {
      console.data(invocation.answer);
      return Status::fine;
    }
    Context context(invocation.shared, console);
    warn_of_shared_options(invocation, *invocation.command, context);
    resolve_deployment(*invocation.command, context);
    const auto status = run_and_share(*invocation.command, context);
    context.show_notes();
    if (context.inputs.password_file && !context.inputs.has_read_password_file())
      console.show(
          as_warnings({no_effect("--password-file", "here, since nothing needed a password")}));
    return status;
  } catch (const Error& error) {
    return console.fail(error);
  } catch (const std::bad_alloc&) {
    return console.fail(cannot_check(
        "out of memory", "check that the input is the right one, or raise the memory limit"));
  } catch (const std::exception& error) {
    return console.fail(
        cannot_check(std::string("internal error: ") + error.what(),
                     "this is a bug in certledger; --no-cache may get you past it"));
  }
}

}  // namespace
}  // namespace certledger::cli

int main(int count, char** words) {
  certledger::sys::prepare_process();
  certledger::cli::Console console;
  return static_cast<int>(console.finish(certledger::cli::run({words, words + count}, console)));
}
