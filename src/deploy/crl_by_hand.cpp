#include "deploy/crl_by_hand.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "gateway/serials.hpp"
#include "importers/records.hpp"
#include "live/crl_store.hpp"
#include "system/files.hpp"

namespace certledger::deploy {
namespace {

// Of a chain, the CA that is meant is the lowest.
gateway::CrlTerms terms_for_those_named(live::CaKeys& keys) {
  auto terms = keys.terms();
  for (const auto& [ca, has_key, leaves] : terms.authorities) {
    const auto is_below = [&, &above = ca](const gateway::CrlAuthority& other) {
      return other.certificate.issuer == above.subject &&
             other.certificate.subject != above.subject;
    };
    if (has_key || std::ranges::none_of(terms.authorities, is_below))
      terms.only.push_back(gateway::identity_of(ca));
  }
  return terms;
}

// A directory is judged as a CRL with no signature and no dates. It serves one CA.
gateway::CrlReview review_directory(const ledger::Inventory& inventory, gateway::CrlTerms terms,
                                    const Path& directory) {
  if (terms.only.size() > 1)
    throw bad_input("a directory of serials serves one CA", "give one --ca, or use a CRL file");
  terms.only.resize(1);
  terms.authorities.clear();
  crypto::Crl crl{terms.only.front().name, terms.only.front().key_id};
  for (const auto& name :
       sys::is_directory(directory) ? sys::list_directory(directory) : Strings()) {
    if (std::ranges::all_of(name, is_digit) && name.size() <= crypto::longest_serial)
      crl.entries.push_back({crypto::hex_from_decimal(name)});
  }
  return gateway::review_crls({crl}, inventory, terms);
}

CrlResult judged(const gateway::CrlReview& review, const std::string& path) {
  return {review.before->size(), review.before->expires, throw_if_errors(review.faults(path))};
}

}  // namespace

CrlResult make_crl(const ledger::Inventory& inventory, live::CaKeys& keys,
                   const std::string& path) {
  keys.look_for_keys();
  auto terms = terms_for_those_named(keys);
  terms.sign_anyway = true;
  const auto old =
      path != "-" && sys::is_file(path) ? live::read_crl_file(path) : live::StoredCrls();
  const auto review = gateway::review_crls(old.crls, inventory, terms);
  return {review.after->size(), review.after->expires,
          throw_if_errors(gateway::about(path == "-" ? "the CRL" : path, review.after->findings)),
          keys.sign(review)};
}

CrlResult check_crl(const ledger::Inventory& inventory, live::CaKeys& keys,
                    const std::string& path) {
  const auto terms = terms_for_those_named(keys);
  if (sys::is_directory(path)) {
    throw_if_errors(live::check_server_can_enter(path));
    return judged(review_directory(inventory, terms, path), path);
  }
  const auto bytes = sys::read_input(path, limits::input_bytes);
  const auto crls = reading(path, [&] { return importers::crls_in(bytes); });
  if (crls.empty()) {
    throw bad_input(path + ": it is not a CRL, in PEM, in DER or as AWS exports it",
                    "give a file that `certledger crl -o FILE` wrote");
  }
  const auto is_signed = [&](const crypto::Crl& crl) {
    return std::ranges::any_of(terms.authorities, [&](const auto& ca) {
      return crypto::is_signed_by(crl, ca.certificate);
    });
  };
  if (!terms.authorities.empty() && std::ranges::none_of(crls, is_signed))
    throw refused("crl-signature", path + " is not signed by the CA of --ca",
                  "check --ca, or write the CRL again");
  return judged(gateway::review_crls(crls, inventory, terms), path);
}

// OpenVPN refuses a certificate if a file is named by its serial, in decimal.
CrlResult write_serials(const ledger::Inventory& inventory, live::CaKeys& keys,
                        const Path& directory, bool dry_run) {
  const auto terms = terms_for_those_named(keys);
  const auto wanted = gateway::revoked_serials(
      inventory, terms.only.empty() ? ledger::Issuer() : terms.only.front());
  throw_if_errors(gateway::check_complete(wanted.incomplete));
  for (const auto& ca : terms.authorities) {
    const auto& serial = ca.certificate.serial;
    if (serial.empty() || !wanted.entries.contains(crypto::decimal_from_hex(serial))) continue;
    throw refused("serial-clash",
                  "a revoked certificate has the same serial as the CA, so this directory would "
                  "lock everyone out",
                  "use a CRL file instead");
  }
  if (dry_run) return {wanted.entries.size()};

  sys::make_directories(directory, true);
  for (const auto& [serial, entry] : wanted.entries) {
    const auto path = directory / serial;
    if (!sys::exists(path)) sys::replace_file(path, "");
    sys::let_everyone_read(path);
  }
  for (const auto& serial : wanted.pruned) {
    if (!wanted.entries.contains(serial)) sys::remove_file(directory / serial);
  }
  return check_crl(inventory, keys, directory);
}

}  // namespace certledger::deploy
