#include <fmt/format.h>

#include "cli/command.hpp"
#include "edit/init.hpp"

namespace certledger::cli {
namespace {

EntryId parse_replaced_id(const std::string& typed) {
  if (const auto id = EntryId::parse(typed)) return *id;
  throw bad_input("--replaces is not a ledger id",
                  "give the 64 hex digits in the header of the old ledger's init entry");
}

Status run_init(const edit::InitRequest& typed, Context& context) {
  context.no_effect("on init", context.deployment.ledger.pinned_id,
                    context.deployment.ledger.trusted);
  auto& console = context.console;
  auto request = typed;
  request.key = context.shared.key;
  request.order = context.deployment.order;
  request.note = context.shared.note;
  request.dry_run = context.shared.dry_run;
  const auto started = edit::init(request, context.open_options(Access::write), console);
  const auto shown = sys::display_path(started.path);
  console.show(started.warnings);
  console.say(fmt::format("{} {}, with {} ({}) as its admin.",
                          request.dry_run ? "Would start" : "Started", shown, started.signer,
                          started.key_source));
  if (request.dry_run) return Status::fine;
  console.mark_written();
  context.ignore_secrets();
  context.include_in_commit(started.path.parent_path() / ".gitattributes");
  console.say("Ledger id: " + started.id.hex());
  if (request.replaces) {
    console.say(
        fmt::format("It takes over once it has all of the old ledger's revocations: `certledger "
                    "import OLD-FILE "
                    "--ledger {}` copies them.",
                    shell_word(shown)));
  } else {
    console.say("Next:");
    console.table(
        {{"  certledger adopt --write", "take on a deployment that Terraform already manages"},
         {"  certledger scaffold module", "or wire up a new one, for `certledger apply`"},
         {"  certledger add FILE...", "record certificates that are issued by hand"},
         {"  certledger tfvars", "write the revocation list, for a plain Terraform run"},
         {"  certledger hook install", "check each commit and push"}});
  }
  if (!context.shared.share.commit && !context.shared.share.push)
    console.say("Then commit the ledger and .gitattributes.");
  if (context.wants_json())
    console.data(Json::object()
                     .set("ok", true)
                     .set("ledger", shown)
                     .set("ledger_id", started.id.hex())
                     .text());
  return Status::fine;
}

}  // namespace

Command init_command() {
  const auto request = std::make_shared<edit::InitRequest>();
  return {
      .name = "init",
      .summary = "Start a ledger here",
      .description =
          "Writes ledger.toml with your SSH key as its first admin, and gives it the "
          "merge=union attribute.",
      .options =
          {name_text("--name", "The ledger's name; by default the directory's", request->name),
           name_text("--signer", "Your name in it; by default git's user.email", request->signer),
           {"--replaces", "ID", "The id of an earlier ledger that this one takes over from",
            [request](const std::string& typed) { request->replaces = parse_replaced_id(typed); }}},
      .groups = {Group::recording},
      .uses = Uses::key,
      .examples = {"certledger init", "certledger init --name vpn --key ~/.ssh/id_ed25519"},
      .run = running(run_init, request)};
}

}  // namespace certledger::cli
