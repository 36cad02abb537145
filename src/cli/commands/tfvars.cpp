#include <fmt/format.h>

#include "checkout/authorities.hpp"
#include "cli/command.hpp"
#include "deploy/list_file.hpp"
#include "live/configuration.hpp"

namespace certledger::cli {
namespace {

struct TfvarsRequest {
  bool check = false;
  deploy::EmitOptions emit;
  std::optional<std::string> password_file;
};

Status run_tfvars(const TfvarsRequest& request, Context& context) {
  const auto& deployment = context.deployment;
  refuse_idle_emit_options(request.emit, context);
  if (request.check || deployment.list.output == "-")
    context.no_effect("when no file is written", context.shared.dry_run);
  auto& console = context.console;
  auto options = deployment.list;
  if (context.shared.format) options.hcl = context.shared.format == "hcl";
  options.module.limit = deployment.rules.limit ? *deployment.rules.limit : live::default_limit();
  const bool to_stream = options.output == "-";
  if (request.check && to_stream)
    throw bad_input("--check compares a file, and -o - names none",
                    "give -o FILE, or leave it out");
  context.inputs.password_file = request.password_file;

  deploy::ListSource source(
      deployment, context.open_options(request.check || to_stream ? Access::read : Access::write),
      request.emit, context.inputs);
  const auto size = counted(source.gateway_list(deployment).size(), "revoked certificate");
  console.show(source.warnings);
  if (to_stream) {
    console.data(deploy::list_text(source.ledger(), source.inventory(), options));
    source.require_no_doubts();
    return Status::fine;
  }
  const auto list = deploy::prepare_list(source.ledger(), source.inventory(), options);
  const auto shown = sys::display_path(list.path);
  if (request.check) list.require_current();
  throw_if_errors(list.unrecorded);
  deploy::write_list(list, context.shared.dry_run);
  if (list.is_current()) {
    console.say(fmt::format("{} is up to date: {}", shown, size));
  } else if (context.wrote(list.path)) {
    console.say(fmt::format("Wrote {}: {}", shown, size));
  }
  console.show(list.warnings);
  source.require_no_doubts();
  return Status::fine;
}

}  // namespace

Command tfvars_command() {
  const auto request = std::make_shared<TfvarsRequest>();
  return {
      .name = "tfvars",
      .summary = "Write the revocation list for Terraform",
      .description =
          "Verifies the ledger, and writes certledger.auto.tfvars.json beside it. It needs no key, "
          "and never writes to the ledger. With -o - the list goes to standard output.",
      .options =
          joined({flag("--check", "Write nothing, and fail if the file is stale", request->check)},
                 emit_options(request->emit, request->password_file)),
      .groups = {Group::list, Group::room, Group::certificates},
      .also = {.dry_run = true},
      .formats = {"json", "hcl"},
      .examples = {"certledger tfvars && terraform plan", "certledger tfvars --active plan.json"},
      .run = running(run_tfvars, request)};
}

}  // namespace certledger::cli
