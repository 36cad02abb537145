#include "edit/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "access/leavers.hpp"
#include "base/limits.hpp"
#include "base/unicode.hpp"
#include "checkout/locate.hpp"
#include "edit/import_rules.hpp"
#include "gateway/serials.hpp"
#include "importers/ca_index.hpp"
#include "importers/records.hpp"
#include "system/paths.hpp"

namespace certledger::edit {
namespace {

using importers::Row;
using importers::Rows;

// A pruned certificate comes in as revoked: this ledger's admin has not said that it may go.
importers::Records records_of_ledger(checkout::Prompter& prompter,
                                     const ledger::Document& document) {
  ledger::Signatures signatures;
  auto verification = ledger::verify(document, signatures, prompter.progress());
  if (has_errors(verification.findings)) {
    for (auto& finding : verification.findings)
      finding.hint =
          "only a ledger that verifies is imported; --rev REV takes it from an earlier commit";
    throw Error(Status::check_failed, verification.findings);
  }
  importers::Records records{.kind = "a ledger"};
  const auto inventory = ledger::take_inventory(verification.judgement.valid, Time{});
  std::set<Thumbprint> all;
  for (const auto& [thumbprint, record] : inventory.records) all.insert(thumbprint);
  const access::Leavers leavers(inventory, all, {});
  for (const auto* record : inventory.by_name()) {
    Row row{{record->name, record->thumbprint, record->expires, record->external, record->cert,
             record->runs_out && record->is_active()}};
    // What the other ledger does not rely on must not become the word of whoever imports it.
    if (!record->expiry.vouched) row.addition.expires.reset();
    if (record->expiry.typed) row.addition.cert.sha256.clear();
    row.addition.cert.issuer = record->issuer.name;
    row.addition.cert.aki = record->issuer.key_id;
    // Whom that ledger let in again is not asked about a second time.
    row.addition.barred_by = record->barred_by;
    row.addition.readmitted =
        !record->barred_by && record->is_active() && leavers.bar_to(record->name, record->cert);
    for (const auto& entry : record->adds) {
      auto& after = row.addition.issued_after;
      after = std::max(after, entry->as<ledger::Add>()->issued_after);
      const auto& from = entry->as<ledger::Add>()->cert.from;
      if (from.serial > row.addition.cert.from.serial) row.addition.cert.from = from;
    }
    if (const auto& why = record->revocation) {
      std::optional<Time> until;
      for (const auto& entry : record->revokes)
        until = std::max(until, entry->as<ledger::Revoke>()->issued_until);
      row.revocation = {why->reason, why->note, record->revoked_at, until};
    }
    records.rows.push_back(std::move(row));
  }
  for (const auto& [what, bare] : inventory.revoked_serials) records.serials.push_back(bare);
  return records;
}

// Where easy-rsa moves a certificate that it revokes, and where people put them by hand.
bool is_filed_as_revoked(const checkout::Source& source) {
  const auto folder = sys::absolute_path(source.name).lexically_normal().parent_path();
  if (folder.filename() == "certs_by_serial") return folder.parent_path().filename() == "revoked";
  return source.in_directory && folder.filename() == "revoked";
}

Row external_row(const crypto::Certificate& certificate) {
  Row row{ledger::addition_of(certificate, access::default_name(certificate)), {}, certificate};
  row.addition.external = true;
  return row;
}

void append_rows(Rows& rows, Rows more) { std::ranges::move(more, std::back_inserter(rows)); }

class Importer {
 public:
  Importer(const ImportRequest& request, checkout::InputReader& inputs)
      : request_(request), inputs_(inputs) {}

  void read(const std::string& path) {
    if (const auto& revision = request_.revision) {
      read_committed_ledger(path, *revision);
    } else if (sys::is_directory(path)) {
      read_directory(path);
    } else {
      read_bytes(sys::input_name(path), sys::read_input(path, limits::terraform_bytes));
    }
  }

  OlderRecords finish() && {
    access::Certificates all;
    for (const auto& source : sources_)
      all.insert(all.end(), source.material.certificates.begin(),
                 source.material.certificates.end());
    std::ranges::copy_if(all, std::back_inserter(authorities_), &crypto::Certificate::can_sign);
    for (const auto& crl : records_.crls) require_signature(crl.source, crl.value);
    for (const auto& index : indexes_) {
      take(index.source, reading(index.source, [&] {
             return importers::read_ca_index(index.value, all, only_authority());
           }));
    }
    const bool only_authorities = std::ranges::all_of(all, &crypto::Certificate::can_sign);
    if (!sources_.empty() && (!only_authorities || (indexes_.empty() && records_.crls.empty())))
      take_certificates();
    return std::move(records_);
  }

 private:
  void require_signature(const std::string& source, const crypto::Crl& crl) const {
    bool at_hand = false;
    for (const auto& ca : authorities_) {
      if (!gateway::is_same_issuer(gateway::identity_of(ca), gateway::issuer_of(crl))) continue;
      if (crypto::is_signed_by(crl, ca)) return;
      at_hand = true;
    }
    if (!at_hand) return;
    throw bad_input(fmt::format("{} names the CA {}, which did not sign it", source, crl.issuer),
                    "get the CRL from the CA again, or move it away");
  }

  [[nodiscard]] ledger::Issuer only_authority() const {
    std::set<std::pair<std::string, std::string>> all;
    for (const auto& ca : authorities_) all.emplace(ca.subject, ca.subject_key_id);
    if (all.empty()) {
      for (const auto& crl : records_.crls)
        all.emplace(crl.value.issuer, crl.value.authority_key_id);
    }
    return all.size() == 1 ? ledger::Issuer{all.begin()->first, all.begin()->second}
                           : ledger::Issuer();
  }

  void take(const std::string& name, importers::Records records) {
    std::erase_if(records.rows, [&](const Row& row) {
      const bool skip = row.certificate && row.certificate->can_sign && !row.revocation;
      if (skip)
        inputs_.notes.push_back("skipped the CA certificate " + row.certificate->subject +
                                ", which is not revoked");
      return skip;
    });
    const auto revoked = static_cast<std::size_t>(std::ranges::count_if(
        records.rows, [](const Row& row) { return row.revocation.has_value(); }));
    auto& joined = records_.joined;
    joined.readings.push_back({name, records.kind, records.rows.size() - revoked,
                               revoked + records.serials.size(), records.columns});
    std::ranges::move(records.serials, std::back_inserter(records_.serials));
    joined.heeded_revoked = joined.heeded_revoked || records.heeds_revoked;
    append_rows(joined.rows, std::move(records.rows));
    for (const auto& remark : records.remarks)
      inputs_.notes.push_back(fmt::format("{}: {}", name, remark));
    if (!records.passed_over.empty())
      records_.passed_over.push_back({name, std::move(records.passed_over)});
  }

  // A certificate beside the index that it does not list was issued all the same.
  void take_certificates() {
    std::set<Thumbprint> listed;
    for (const auto& row : records_.joined.rows) {
      if (row.certificate && (row.revocation || !indexes_.empty()))
        listed.insert(row.addition.sha1);
    }
    std::set<Thumbprint> filed;
    for (const auto& source : sources_) {
      if (!is_filed_as_revoked(source)) continue;
      for (const auto& certificate : source.material.certificates)
        filed.insert(certificate.thumbprint);
    }
    importers::Records records{.kind = "certificates", .heeds_revoked = indexes_.empty()};
    for (const auto& certificate : inputs_.client_certificates(sources_)) {
      if (filed.contains(certificate.thumbprint)) {
        records_.filed_as_revoked.emplace_back(external_row(certificate)).revocation.emplace();
      } else if (!listed.contains(certificate.thumbprint)) {
        records.rows.push_back(external_row(certificate));
        if (request_.list.all_revoked && records.heeds_revoked)
          records.rows.back().revocation.emplace();
      }
    }
    if (!records.rows.empty())
      take(sources_.size() == 1 ? sources_.front().name : counted(sources_.size(), "file"),
           std::move(records));
  }

  void read_committed_ledger(const std::string& path, const std::string& revision) {
    const auto file = sys::real_path(path);
    const auto repository = checkout::require_repository(file.parent_path());
    const auto blob = history::blob_at(repository, repository.resolve(revision).commit,
                                       checkout::path_in(repository, file));
    if (blob.is_zero())
      throw bad_input(fmt::format("{} has no file at {}", revision, path),
                      "give the ledger's path as it was in that commit");
    const auto document = history::Archive(repository, false, {}).document(blob);
    const auto name = path + " at " + revision;
    take(name, reading(name, [&] { return records_of_ledger(inputs_.prompter, document); }));
  }

  // Only where the CAs keep certificates: easy-rsa's own files have PEM in their examples.
  void read_directory(const Path& path) {
    const auto root = sys::exists(path / "pki/index.txt") ? path / "pki" : path;
    const auto index = root / "index.txt";
    if (sys::exists(index)) {
      read_index(index, decode_text(sys::read_file(index, limits::input_bytes)));
    } else {
      std::ranges::move(inputs_.read_sources({path}), std::back_inserter(sources_));
      for (const auto& file : sys::files_under(path)) read_if_crl(file);
    }
  }

  void read_index(const std::string& name, std::string text) {
    indexes_.push_back({name, std::move(text)});
    const auto root = Path(name).has_parent_path() ? Path(name).parent_path() : ".";
    const auto* revoked =
        sys::is_directory(root / "revoked/certs_by_serial") ? "revoked/certs_by_serial" : "revoked";
    for (const char* place : {"issued", "certs_by_serial", revoked, "renewed/certs_by_serial",
                              "renewed/issued", "expired", "newcerts", "certs"}) {
      const auto directory = root / place;
      if (!sys::is_directory(directory) || sys::files_under(directory).empty()) continue;
      std::ranges::move(inputs_.read_sources({directory}), std::back_inserter(sources_));
    }
    for (const char* file : {"ca.crt", "cacert.pem", "ca.pem"}) {
      if (!sys::is_file(root / file)) continue;
      const auto bytes = sys::read_file(root / file, limits::input_bytes);
      const auto material = reading(root / file, [&] { return crypto::read_material(bytes); });
      std::ranges::copy_if(material.certificates, std::back_inserter(authorities_),
                           &crypto::Certificate::can_sign);
    }
    for (const auto& directory : {root, root / "crl"}) {
      if (!sys::is_directory(directory)) continue;
      for (const auto& file : sys::list_directory(directory))
        read_if_crl((directory / file).lexically_normal());
    }
  }

  void read_if_crl(const Path& file) {
    if (!contains(lower(file.filename().string()), "crl") || !sys::is_file(file)) return;
    if (take_crls(file, sys::read_file(file, limits::input_bytes)) || file.filename() != "crl.pem")
      return;
    throw bad_input(file.string() + " holds no CRL that can be read",
                    "make it again, as with `easyrsa gen-crl`, or move it away");
  }

  bool take_crls(const std::string& name, std::string_view bytes) {
    auto crls = reading(name, [&] { return importers::crls_in(bytes); });
    for (auto& crl : crls) records_.crls.push_back({name, std::move(crl)});
    return !crls.empty();
  }

  void read_certificates(const std::string& name, std::string_view bytes) {
    if (take_crls(name, bytes) && !contains(bytes, "CERTIFICATE-----")) return;
    if (importers::is_aws_export(bytes)) {
      inputs_.notes.push_back(name + ": the endpoint has no CRL");
      return;
    }
    if (!request_.list.all_revoked) reading(name, [&] { importers::require_no_status(bytes); });
    sources_.push_back(inputs_.read_source(name, bytes));
  }

  void read_bytes(const std::string& name, std::string bytes) {
    bytes = reading(name, [&] { return importers::unwrapped(std::move(bytes)); });
    if (trim(bytes).empty())
      throw bad_input(name + " is empty", "check the step that should have written it");
    const auto format = importers::format_of(bytes, request_.list.columns);
    if (format == importers::Format::ca_index) {
      read_index(name, std::move(bytes));
    } else if (format == importers::Format::certificates) {
      read_certificates(name, bytes);
    } else {
      take(name, reading(name, [&] {
             if (format != importers::Format::ledger)
               return importers::read_records(std::move(bytes), format, request_.list);
             return records_of_ledger(inputs_.prompter, ledger::read_document(std::move(bytes)));
           }));
    }
  }

  const ImportRequest& request_;
  checkout::InputReader& inputs_;
  OlderRecords records_;
  std::vector<checkout::Source> sources_;
  access::Certificates authorities_;
  std::vector<OlderRecords::From<std::string>> indexes_;
};

}  // namespace

OlderRecords read_records(const ImportRequest& request, checkout::InputReader& inputs) {
  Importer importer(request, inputs);
  for (const auto& path : request.files) importer.read(path);
  return std::move(importer).finish();
}

Import join_records(OlderRecords records, const ledger::Inventory& inventory) {
  auto joined = std::move(records.joined);
  join_twins(joined.rows, inventory);
  auto& filed = records.filed_as_revoked;
  if (!filed.empty())
    joined.readings.push_back({"the folder revoked/", "certificates", 0, filed.size()});
  // A CRL can date them, once they are among the rows.
  for (auto row : filed) {
    row.revocation.reset();
    joined.rows.push_back(std::move(row));
  }
  auto& serials = records.serials;
  for (const auto& [source, crl] : records.crls) {
    joined.readings.push_back({source, "a CRL of " + crl.issuer, 0, crl.entries.size()});
    std::ranges::move(serials_of(crl), std::back_inserter(serials));
  }
  // A certificate may turn up after its serial was revoked.
  for (const auto& row : joined.rows) {
    if (const auto* bare = gateway::find_bare_serial(inventory, row.addition.cert))
      serials.push_back(*bare);
  }
  auto match = match_serials(inventory, joined.rows, serials);
  append_rows(joined.rows, std::move(match.revocations));
  append_rows(joined.rows, std::move(filed));
  joined.serials = new_serials(std::move(match.unmatched), inventory);
  for (const auto& [source, certificates] : records.passed_over) {
    const auto lacking = unrecorded(inventory, joined.rows, certificates);
    if (lacking.empty()) continue;
    joined.warnings.push_back(
        warning("passed-over",
                fmt::format("{} also holds {} that the ledger lacks; those were passed over, since "
                            "`import` takes only the gateway's list from Terraform",
                            source, counted(lacking.size(), "client certificate")),
                "run `certledger adopt` with the older states' files: it records today's users, "
                "and revokes those who have left",
                abridged(lacking, 50)));
  }
  return joined;
}

void leave_out_serials(Import& joined) {
  Strings lines;
  for (const auto& bare : std::exchange(joined.serials, {})) {
    lines.push_back(fmt::format("serial {} of {}, revoked on {}", bare.serial, bare.issuer,
                                bare.since.value_or(Time{}).date()));
  }
  if (lines.empty()) return;
  auto finding = warning(
      "unmatched-serial",
      fmt::format("the records revoke {} for which no certificate is known, and a gateway still "
                  "accepts those",
                  counted(lines.size(), "serial")),
      "import them again, together with those certificates' files. For a CRL the serial is "
      "enough, and an import without --skip-serials records it",
      abridged(lines, 300));
  if (joined.rows.empty()) throw bad_input(finding.message, finding.hint, finding.details);
  joined.warnings.push_back(std::move(finding));
}

}  // namespace certledger::edit
