#include <fmt/format.h>

#include "checkout/authorities.hpp"
#include "cli/command.hpp"
#include "cli/emit_options.hpp"
#include "deploy/crl.hpp"
#include "live/crl_store.hpp"

namespace certledger::cli {
namespace {

struct CrlRequest {
  std::optional<std::string> ca;
  std::optional<std::string> ca_key;
  std::optional<std::string> output;
  std::optional<Path> directory;
  std::optional<std::string> checked;
  std::size_t days = deploy::NewCrl().days;
  deploy::EmitOptions emit;
  std::optional<std::string> password_file;
};

// Shows what came along, and returns the count in words.
std::string tell_crl(const deploy::CrlResult& result, Console& console) {
  if (result.of_other_issuers > 0) {
    console.note(fmt::format("left out {} of other CAs than {}",
                             counted(result.of_other_issuers, "revoked certificate"),
                             result.issuer));
  }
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
  if (!context.shared.dry_run) context.console.show(live::write_crl_file(path, bytes));
  if (context.wrote(path)) context.console.say(fmt::format("Wrote {}: {}", path, summary));
}

Status run_crl(const CrlRequest& request, Context& context) {
  warn_of_emit_options(request.emit, context);
  if (!request.output)
    context.no_effect("without -o", request.ca_key, request.days, context.shared.format);
  if (request.checked || request.output == "-")
    context.no_effect("when no file is written", context.shared.dry_run);
  const auto& [ca_file, key, output, directory, checked, days, emit, password_file] = request;
  if ((output ? 1 : 0) + (directory ? 1 : 0) + (checked ? 1 : 0) != 1) {
    throw bad_input("crl takes one of -o FILE, --dir DIR and --check FILE",
                    "see `certledger crl --help`");
  }
  auto& console = context.console;
  auto& inputs = context.inputs;
  inputs.password_file = password_file;
  const auto ca =
      ca_file ? deploy::Authority(checkout::read_authority(inputs, *ca_file)) : std::nullopt;
  if (output && (!ca || !key))
    throw bad_input("a CRL is signed by its CA",
                    "give --ca CERT and --ca-key KEY; --dir DIR needs neither");
  const deploy::ListSource source(context.open_options(checked ? Access::read : Access::write),
                                  emit, inputs);
  console.show(source.warnings);
  if (checked) {
    console.say(*checked +
                " is current: " + tell_crl(deploy::check_crl(source, ca, *checked), console));
  } else if (directory) {
    const auto size =
        tell_crl(deploy::write_serials(source, ca, *directory, context.shared.dry_run), console);
    if (context.wrote(*directory)) console.say("Wrote " + directory->string() + ": " + size);
  } else if (output && ca && key) {
    deliver_crl(deploy::make_crl(source, *ca, {*key, *output, days}, inputs), *output, context);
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
      .options = joined(
          {value("--ca", "FILE", "The CA's certificate", request->ca),
           value("--ca-key", "FILE", "The CA's private key", request->ca_key),
           value("--output", "FILE", "Where to write the CRL; - is standard output",
                 request->output)
               .with_letter("-o"),
           number("--days", "N", "Days until the CRL expires (its nextUpdate); by default 180",
                  request->days, 36500),
           value("--dir", "DIR",
                 "Write OpenVPN's directory form, which needs no key and never expires",
                 request->directory),
           value("--check", "FILE", "Fail if this CRL or directory is stale or has expired",
                 request->checked)},
          emit_options(request->emit, request->password_file)),
      .also = {.dry_run = true},
      .formats = {"pem", "der"},
      .examples = {"certledger crl --ca ca.pem --ca-key ca.key -o crl.pem",
                   "certledger crl --check crl.pem", "certledger crl --dir /etc/openvpn/revoked"},
      .run = running(run_crl, request)};
}

}  // namespace certledger::cli
