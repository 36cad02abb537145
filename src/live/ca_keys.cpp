#include "live/ca_keys.hpp"

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "crypto/reader.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace certledger::live {

CaKeys::CaKeys(CrlOptions options, std::vector<crypto::Certificate> other_roots)
    : options_(std::move(options)),
      terms_{.other_roots = std::move(other_roots), .days = options_.days} {}

void CaKeys::take_keys(const Strings& texts) { unread_keys_.insert(texts.begin(), texts.end()); }

void CaKeys::take_authorities(const terraform::Snapshot& snapshot) {
  for (const auto& ca : snapshot.crl.issuers) take(ca, false);
  for (const auto& held : snapshot.holdings) {
    if (held.certificate.can_sign) take(held.certificate, held.leaves());
  }
}

// A CA that is issued again, with its name and key, is still one CA.
void CaKeys::take(const crypto::Certificate& ca, bool leaves) {
  auto& all = terms_.authorities;
  const auto [place, is_new] = places_.try_emplace({ca.subject, ca.spki}, all.size());
  if (is_new) all.push_back({ca});
  auto& known = all[place->second];
  if (known.certificate.thumbprint == ca.thumbprint) {
    known.leaves = known.leaves || leaves;
  } else if (!leaves && (known.leaves || crypto::may_sign_crls(ca))) {
    known = {ca};
  }
}

void CaKeys::read_ca_files() {
  for (const auto& file : std::exchange(options_.ca_files, {})) {
    const auto bytes = sys::read_input(file, limits::input_bytes);
    auto found = reading(file, [&] { return crypto::read_material(bytes); }).certificates;
    std::erase_if(found, [](const crypto::Certificate& each) { return !each.can_sign; });
    if (found.empty()) {
      throw bad_input(file + " holds no CA certificate",
                      "give --ca the one that issues the clients' certificates");
    }
    for (const auto& ca : found) take(ca, false);
  }
}

void CaKeys::read_key_files() {
  for (const auto& file : std::exchange(options_.key_files, {})) {
    const auto bytes = sys::read_input(file, limits::key_bytes);
    const auto key = reading(file, [&] {
      return crypto::CaKey(
          bytes, options_.password_for ? options_.password_for(file) : crypto::PasswordSource());
    });
    keys_.emplace(key.spki(), key);
    key_files_.emplace(key.spki(), file);
  }
}

std::vector<crypto::Certificate> CaKeys::certificates() {
  const std::scoped_lock lock(mutex_);
  read_ca_files();
  std::vector<crypto::Certificate> all;
  for (const auto& ca : terms_.authorities) all.push_back(ca.certificate);
  return all;
}

gateway::CrlTerms CaKeys::terms() {
  const std::scoped_lock lock(mutex_);
  terms_.now = sys::now();
  read_ca_files();
  read_key_files();
  for (const auto& text : std::exchange(unread_keys_, {})) {
    try {
      const crypto::CaKey key(text, {});
      keys_.emplace(key.spki(), key);
    } catch (const Error&) {
      continue;  // If it is needed, the review says that it is not at hand.
    }
  }
  auto unmatched = key_files_;
  for (auto& ca : terms_.authorities) {
    ca.has_key = key_of(ca.certificate) != nullptr;
    unmatched.erase(ca.certificate.spki);
  }
  if (unmatched.empty()) return terms_;
  Strings names;
  for (const auto& ca : terms_.authorities) names.push_back(ca.certificate.subject);
  throw bad_input(unmatched.begin()->second + " is not the key of any CA at hand",
                  "give the CA's own key, and its certificate with --ca if the state lacks it",
                  abridged(names));
}

const crypto::CaKey* CaKeys::key_of(const crypto::Certificate& ca) const {
  const auto found = keys_.find(ca.spki);
  return found == keys_.end() ? nullptr : &found->second;
}

crypto::Crls CaKeys::sign(const gateway::CrlReview& review) {
  const std::scoped_lock lock(mutex_);
  auto all = review.kept;
  for (auto [ca, crl] : review.to_sign) {
    // The clock keeps the number rising where there is no earlier CRL to count from.
    crl.number = crypto::next_crl_number(crl.number, sys::now_in_microseconds());
    all.push_back(key_of(ca)->sign(crl, ca));
  }
  std::ranges::stable_sort(
      all, {}, [](const crypto::Crl& crl) { return std::tie(crl.issuer, crl.authority_key_id); });
  return all;
}

}  // namespace certledger::live
