#include "deploy/crl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/limits.hpp"
#include "importers/records.hpp"
#include "live/crl_store.hpp"

namespace certledger::deploy {
namespace {

using gateway::RevokedSerials;
using Serials = std::set<std::string>;  // Decimal.

constexpr std::int64_t warning_days = 30;

RevokedSerials serials_for(const ListSource& source, const ledger::Issuer& issuer,
                           CrlResult& result) {
  auto serials = gateway::revoked_serials(source.inventory(), issuer);
  throw_if_errors(gateway::check_complete(serials.incomplete));
  result.revoked += serials.entries.size();
  result.of_other_issuers = serials.of_other_issuers;
  result.issuer = issuer.name;
  return serials;
}

ledger::Issuer issuer_of(const Authority& ca) {
  return ca ? gateway::identity_of(*ca) : ledger::Issuer();
}

Serials serials_in(const crypto::Crl& crl) {
  Serials serials;
  for (const auto& entry : crl.entries) serials.insert(crypto::decimal_from_hex(entry.serial));
  return serials;
}

Serials serials_in(const Path& directory) {
  Serials serials;
  for (const auto& name : sys::list_directory(directory)) {
    if (std::ranges::all_of(name, is_digit)) serials.insert(name);
  }
  return serials;
}

// Those that are listed although the ledger neither revokes nor has pruned them.
Strings strangers(Serials listed, const RevokedSerials& wanted) {
  for (const auto& [serial, entry] : wanted.entries) listed.erase(serial);
  for (const auto& serial : wanted.pruned) listed.erase(serial);
  Strings lines;
  for (const auto& serial : listed) lines.push_back("serial " + serial + " (decimal)");
  return abridged(lines);
}

Findings check_dates(const std::string& path, const crypto::Crl& crl, Time now) {
  if (!crl.next_update || *crl.next_update > now.plus_days(warning_days)) return {};
  const auto* hint =
      "write a new one with `certledger crl`, and deploy it: an expired CRL locks everyone out";
  if (*crl.next_update <= now)
    return {failure("crl-expired", fmt::format("{} expired at {}", path, crl.next_update->text()),
                    hint)};
  return {warning("crl-expiring",
                  fmt::format("{} expires soon, at {}", path, crl.next_update->text()), hint)};
}

// OpenVPN only warns of a client whose own issuer has no CRL, and then admits it.
void require_an_issuer(const ledger::Inventory& inventory,
                       const std::vector<ledger::Issuer>& given) {
  Strings names;
  for (const auto& use : gateway::issuers_in(inventory)) {
    if (std::ranges::any_of(given, [&](const ledger::Issuer& issuer) {
          return gateway::is_same_issuer(issuer, use.issuer);
        }))
      return;
    names.push_back(use.issuer.name);
  }
  if (names.empty()) return;
  throw refused("crl-missing-issuer",
                fmt::format("{} issued none of the ledger's certificates, so its CRL refuses none "
                            "of them",
                            given.front().name),
                "make the CRL with the CA that issues the clients' certificates, which is one of "
                "these, and not with its root",
                abridged(names));
}

Findings check_serials(const std::string& path, const Serials& listed,
                       const RevokedSerials& wanted) {
  Findings findings;
  Strings lacking;
  for (const auto& [serial, label] : wanted.labels) {
    if (!listed.contains(serial)) lacking.push_back(label);
  }
  if (!lacking.empty())
    findings.push_back(failure("crl-stale",
                               path + " is stale: it lacks revocations that the ledger has",
                               "write it again with `certledger crl`", abridged(lacking)));
  if (const auto extra = strangers(listed, wanted); !extra.empty()) {
    findings.push_back(warning("unrecorded-revocation",
                               path + " revokes certificates that the ledger does not",
                               "run `git pull`, or record them by giving that CRL to `certledger "
                               "import`",
                               extra));
  }
  return findings;
}

}  // namespace

CrlResult check_crl(const ListSource& source, const Authority& ca, const std::string& path) {
  CrlResult result;
  if (sys::is_directory(path)) {
    result.warnings = throw_if_errors(
        check_serials(path, serials_in(path), serials_for(source, issuer_of(ca), result)));
    return result;
  }
  const auto bytes = sys::read_input(path, limits::input_bytes);
  auto crls = reading(path, [&] { return importers::crls_in(bytes); });
  if (crls.empty()) {
    throw bad_input(path + ": it is not a CRL, in PEM, in DER or as AWS exports it",
                    "give a file that `certledger crl -o` wrote");
  }
  if (ca) std::erase_if(crls, [&](const auto& crl) { return !crypto::is_signed_by(crl, *ca); });
  if (ca && crls.empty()) {
    throw refused("crl-signature", path + " is not signed by " + ca->subject,
                  "check --ca, or write the CRL again");
  }
  Findings findings;
  std::vector<ledger::Issuer> issuers;
  for (const auto& crl : crls) {
    issuers.push_back(ca ? issuer_of(ca) : gateway::issuer_of(crl));
    append(findings, check_dates(path, crl, source.ledger().now));
    append(findings,
           check_serials(path, serials_in(crl), serials_for(source, issuers.back(), result)));
    if (!result.next_update || (crl.next_update && crl.next_update < result.next_update))
      result.next_update = crl.next_update;
  }
  require_an_issuer(source.inventory(), issuers);
  if (crls.size() > 1) {
    // A file with several is meant to be whole.
    result.of_other_issuers = 0;
    for (const auto& use : gateway::issuers_in(source.inventory())) {
      if (use.revoked.empty() || std::ranges::any_of(issuers, [&](const ledger::Issuer& issuer) {
            return gateway::is_same_issuer(issuer, use.issuer);
          }))
        continue;
      findings.push_back(warning("crl-missing-issuer",
                                 fmt::format("{} has no CRL of {}", path, use.issuer.name),
                                 "if the server trusts that CA, add its CRL with `certledger crl`",
                                 abridged(use.revoked)));
    }
  }
  result.warnings = throw_if_errors(std::move(findings));
  return result;
}

// OpenVPN refuses a certificate if a file is named by its serial, in decimal.
CrlResult write_serials(const ListSource& source, const Authority& ca, const Path& directory,
                        bool dry_run) {
  CrlResult result;
  const auto wanted = serials_for(source, issuer_of(ca), result);
  if (ca && !ca->serial.empty() && wanted.entries.contains(crypto::decimal_from_hex(ca->serial))) {
    throw refused("serial-clash",
                  "a revoked certificate has the same serial as the CA, so this directory would "
                  "lock everyone out",
                  "use a CRL file instead");
  }
  if (dry_run) return result;
  sys::make_directories(directory, true);
  const auto listed = serials_in(directory);
  for (const auto& [serial, entry] : wanted.entries) {
    const auto path = directory / serial;
    if (!listed.contains(serial)) sys::replace_file(path, "", readable_by_all);
    sys::let_everyone_read(path);
  }
  for (const auto& serial : wanted.pruned) {
    if (!wanted.entries.contains(serial)) sys::remove_file(directory / serial);
  }
  // OpenVPN admits a client whose file it cannot open.
  throw_if_errors(live::check_server_can_enter(directory));
  if (const auto extra = strangers(listed, wanted); !extra.empty()) {
    result.warnings.push_back(
        warning("unrecorded-revocation",
                directory.string() +
                    " revokes certificates that the ledger does not; their files are left in place",
                "record them by giving the CA's directory to `certledger import`", extra));
  }
  return result;
}

CrlResult make_crl(const ListSource& source, const crypto::Certificate& ca, const NewCrl& request,
                   checkout::InputReader& inputs) {
  const auto& path = request.output;
  const auto& key_path = request.key_path;
  const auto days = request.days;
  CrlResult result;
  if (days == 0)
    throw bad_input("--days 0 would make a CRL that has expired already", "give 1 or more");
  const auto key_bytes = sys::read_input(key_path, limits::key_bytes);
  const auto key =
      reading(key_path, [&] { return crypto::CaKey(key_bytes, inputs.password_for(key_path)); });
  if (key.spki() != ca.spki) {
    throw bad_input(fmt::format("{}: this is not the key of the CA {}", key_path, ca.subject),
                    "give the key that belongs to --ca");
  }
  if (!crypto::may_sign_crls(ca))
    throw Error(Status::bad_input, gateway::about("the CRL", {gateway::lacks_crl_sign(ca)}));
  const auto wanted = serials_for(source, issuer_of(ca), result);
  if (path != "-" && sys::is_file(path)) result.crls = live::read_crl_file(path).crls;
  require_an_issuer(source.inventory(), {issuer_of(ca)});

  // A file with one CRL is replaced. Of several, those of other CAs stay.
  crypto::Crl old;
  const bool replaces_all = result.crls.size() == 1;
  std::erase_if(result.crls, [&](const crypto::Crl& each) {
    if (!replaces_all && !gateway::is_same_issuer(gateway::issuer_of(each), issuer_of(ca)))
      return false;
    old.number = each.number;
    old.entries.insert(old.entries.end(), each.entries.begin(), each.entries.end());
    return true;
  });
  if (const auto extra = strangers(serials_in(old), wanted); !extra.empty()) {
    throw refused(
        "list-shrinks",
        path +
            " revokes certificates that the ledger does not, and the new CRL would let those in "
            "again",
        "record them, with `git pull`, `certledger sync` or `certledger import`; or remove the old "
        "file first",
        extra);
  }

  auto crl =
      gateway::dated({.number = old.number}, source.ledger().now, static_cast<std::int64_t>(days));
  for (const auto& [serial, entry] : wanted.entries) crl.entries.push_back(entry);
  result.crls.push_back(live::sign_next(crl, ca, key));
  result.next_update = crl.next_update;
  return result;
}

}  // namespace certledger::deploy
