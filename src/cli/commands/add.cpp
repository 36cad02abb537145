#include <fmt/format.h>

#include "cli/command.hpp"
#include "edit/add.hpp"

namespace certledger::cli {
namespace {

struct AddRequest {
  Strings files;
  edit::AddOptions options;
  bool allow_ca = false;
  bool allow_mass_revoke = false;
  std::optional<std::string> password_file;
};

void tell_added(const edit::Added& added, bool dry, Console& console) {
  const auto& addition = added.addition;
  if (added.known == nullptr) {
    console.say(fmt::format("{} {} ({}){}", dry ? "Would add" : "Added", addition.name,
                            addition.sha1.hex(),
                            addition.expires ? ", expires " + addition.expires->date() : ""));
  } else if (added.novelty == access::Novelty::nothing) {
    console.say(added.known->label() + " is already recorded; nothing changed");
  } else {
    console.say(fmt::format("{} the record of {}", dry ? "Would complete" : "Completed",
                            added.known->label()));
  }
  for (const auto* other : added.superseded) {
    console.say(fmt::format("{} {} ({}), which it supersedes", dry ? "Would revoke" : "Revoked",
                            other->name, other->thumbprint.hex()));
  }
}

Status run_add(const AddRequest& request, Context& context) {
  if (request.options.thumbprint) context.no_effect("with --thumbprint", request.allow_ca);
  if (!request.options.replace) context.no_effect("without --replace", request.allow_mass_revoke);
  const bool typed = request.options.thumbprint.has_value();
  if (typed == !request.files.empty())
    throw bad_input("add takes either files or --thumbprint", "see `certledger add --help`");
  if (!typed && request.options.expires)
    throw bad_input("--expires is for --thumbprint: a certificate states its own expiry",
                    "leave it out");
  auto& inputs = context.inputs;
  inputs.password_file = request.password_file;
  const auto certificates =
      typed ? access::Certificates()
            : inputs.client_certificates(inputs.read_sources(request.files), request.allow_ca);

  auto ledger = context.open(Access::write);
  auto how = request.options;
  how.now = ledger.now;
  const auto change = edit::add(ledger.inventory(), certificates, how);
  auto options = context.commit_options(Consent::given);
  options.allow_mass_revoke = request.allow_mass_revoke;
  context.commit(ledger, change, options);
  for (const auto& added : change.added) tell_added(added, context.shared.dry_run, context.console);
  return Status::fine;
}

}  // namespace

Command add_command() {
  const auto request = std::make_shared<AddRequest>();
  return {
      .name = "add",
      .summary = "Record issued certificates",
      .description =
          "Takes PEM, DER, PKCS#7, PKCS#12, .ovpn profiles and directories; - is standard input. "
          "Adding a certificate again changes nothing, and never revives a revoked one.",
      .operands = {"[FILE...]", 0, any_number, &request->files, Completion::file},
      .options = {name_text("--name",
                            "The name of its holder; by default the certificate's common name",
                            request->options.name),
                  value("--thumbprint", "HEX",
                        "Record a SHA-1 thumbprint, when the certificate is not at hand",
                        request->options.thumbprint),
                  expiry("--expires", "When the certificate of --thumbprint expires",
                         request->options.expires),
                  flag("--replace", "Revoke the name's other active certificates",
                       request->options.replace),
                  flag("--allow-mass-revoke", "Let --replace revoke more than three certificates",
                       request->allow_mass_revoke),
                  flag("--external",
                       "Never revoke it for being absent, even from the files of --active",
                       request->options.external),
                  flag("--readmit", "Let it work, though its holder or its key was revoked",
                       request->options.readmit),
                  flag("--allow-ca", "Record a CA's certificate", request->allow_ca),
                  password_option(request->password_file)},
      .groups = {Group::recording},
      .uses = Uses::key,
      .examples = {"certledger add alice.pem bob.pem",
                   "terraform output -raw alice_pem | certledger add - --replace"},
      .run = running(run_add, request)};
}

}  // namespace certledger::cli
