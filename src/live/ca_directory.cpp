#include "live/ca_directory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/limits.hpp"
#include "base/unicode.hpp"
#include "gateway/serials.hpp"
#include "importers/ca_index.hpp"

namespace certledger::live {
namespace {

constexpr int most_index_writes = 3;
constexpr std::string_view file_mark = "file ./";

// Prints each file's name, and its certificates. A key in the same file stays where it is.
constexpr std::string_view certificates_script = R"sh(
cd "$1" || exit 77
for folder in . issued certs_by_serial revoked revoked/certs_by_serial renewed/certs_by_serial \
  renewed/issued expired newcerts certs; do
  [ -d "$folder" ] || continue
  [ -r "$folder" ] && [ -x "$folder" ] || exit 77
  find "./$folder/" -maxdepth 1 ! -type d \( -name '*.crt' -o -name '*.pem' -o -name '*.cer' \) \
    -exec awk 'FNR == 1 { print "file " FILENAME }
      /^-----BEGIN CERTIFICATE-----/, /^-----END CERTIFICATE-----/' {} + || exit 77
done
)sh";

constexpr std::string_view file_away_script = R"sh(
set -e
cd "$1" || exit 77
[ -w . ] && [ -w issued ] || exit 77
umask 077
put() {
  [ -e "$1" ] && [ ! -e "revoked/$2/$3" ] || return 0
  mkdir -p "revoked/$2"
  mv "$1" "revoked/$2/$3"
}
put "private/$2.key" private_by_serial "$3.key"
put "private/$2.p12" private_by_serial "$3.p12"
put "reqs/$2.req" reqs_by_serial "$3.req"
put "issued/$2.crt" certs_by_serial "$3.crt"
)sh";

bool is_issued_by(const crypto::Certificate& certificate, const crypto::Certificate& ca) {
  return gateway::is_same_issuer({certificate.issuer, certificate.authority_key_id},
                                 gateway::identity_of(ca));
}

// The first in the usual files. In a chain, that is the lowest.
bool names_own_ca(const Path& file) {
  return std::ranges::count(words("ca.crt ca.pem cacert.pem certs/ca.cert.pem certs/cacert.pem "
                                  "certs/ca.crt certs/intermediate.cert.pem"),
                            file.string()) != 0;
}

struct UsableIndex {
  std::string text;
  Strings unknown;  // Valid rows whose certificate is neither here nor in the ledger.
};

// People delete a certificate's file and leave its row, and that must not hold up every command.
UsableIndex usable_rows(std::string_view index, const std::set<std::string>& at_hand,
                        const gateway::RevokedSerials& known, Time now) {
  UsableIndex usable;
  while (!index.empty()) {
    const auto line = take_line(index);
    const auto fields = split(trim(line), '\t');
    if (fields.size() != 6 || fields[0] == "R" || !fields[2].empty() || !is_hex(fields[3]) ||
        at_hand.contains(crypto::serial_key(fields[3]))) {
      usable.text += line;
      continue;
    }
    usable.text += '\n';
    const auto serial = crypto::decimal_from_hex(std::string(fields[3]));
    if (!known.active.contains(serial) && !known.entries.contains(serial) &&
        crypto::parse_asn1_time(fields[1]).value_or(now) >= now)
      usable.unknown.push_back(fmt::format("{} (serial {})", fields[5], fields[3]));
  }
  return usable;
}

// What a server's revoked certificate leaves on the CRL is only its serial.
void leave_out_servers(importers::Records& records) {
  std::erase_if(records.rows, [&](const importers::Row& row) {
    const auto& certificate = row.certificate;
    if (!certificate || (certificate->allows_client_authentication && !certificate->can_sign))
      return false;
    if (const auto& why = row.revocation) {
      records.serials.push_back({row.addition.name, certificate->issuer,
                                 certificate->authority_key_id, certificate->serial, why->reason,
                                 why->since, certificate->not_after});
    }
    return true;
  });
}

}  // namespace

bool is_ca_directory(const Path& path) {
  const auto root = sys::is_file(path / "pki/index.txt") ? path / "pki" : path;
  return sys::is_file(root / "index.txt") &&
         (sys::exists(root / "serial") || sys::exists(root / "index.txt.attr"));
}

CaDirectory::Contents CaDirectory::read_index() {
  const auto given = where_.is_remote() ? where_.path : sys::absolute_path(where_.path);
  for (const auto& root : {given, given / "pki"}) {
    if (auto index = host_.read(root / "index.txt", limits::input_bytes))
      return {root, std::move(*index)};
  }
  throw Error(Status::cannot_check,
              {failure("ca-directory-missing",
                       name() + " has no index.txt, so what its CA issued or revoked is not seen",
                       "bring the CA's directory here, or name its place with --ca-directory")});
}

void CaDirectory::read_certificates(Contents& found) {
  const auto output =
      host_.run("read the certificates in " + name(), certificates_script, {found.root.string()});
  std::map<Path, std::string> files;
  std::string* text = nullptr;
  for (std::string_view rest = output; !rest.empty();) {
    const auto line = take_line(rest);
    if (line.starts_with(file_mark)) {
      text = &files[Path(trim(line.substr(file_mark.size()))).lexically_normal()];
    } else if (text != nullptr) {
      *text += line;
    }
  }
  for (const auto& [file, pem] : files) {
    if (pem.empty()) continue;
    const auto& bytes = pem;
    auto material =
        reading(host_.shown(found.root / file), [&] { return crypto::read_material(bytes); });
    for (auto& certificate : material.certificates) {
      if (certificate.can_sign && names_own_ca(file)) found.authorities.push_back(certificate);
      found.certificates.emplace(file, std::move(certificate));
    }
  }
  if (!found.authorities.empty()) return;
  throw bad_input(name() + " has an index, but not its CA's certificate",
                  "put that there as ca.crt, in PEM");
}

void CaDirectory::read_crls(Contents& found) {
  for (const char* place :
       {"crl.pem", "crl/crl.pem", "crl/ca.crl.pem", "crl/intermediate.crl.pem"}) {
    const auto file = host_.read(found.root / place, limits::input_bytes);
    if (!file) continue;
    for (auto& crl :
         reading(host_.shown(found.root / place), [&] { return crypto::read_crls(file->bytes); })) {
      if (crypto::is_signed_by(crl, found.authorities.front()))
        found.crls.push_back(std::move(crl));
    }
  }
}

CaDirectory::Contents& CaDirectory::contents() {
  if (contents_) return *contents_;
  auto found = read_index();
  read_certificates(found);
  read_crls(found);
  return contents_.emplace(std::move(found));
}

const std::vector<crypto::Certificate>& CaDirectory::authorities() {
  return contents().authorities;
}

const crypto::Crls& CaDirectory::crls() { return contents().crls; }

std::optional<CaKeyFile> CaDirectory::key_file() {
  for (const auto place : words("private/ca.key ca.key private/cakey.pem private/ca.key.pem "
                                "private/intermediate.key.pem")) {
    const auto path = contents().root / place;
    if (auto file = host_.read(path, limits::key_bytes))
      return CaKeyFile{host_.shown(path), std::move(file->bytes)};
  }
  return std::nullopt;
}

edit::OlderRecords CaDirectory::records(const ledger::Inventory& inventory, Time now) {
  const auto& found = contents();
  const auto& ca = found.authorities.front();
  const auto issuer = gateway::identity_of(ca);
  std::vector<crypto::Certificate> all;
  std::set<std::string> serials;
  for (const auto& [file, certificate] : found.certificates) {
    all.push_back(certificate);
    serials.insert(crypto::serial_key(certificate.serial));
  }
  const auto index = usable_rows(decode_legacy_text(found.index.bytes), serials,
                                 gateway::revoked_serials(inventory, issuer), now);
  auto listed = reading(host_.shown(found.root / "index.txt"),
                        [&] { return importers::read_ca_index(index.text, all, issuer); });

  // A certificate that the index lacks was issued all the same.
  edit::OlderRecords records;
  std::set<Thumbprint> seen;
  for (const auto& row : listed.rows) seen.insert(row.addition.sha1);
  for (const auto& [file, certificate] : found.certificates) {
    if (!is_issued_by(certificate, ca) || certificate.can_sign ||
        !certificate.allows_client_authentication)
      continue;
    importers::Row row{
        ledger::addition_of(certificate, access::default_name(certificate)), {}, certificate};
    row.addition.external = true;
    if (*file.begin() == "revoked") {
      records.filed_as_revoked.emplace_back(std::move(row)).revocation.emplace();
    } else if (seen.insert(certificate.thumbprint).second) {
      listed.rows.push_back(std::move(row));
    }
  }
  leave_out_servers(listed);
  records.joined.rows = std::move(listed.rows);
  records.serials = std::move(listed.serials);
  for (const auto& crl : found.crls) records.crls.push_back({name(), crl});
  if (!index.unknown.empty()) {
    records.joined.warnings.push_back(warning(
        "certificate-missing",
        name() + " lacks the files of valid certificates, so they cannot be revoked by name",
        "put each back in issued/, or give it to `certledger add`", abridged(index.unknown)));
  }
  return records;
}

MarkedIndex CaDirectory::marked_index(const ledger::Inventory& inventory) {
  const auto wanted =
      gateway::revoked_serials(inventory, gateway::identity_of(authorities().front()));
  std::map<std::string, std::pair<std::string, std::optional<Time>>> known;
  for (const auto& [what, bare] : inventory.revoked_serials)
    known[index_serial(bare.serial)] = {bare.name, bare.expires};
  for (const auto* record : inventory.with(ledger::Standing::revoked))
    known[index_serial(record->cert.serial)] = {record->name, record->expires};
  std::vector<IndexRevocation> revocations;
  for (const auto& [serial, entry] : wanted.entries) {
    const auto& [holder, expires] = known[index_serial(entry.serial)];
    auto& each = revocations.emplace_back();
    each.entry = entry;
    each.name = holder.empty() ? std::string(importers::unknown_name) : holder;
    each.expires = expires;
  }
  return mark_revoked(contents().index.bytes, revocations);
}

Strings CaDirectory::unmarked(const ledger::Inventory& inventory) {
  Strings names;
  for (const auto& each : marked_index(inventory).marked) names.push_back(each.name);
  return names;
}

void CaDirectory::mark(const ledger::Inventory& inventory) {
  for (int writes = 0; writes < most_index_writes; ++writes) {
    const auto index = marked_index(inventory);
    if (index.marked.empty()) return;
    const auto found = std::move(contents());
    contents_.reset();
    // easy-rsa takes no lock, so the index is written only if it is still as it was read.
    if (!host_.replace(found.root / "index.txt", index.text, found.index.version,
                       found.root / "index.txt.old"))
      continue;
    std::set<std::string> serials;
    for (const auto& each : index.marked) serials.insert(index_serial(each.entry.serial));
    for (const auto& [file, certificate] : found.certificates) {
      const auto serial = index_serial(certificate.serial);
      if (file.parent_path() == "issued" && serials.contains(serial) &&
          is_issued_by(certificate, found.authorities.front())) {
        host_.run("move " + host_.shown(found.root / file) + " to revoked/", file_away_script,
                  {found.root.string(), file.stem().string(), serial});
      }
    }
    return;
  }
  throw cannot_check("something else keeps changing the index of " + name(),
                     "let it finish, and run `certledger enforce`");
}

}  // namespace certledger::live
