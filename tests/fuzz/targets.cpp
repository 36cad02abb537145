#include "targets.hpp"

#include <algorithm>
#include <stdexcept>

#include "access/gate.hpp"
#include "base/unicode.hpp"
#include "crypto/digest.hpp"
#include "crypto/reader.hpp"
#include "crypto/sshsig.hpp"
#include "editors.hpp"
#include "importers/ca_index.hpp"
#include "importers/csv.hpp"
#include "importers/gateways.hpp"
#include "importers/records.hpp"
#include "ledger/rebuild.hpp"
#include "ledger/schema.hpp"
#include "ledger/verification.hpp"

namespace certledger::fuzz {
namespace {

void hold(bool property, const char* name) {
  if (!property) throw std::logic_error(name);
}

bool ledger_text(std::string_view input) {
  const auto document = ledger::read_document(std::string(input));
  for (const auto& entry : document.entries) {
    const auto again = ledger::read_document(ledger::entry_text(entry->payload, "x"));
    hold(again.entries.size() == 1 && again.entries.front()->id == entry->id,
         "the canonical form reads back");
  }
  const auto whole = ledger::parse_toml(input);
  if (whole.problems.empty() && document.problems.empty()) {
    hold(whole.entries.size() == document.entries.size(),
         "reading by passages agrees with reading whole");
  }
  ledger::Signatures signatures;
  const auto verification = ledger::verify(document, signatures);
  const auto& valid = verification.judgement.valid;
  const auto rebuilt = ledger::read_document(ledger::rebuild(document, valid).text);
  hold(rebuilt.problems.empty() && rebuilt.entries.size() == valid.size(),
       "a rebuilt file holds what was wanted");
  return verification.findings.empty();
}

// The input is a signature's bytes, checked as if by the key inside it.
bool signature(std::string_view input) {
  std::string fingerprint;
  try {
    Cursor in(input);
    in.bytes(10);
    const auto key = crypto::SshKey::from_blob(in.string());
    if (!key) return false;
    hold(crypto::SshKey::from_line(key->line()).has_value(), "a key's line reads back");
    fingerprint = key->fingerprint();
  } catch (const Truncated&) {
    fingerprint = "none";
  }
  const auto good_for = [&](std::string_view payload) {
    return crypto::check_signature(to_base64(input), payload, fingerprint) ==
           crypto::SignatureCheck::good;
  };
  const bool good = good_for("payload\n");
  hold(!good || !good_for("another\n"), "a signature is good for one payload");
  return good;
}

bool certificates(std::string_view input) {
  const auto material = crypto::read_material(input);
  for (const auto& certificate : material.certificates) {
    const auto again = crypto::read_material(certificate.pem());
    hold(again.certificates.size() == 1 &&
             again.certificates.front().thumbprint == certificate.thumbprint,
         "the canonical PEM reads back");
    hold(is_plain_text(certificate.subject + certificate.issuer + certificate.common_name),
         "names are plain text");
  }
  return !material.empty();
}

bool terraform_json(std::string_view input) {
  if (!contains(input, "version"))
    return !importers::revocations_in(importers::read_gateways(std::string(input)), true).empty();
  const auto snapshot = terraform::read_snapshot(std::string(input), {});
  const bool passes = !has_errors(access::check_plan({snapshot, nullptr, {}}).all_findings());
  for (const auto& [address, gateway] : snapshot.gateways) {
    const auto listed = [](const auto& side) {
      return side ? side->refusals({}) : gateway::Refusals();
    };
    const auto after = listed(gateway.after);
    const bool kept = std::ranges::all_of(
        listed(gateway.before), [&](const auto& each) { return after.contains(each.first); });
    const bool counts_all =
        gateway.after && gateway.after->takes_certificates() && !gateway.after->roots_known;
    hold(kept || !passes || !counts_all, "no plan passes that shortens a list which may matter");
  }
  return true;
}

bool records(std::string_view input) {
  const auto format = importers::format_of(input, {});
  if (format == importers::Format::certificates) {
    importers::require_no_status(input);
    return !importers::crls_in(input).empty();
  }
  if (format == importers::Format::ledger || format == importers::Format::ca_index) return false;
  const auto found = importers::read_records(std::string(input), format, {});
  for (const auto& row : found.rows) {
    hold(!row.addition.name.empty() && is_plain_text(row.addition.name), "a name fits the ledger");
    hold(!row.revocation || is_plain_text(row.revocation->note), "a note fits the ledger");
  }
  return !found.rows.empty();
}

bool csv(std::string_view input) {
  if (importers::is_ca_index(input))
    return !importers::read_ca_index(input, {}, {"CN=ca", ""}).rows.empty();
  for (const auto& row : importers::read_csv(input, ',')) {
    const auto again = importers::read_csv(importers::csv_line(row.cells), ',');
    hold(again.size() == 1 && again.front().cells.size() == row.cells.size(),
         "a written row reads back");
  }
  return records(input);
}

}  // namespace

bool run(std::string_view target, std::string_view input) {
  try {
    if (target == "ledger") return ledger_text(input);
    if (target == "sshsig") return signature(input);
    if (target == "certificate") return certificates(input);
    if (target == "terraform") return terraform_json(input);
    if (target == "csv") return csv(input);
    if (target == "records") return records(input);
    if (target == "hcl") return hcl_reader(input);
    if (target == "hcl-editor") return hcl_editor(input);
    if (target == "settings-editor") return settings_editor(input);
  } catch (const Error& error) {
    hold(error.status() == Status::bad_input && !error.findings().front().hint.empty(),
         "a refusal blames the input, and has a hint");
    return false;
  }
  throw std::logic_error("there is no such target");
}

}  // namespace certledger::fuzz
