#include "live/ca_keys.hpp"

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "crypto/reader.hpp"
#include "live/key_command.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace certledger::live {

CaKeys::CaKeys(CrlOptions options, std::vector<crypto::Certificate> other_roots)
    : options_(std::move(options)),
      terms_{.other_roots = std::move(other_roots), .days = options_.days} {
  if (const auto& where = options_.ca_directory) take_directory(*where);
  // A key that Terraform takes as a variable is in a plan, but in no state.
  for (const auto& name : sys::environment_names()) {
    if (!name.starts_with("TF_VAR_")) continue;
    for (auto& key : private_keys_in(sys::environment(name.c_str()).value_or("")))
      stored_keys_.try_emplace(std::move(key));
  }
}

void CaKeys::take_directory(const std::string& where) {
  directory_ = std::make_unique<CaDirectory>(sys::Location::parse(where));
}

void CaKeys::take_keys(std::vector<terraform::StoredKey> keys) {
  for (auto& [pem, spki] : keys) stored_keys_.try_emplace(std::move(pem), std::move(spki));
}

void CaKeys::take_authority(const crypto::Certificate& ca) {
  const std::scoped_lock lock(mutex_);
  if (!places_.contains({ca.subject, ca.spki})) take(ca, false);
}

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
  if (!directory_ || std::exchange(has_directorys_cas_, true)) return;
  try {
    for (const auto& ca : directory_->authorities()) take(ca, false);
  } catch (const Error&) {
    return;  // The verdict says so, and a key from elsewhere may still sign.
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

// A state may have thousands, so one is read only if it may be a missing one.
void CaKeys::read_stored_keys() {
  std::set<std::string> missing;
  for (const auto& ca : terms_.authorities) {
    if (key_of(ca.certificate) == nullptr) missing.insert(ca.certificate.spki);
  }
  for (const bool is_known : {true, false}) {
    std::erase_if(stored_keys_, [&](const auto& stored) {
      if (missing.empty() || (is_known ? !missing.contains(stored.second) : !stored.second.empty()))
        return false;
      try {
        const crypto::CaKey key(stored.first, {});
        keys_.emplace(key.spki(), key);
        missing.erase(key.spki());
      } catch (const Error&) {
        return true;  // If it is needed, the review says that it is not at hand.
      }
      return true;
    });
  }
}

bool CaKeys::has_unread_sources() const {
  return !has_read_sources_ &&
         (directory_ || options_.key_command || !options_.set_key_files.empty());
}

void CaKeys::read_sources() {
  if (failure_) throw Error(*failure_);
  if (!has_unread_sources()) return;
  std::vector<CaKeyFile> found;
  try {
    if (const auto& command = options_.key_command) {
      for (auto& key : keys_from_command(*command))
        found.push_back({"what the key's command prints", std::move(key)});
    } else if (auto key = directory_ ? directory_->key_file() : std::nullopt) {
      found.push_back(std::move(*key));
    }
    for (const auto& file : options_.set_key_files) {
      if (auto bytes = sys::read_file_if_exists(file, limits::key_bytes))
        found.push_back({sys::display_path(file), std::move(*bytes)});
    }
  } catch (const Error& error) {
    failure_ = error;
    throw;
  }
  has_read_sources_ = true;
  for (auto& each : found) {
    bool is_locked = false;
    try {
      const crypto::CaKey key(each.bytes, [&] {
        is_locked = true;
        return std::string();
      });
      keys_.emplace(key.spki(), key);
    } catch (const Error&) {
      // Any other is no key, as under SOPS, and the review says how to give one.
      if (is_locked) locked_keys_.push_back(std::move(each));
    }
  }
}

void CaKeys::unlock_keys() {
  try {
    for (const auto& file : locked_keys_) {
      const auto key = reading(file.name, [&] {
        return crypto::CaKey(file.bytes, options_.password_for ? options_.password_for(file.name)
                                                               : crypto::PasswordSource());
      });
      keys_.emplace(key.spki(), key);
    }
  } catch (const Error& error) {
    failure_ = error;
    throw;
  }
  locked_keys_.clear();
}

std::vector<crypto::Certificate> CaKeys::certificates() {
  const std::scoped_lock lock(mutex_);
  read_ca_files();
  std::vector<crypto::Certificate> all;
  all.reserve(terms_.authorities.size());
  for (const auto& ca : terms_.authorities) all.push_back(ca.certificate);
  return all;
}

gateway::CrlTerms CaKeys::terms() {
  const std::scoped_lock lock(mutex_);
  terms_.now = sys::now();
  read_ca_files();
  read_key_files();
  read_stored_keys();
  auto unmatched = key_files_;
  for (auto& ca : terms_.authorities) {
    ca.has_key = key_of(ca.certificate) != nullptr || has_unread_sources() || !locked_keys_.empty();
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

bool CaKeys::lacks_a_key(const gateway::CrlReview& review) const {
  return std::ranges::any_of(review.to_sign,
                             [&](const auto& each) { return key_of(each.ca) == nullptr; });
}

bool CaKeys::look_for_keys(const gateway::CrlReview& review) {
  const std::scoped_lock lock(mutex_);
  if (!lacks_a_key(review)) return false;
  if (has_unread_sources()) read_sources();
  return true;
}

void CaKeys::look_for_keys() {
  const auto all = terms().authorities;
  const std::scoped_lock lock(mutex_);
  if (std::ranges::all_of(all, [&](const auto& ca) { return key_of(ca.certificate) != nullptr; }))
    return;
  read_sources();
  if (sys::environment("CERTLEDGER_PASSWORD")) unlock_keys();
}

crypto::Crls CaKeys::sign(const gateway::CrlReview& review) {
  const std::scoped_lock lock(mutex_);
  if (lacks_a_key(review)) read_sources();
  if (lacks_a_key(review)) unlock_keys();
  auto all = review.kept;
  for (auto [ca, crl] : review.to_sign) {
    const auto* key = key_of(ca);
    if (key == nullptr) {
      throw refused("crl-no-key", "no key at hand is that of the CA " + ca.subject,
                    "give it with --ca-key FILE, or set CERTLEDGER_CA_KEY_COMMAND");
    }
    // The clock keeps the number rising where there is no earlier CRL to count from.
    crl.number = crypto::next_crl_number(crl.number, sys::now_in_microseconds());
    all.push_back(key->sign(crl, ca));
  }
  std::ranges::stable_sort(
      all, {}, [](const crypto::Crl& crl) { return std::tie(crl.issuer, crl.authority_key_id); });
  return all;
}

}  // namespace certledger::live
