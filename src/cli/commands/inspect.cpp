#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "access/audit.hpp"
#include "cli/command.hpp"

namespace certledger::cli {
namespace {

using checkout::Source;

struct InspectRequest {
  Strings files;
  bool same = false;
  std::optional<std::string> password_file;
};

// Inspecting needs no ledger, so one that cannot be trusted only goes unused.
std::optional<ledger::Inventory> trusted_inventory(Context& context) {
  if (!checkout::find_ledger(context.deployment.ledger)) return std::nullopt;
  try {
    return context.open(Access::read).inventory();
  } catch (const Error& error) {
    if (context.deployment.ledger.path && error.status() == Status::bad_input) throw;
    context.console.show(
        {warning("no-status", fmt::format("no status is shown, because {}", error.what()),
                 error.findings().front().hint)});
    return std::nullopt;
  }
}

class Description {
 public:
  Description(const Source& source, const char* kind, const crypto::Document& document) {
    put("file", source.name);
    put("kind", kind);
    put("subject", document.subject);
  }

  void put(const std::string& key, const std::string& value) {
    json.set_unless_empty(key, value);
    if (!value.empty()) rows.push_back({replace_all(key, "_", " "), value});
  }

  Json json = Json::object();
  std::vector<Strings> rows;
};

Description describe(const Source& source, const crypto::Certificate& certificate,
                     const std::optional<ledger::Inventory>& inventory) {
  Description out(source, "certificate", certificate);
  out.put("issuer", certificate.issuer);
  out.put("serial", certificate.serial);
  out.put("not_before", certificate.not_before.text());
  out.put("not_after", certificate.not_after.text());
  out.put("thumbprint", certificate.thumbprint.hex());
  out.put("sha256", certificate.sha256);
  out.put("spki", certificate.spki);
  out.json.set("ca", certificate.is_ca);
  if (certificate.is_ca) out.rows.push_back({"ca", "yes"});
  if (inventory) {
    const auto* record = inventory->find(certificate.thumbprint);
    out.put("status",
            std::string(record != nullptr ? name_of(access::status_of(*record)) : "unrecorded"));
    if (record != nullptr) out.put("name", record->name);
  }
  return out;
}

Description describe(const Source& source, const crypto::Request& request,
                     const std::optional<ledger::Inventory>& inventory) {
  Description out(source, "request", request);
  out.put("sha256", request.sha256);
  out.put("spki", request.spki);
  if (!inventory) return out;
  auto holders = Json::array();
  for (const auto* record : inventory->by_name()) {
    if (record->cert.spki != request.spki) continue;
    out.rows.push_back(
        {"key is in", fmt::format("{} ({}), {}", record->name, record->thumbprint.hex(),
                                  name_of(access::status_of(*record)))});
    holders.push(std::move(Json::object()
                               .set("name", record->name)
                               .set("thumbprint", record->thumbprint.hex())
                               .set("status", name_of(access::status_of(*record)))));
  }
  out.json.set("certificates", std::move(holders));
  return out;
}

// A certificate is the same with or without its chain.
std::set<std::string> identities(const std::vector<Source>& sources) {
  std::set<std::string> own;
  std::set<std::string> authorities;
  for (const auto& source : sources) {
    for (const auto& certificate : source.material.certificates)
      (certificate.is_ca ? authorities : own).insert(certificate.sha256);
    for (const auto& request : source.material.requests) own.insert(request.sha256);
  }
  return own.empty() ? authorities : own;
}

Status compare(const Strings& paths, Context& context) {
  if (paths.size() != 2)
    throw bad_input("--same compares two files",
                    "for example: certledger inspect --same a.pem b.cer");
  const auto first = identities(context.inputs.read_sources({paths[0]}));
  const bool same = first == identities(context.inputs.read_sources({paths[1]}));
  context.console.say(
      fmt::format("{} and {} {}", paths[0], paths[1], same ? "are the same" : "differ"));
  if (context.wants_json()) context.console.data(Json::object().set("same", same).text());
  return same ? Status::fine : Status::check_failed;
}

Status run_inspect(const InspectRequest& command, Context& context) {
  if (command.same) context.no_ledger_is_read("with --same");
  if (context.shared.format == "pem") context.no_ledger_is_read("with --format pem");
  context.inputs.password_file = command.password_file;
  if (command.same) return compare(command.files, context);
  const auto sources = context.inputs.read_sources(command.files);
  const bool as_pem = context.shared.format == "pem";
  const auto inventory = as_pem ? std::nullopt : trusted_inventory(context);
  auto all = Json::array();
  bool first = true;
  const auto show = [&](const Source& source, const auto& document) {
    if (as_pem) {
      context.console.data(document.pem());
      return;
    }
    auto description = describe(source, document, inventory);
    all.push(std::move(description.json));
    if (context.wants_json()) return;
    if (!std::exchange(first, false)) context.console.say("");
    context.console.table(description.rows);
  };
  for (const auto& source : sources) {
    for (const auto& certificate : source.material.certificates) show(source, certificate);
    for (const auto& request : source.material.requests) show(source, request);
  }
  if (context.wants_json()) context.console.data(all.text());
  return Status::fine;
}

}  // namespace

Command inspect_command() {
  const auto request = std::make_shared<InspectRequest>();
  return {
      .name = "inspect",
      .summary = "Show the certificates and requests in files",
      .description =
          "It needs no ledger; where there is one, it shows each certificate's status. "
          "--format pem prints the canonical form, without any private key.",
      .operands = {"FILE...", 1, any_number, &request->files, Completion::file},
      .options =
          {flag("--same",
                "Exit with 0 if the two files hold the same certificate or request, and 1 if not",
                request->same),
           password_option(request->password_file)},
      .formats = {"text", "json", "pem"},
      .examples = {"certledger inspect alice.pfx", "certledger inspect --same old.csr new.csr"},
      .run = running(run_inspect, request)};
}

}  // namespace certledger::cli
