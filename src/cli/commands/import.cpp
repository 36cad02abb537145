#include <fmt/format.h>

#include <algorithm>

#include "access/admission.hpp"
#include "cli/command.hpp"
#include "edit/import.hpp"
#include "edit/import_rules.hpp"

namespace certledger::cli {
namespace {

struct ImportCommand : edit::ImportRequest {
  std::optional<std::string> password_file;
  bool allow_mass_revoke = false;
  bool skip_serials = false;
};

std::string describe_import(const edit::Imported& imported) {
  const auto& addition = imported.row->addition;
  const auto& why = imported.row->revocation;
  const auto label = fmt::format("{} ({})", addition.name, addition.sha1.hex());
  if (imported.revokes && why) {
    return fmt::format("To revoke for good: {}, {}{}", label, name_of(why->reason),
                       why->since ? ", since " + why->since->date() : "");
  }
  const bool is_new = imported.novelty == access::Novelty::certificate;
  return (is_new ? "To record as active: " : "To complete the record of: ") + label;
}

void show_reading(const edit::Reading& reading, Console& console) {
  console.say(fmt::format("Read {} as {}: {} active, {} revoked", reading.source, reading.kind,
                          reading.active, reading.revoked));
  for (const auto& column : reading.columns) console.say("  " + column);
}

Finding serials_only(std::size_t count) {
  return warning("serial-only",
                 counted(count, "revocation") +
                     " will go by serial, since no certificate is known. "
                     "A CRL carries those, but an Azure gateway cannot",
                 "for Azure, import them again together with those certificates' files; "
                 "--skip-serials leaves them out");
}

Status run_import(const ImportCommand& request, Context& context) {
  auto& console = context.console;
  context.inputs.password_file = request.password_file;
  auto records = edit::read_records(request, context.inputs);
  auto ledger = context.open(Access::write);
  auto joined = edit::join_records(std::move(records), ledger.inventory());
  if (request.skip_serials) edit::leave_out_serials(joined);
  if (!joined.serials.empty()) joined.warnings.push_back(serials_only(joined.serials.size()));
  if (!joined.heeded_revoked)
    context.no_effect("on records that say what is revoked", request.list.all_revoked);
  if (std::ranges::all_of(joined.readings,
                          [](const edit::Reading& each) { return each.columns.empty(); }))
    context.no_effect("on anything but a table", request.list.columns);
  auto change = edit::import_rows(ledger.inventory(), joined.rows, joined.serials);
  append(change.findings, joined.warnings);
  // Only a revocation cannot be made up for later.
  const bool revokes = change.count(ledger::Action::revoke) + joined.serials.size() > 0;
  auto options = context.commit_options(revokes ? Consent::required : Consent::if_present);
  options.allow_mass_revoke = request.allow_mass_revoke;
  for (const auto& reading : joined.readings) show_reading(reading, console);
  const auto preview = [&] {
    for (const auto& imported : change.imported) console.say(describe_import(imported));
    for (const auto& bare : joined.serials) {
      console.say(fmt::format("To revoke for good, by its serial alone: {} of {}, {}", bare.label(),
                              bare.issuer, name_of(bare.reason)));
    }
    if (!change.statements.empty()) {
      console.say(fmt::format("In all: {} active, {} revoked", change.active,
                              change.revoked + joined.serials.size()));
    } else if (joined.warnings.empty() && !joined.rows.empty()) {
      console.say(fmt::format("The ledger has all {} already; nothing changed",
                              counted(change.active + change.revoked, "certificate")));
    } else {
      console.say("No new record could be taken from this, so nothing changed");
    }
  };
  if (context.commit(ledger, change, options, preview)) {
    console.say(fmt::format(
        "Imported {} and {}.", counted(change.count(ledger::Action::add), "record"),
        counted(change.count(ledger::Action::revoke) + joined.serials.size(), "revocation")));
  }
  throw_if_errors(
      access::check_admitted(ledger.judgement().valid, ledger.inventory(), change, ledger.now));
  return Status::fine;
}

}  // namespace

Command import_command() {
  const auto request = std::make_shared<ImportCommand>();
  return {
      .name = "import",
      .summary = "Take in the records that you kept before the ledger",
      .description =
          "FILE is a table or list of names and thumbprints, such as a spreadsheet's CSV or the "
          "output of PowerShell, certutil or az; "
          "a gateway or its list, as az, PowerShell, ARM or a Terraform state has it; a .tfvars "
          "file with such a list; "
          "Key Vault's certificates; an easy-rsa or `openssl ca` directory; certificates; a CRL, "
          "also as AWS exports it; "
          "or another ledger. "
          "It first shows how it read each file. Either everything is imported, or nothing is.",
      .operands = {"FILE...", 1, any_number, &request->files, Completion::file},
      .options =
          {Option{
               .name = "--column",
               .value = "FIELD=HEADING",
               .help =
                   "What a table's column means. FIELD is thumbprint, certificate, name, subject, "
                   "status, revoked, active, revoked-at, reason, expires, note or ignore",
               .store =
                   [&columns = request->list.columns](const std::string& typed) {
                     columns.push_back(importers::ColumnChoice::parse(typed));
                   },
               .repeatable = true}
               .filling(request->list.columns),
           flag("--revoked", "Everything in the list, or every certificate given, is revoked",
                request->list.all_revoked),
           flag("--allow-mass-revoke",
                "Go ahead even if that revokes most or all of the certificates",
                request->allow_mass_revoke),
           flag("--skip-serials", "Leave out revocations whose certificates are not at hand",
                request->skip_serials),
           value("--rev", "REV", "Read FILE, a ledger, as this commit has it", request->revision),
           password_option(request->password_file)},
      .groups = {Group::recording},
      .uses = Uses::consent,
      .examples = {"certledger import easy-rsa/pki --dry-run",
                   "az network vnet-gateway show -g net -n vpn | certledger import - --yes"},
      .run = running(run_import, request)};
}

}  // namespace certledger::cli
