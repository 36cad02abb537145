#include <fmt/format.h>
#include <algorithm>

#include "checkout/authorities.hpp"
#include "cli/command.hpp"
#include "deploy/crl_by_hand.hpp"
#include "gateway/serials.hpp"
#include "live/crl_files.hpp"
#include "live/crl_store.hpp"

namespace certledger::cli {
namespace {

struct CrlRequest {
  std::optional<std::string> output;
  std::optional<Path> directory;
  std::optional<std::string> checked;
  std::optional<std::int64_t> days;
  deploy::EmitOptions emit;
  std::optional<std::string> password_file;
};

// Shows what came along, and returns the count in words.
std::string tell_crl(const deploy::CrlResult& result, Console& console) {
  console.show(result.warnings);
  return counted(result.revoked, "revoked certificate") +
         (result.next_update ? "; nextUpdate " + result.next_update->text() : "");
}

void deliver_crl(const deploy::CrlResult& crl, const std::string& path, Context& context) {
  const auto& format = context.shared.format;
  const bool as_der = format ? format == "der" : path.ends_with(".der");
  if (as_der && crl.crls.size() > 1) {
    throw bad_input(path + " has the CRLs of several CAs, and DER can hold only one",
                    "write it as PEM, or name another file");
  }
  const auto bytes = as_der ? crl.crls.front().der : crypto::pem_of(crl.crls);
  const auto summary =
      tell_crl(crl, context.console) + ". Renew it before then: an expired CRL locks everyone out.";
  if (path == "-") {
    context.console.data(bytes);
    context.console.note(summary);
    return;
  }
  if (!context.shared.dry_run) {
    context.console.show(live::write_crl_file(path, bytes));
    if (sys::is_file(path)) live::write_files_for_each_ca(path, as_der ? crypto::Crls() : crl.crls);
    live::remember_crl_file(checkout::find_ledger(context.deployment.ledger).value_or(""), path);
  }
  if (context.wrote(path)) context.console.say(fmt::format("Wrote {}: {}", path, summary));
}

void note_issuers_left_out(const ledger::Inventory& inventory, const crypto::Crls& crls,
                           Console& console) {
  for (const auto& use : gateway::issuers_in(inventory)) {
    const auto is_its = [&](const crypto::Crl& crl) {
      return gateway::is_same_issuer(gateway::issuer_of(crl), use.issuer);
    };
    if (!use.revoked.empty() && std::ranges::none_of(crls, is_its))
      console.note(fmt::format("left out {} of the CA {}, which needs a CRL of its own",
                               counted(use.revoked.size(), "revoked certificate"),
                               use.issuer.name));
  }
}

Status run_crl(const CrlRequest& request, Context& context) {
  auto& deployment = context.deployment;
  refuse_idle_emit_options(request.emit, context);
  context.no_effect("on crl, which delivers nothing", deployment.crl.variable,
                    deployment.crl.servers);
  auto [output, directory, checked, days, emit, password_file] = request;
  if (!output && !directory && !checked) {
    output = deployment.crl.file;
  } else {
    context.no_effect("with -o, --dir or --check", deployment.crl.file);
  }
  if (!output)
    context.no_effect("without -o", deployment.crl.key_files, request.days, context.shared.format);
  if (checked || output == "-")
    context.no_effect("when no file is written", context.shared.dry_run);
  if ((output ? 1 : 0) + (directory ? 1 : 0) + (checked ? 1 : 0) != 1) {
    throw bad_input("crl takes one of -o FILE, --dir DIR and --check FILE",
                    "see `certledger crl --help`");
  }
  if (days == 0)
    throw bad_input("--days 0 would make a CRL that has expired already", "give 1 or more");
  if (days) deployment.crl.days = days;

  auto& console = context.console;
  context.inputs.password_file = password_file;
  auto options = deployment.crl;
  if (!output) options.key_files.clear();
  live::CaKeys keys(options, {});
  if (output &&
      (keys.certificates().empty() || (options.key_files.empty() && options.set_key_files.empty() &&
                                       !options.key_command && !options.ca_directory)))
    throw bad_input("a CRL is signed by its CA",
                    "give --ca CERT and --ca-key KEY; --dir DIR needs neither");
  if (!checked) context.no_effect("without --check", deployment.offline);
  if (auto failed = checked ? context.site(Access::read).ledger.fetch() : Findings();
      !failed.empty())
    throw Error(Status::cannot_check, std::move(failed));
  const deploy::ListSource source(deployment,
                                  context.open_options(checked ? Access::read : Access::write),
                                  emit, context.inputs);
  const auto& inventory = source.inventory();
  console.show(source.warnings);
  if (checked) {
    console.say(*checked +
                " is current: " + tell_crl(deploy::check_crl(inventory, keys, *checked), console));
    if (keys.certificates().empty() && !sys::is_directory(*checked))
      console.note("the CRL's signature was not checked; give the CA with --ca");
  } else if (directory) {
    const auto size = tell_crl(
        deploy::write_serials(inventory, keys, *directory, context.shared.dry_run), console);
    if (context.wrote(*directory)) console.say("Wrote " + directory->string() + ": " + size);
  } else if (output) {
    const auto made = deploy::make_crl(inventory, keys, *output);
    deliver_crl(made, *output, context);
    note_issuers_left_out(inventory, made.crls, console);
  }
  source.require_no_doubts();
  return Status::fine;
}

}  // namespace

Command crl_command() {
  const auto request = std::make_shared<CrlRequest>();
  return {
      .name = "crl",
      .summary = "Write the revocations as an X.509 CRL",
      .description =
          "It signs one CA's CRL by hand. With the setting crl or crl-variable, and for AWS Client "
          "VPN, `certledger apply` does that for you. An expired CRL locks everyone out of OpenVPN "
          "and AWS, so run --check regularly.",
      .options =
          joined({value("--output", "FILE", "Where to write the CRL; - is standard output",
                        request->output)
                      .with_letter("-o"),
                  number("--days", "N",
                         "Days until the CRL expires (its nextUpdate); by default 180, or as long "
                         "as the one that it replaces",
                         request->days, 36500)
                      .with_setting(Setting::crl_days),
                  value("--dir", "DIR",
                        "Write OpenVPN's directory form, which needs no key and never expires",
                        request->directory),
                  value("--check", "FILE", "Fail if this CRL or directory is stale or has expired",
                        request->checked)},
                 emit_options(request->emit, request->password_file)),
      .groups = {Group::crl, Group::certificates, Group::remote},
      .also = {.dry_run = true},
      .formats = {"pem", "der"},
      .examples = {"certledger crl --ca ca.pem --ca-key ca.key -o crl.pem",
                   "certledger crl --check crl.pem", "certledger crl --dir /etc/openvpn/revoked"},
      .run = running(run_crl, request)};
}

}  // namespace certledger::cli
