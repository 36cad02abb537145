#include "live/crl_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "base/limits.hpp"
#include "base/unicode.hpp"
#include "gateway/capacity.hpp"
#include "gateway/serials.hpp"
#include "live/crl_files.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace certledger::live {
namespace {

constexpr int most_crl_writes = 3;

constexpr int unchanged_seconds = 5;  // A read may briefly show what a write has replaced.

gateway::Refusals refused_by(const gateway::Gateway& gateway, const ledger::Inventory& inventory) {
  gateway::Identities known;
  for (const auto* record : inventory.with(ledger::Standing::revoked))
    known.push_back({record->thumbprint, record->issuer, gateway::stated_serials(*record)});
  return gateway.refusals(known);
}

gateway::CrlTerms terms_at(const CrlPlace& place) {
  auto terms = place.signer->terms();
  terms.delivery = place.delivery;
  terms.is_endpoint = place.endpoint_roots.has_value();
  if (place.endpoint_roots) terms.endpoint_roots = *place.endpoint_roots;
  if (place.server_roots) terms.endpoint_roots = place.server_roots();
  return terms;
}

gateway::CrlReview review_with_keys(const CrlPlace& place, const crypto::Crls& crls,
                                    const ledger::Inventory& inventory) {
  auto review = gateway::review_crls(crls, inventory, terms_at(place));
  if (!place.signer->look_for_keys(review)) return review;
  return gateway::review_crls(crls, inventory, terms_at(place));
}

class CrlFile final : public CrlStore {
 public:
  CrlFile(CrlPlace where, Path path) : CrlStore(std::move(where)), path_(std::move(path)) {}

  Enforced enforce(const ledger::Inventory& inventory, const Announce& announce) override {
    const auto directory = sys::real_path(path_).parent_path();
    sys::make_directories(directory, true);
    sys::DirectoryLock lock(directory);
    lock.acquire();
    place.seen->reset();
    auto enforced = CrlStore::enforce(inventory, announce);
    write_files_for_each_ca(path_, last_read().crls);
    return enforced;
  }

  [[nodiscard]] std::string left_to_do() const override {
    return "Get it to each server, unless the server reads this very file. A session that is open "
           "there "
           "goes on until you end it, as with `kill NAME` on OpenVPN's management interface.";
  }

 private:
  StoredCrls fetch() override { return read_crl_file(path_); }
  Findings put(const std::string& pem, const Announce&) override {
    return write_crl_file(path_, pem);
  }

  Path path_;
};

}  // namespace

gateway::CrlReview review_stored(const CrlPlace& place, const StoredCrls& stored,
                                 const ledger::Inventory& inventory) {
  auto review = review_with_keys(place, stored.crls, inventory);
  if (stored.crls.empty() && !place.inherited.empty()) {
    const auto before = review.before;
    review = review_with_keys(place, place.inherited, inventory);
    review.before = before;
    if (!review.kept.empty()) review.due.emplace_back("it replaces an endpoint that had a CRL");
  }
  if (stored.is_der) {
    review.due.emplace_back("it is DER");
    review.before->findings.push_back(failure("crl-der", "is DER, and OpenVPN reads only PEM",
                                              "run `certledger apply` or `certledger enforce`"));
  }
  review.before->id = review.after->id = place.id;

  return review;
}

const StoredCrls& CrlStore::last_read() {
  auto& seen = *place.seen;
  return seen ? *seen : seen.emplace(fetch());
}

gateway::GatewayPtr CrlStore::read() {
  auto stored = fetch();
  auto& seen = *place.seen;
  if (!seen || !stored.is_pending || seen->replaced != crypto::pem_of(stored.crls))
    seen = std::move(stored);
  return review().before;
}

// A CRL that is pending has been accepted, and is not waited for: that can take hours.
StoredCrls CrlStore::read_back(const crypto::Crls& written, const StoredCrls& replaced,
                               const Announce& announce) {
  const auto old = replaced.replaced.value_or(crypto::pem_of(replaced.crls));
  for (int waited = 0;; ++waited) {
    auto stored = fetch();
    if (replaced.is_der || crypto::pem_of(stored.crls) != old) return stored;
    if (stored.is_pending) return {written, true, false, old};
    if (waited >= unchanged_seconds || sys::HeldInterrupts::pending()) {
      throw refused("not-deployed", name() + " took the new CRL, but still shows the old one",
                    "run `certledger enforce` again in a few minutes");
    }
    if (waited == 0) announce("waiting for the CRL of " + name());
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

// Nothing stops two writers at an endpoint, so what is read back is judged anew.
Enforced CrlStore::enforce(const ledger::Inventory& inventory, const Announce& announce) {
  Enforced result;
  auto stored = last_read();
  auto review = review_stored(place, stored, inventory);
  const auto before = refused_by(*review.before, inventory);
  for (int writes = 0; !review.due.empty(); ++writes) {
    if (writes == most_crl_writes) {
      throw refused("not-deployed", "something else keeps replacing the CRL of " + name(),
                    "stop that job, and run `certledger enforce` again", abridged(review.due));
    }
    throw_if_errors(gateway::check_room("the CRL of " + name(), review.after->size(),
                                        review.after->capacity({}), inventory, sys::now()));
    const auto crls = place.signer->sign(review);
    append(result.warnings, put(crypto::pem_of(crls), announce));
    result.written = true;
    stored = place.seen->emplace(read_back(crls, stored, announce));
    review = review_stored(place, stored, inventory);
  }
  for (const auto& [thumbprint, unnamed] : refused_by(*review.before, inventory)) {
    if (!before.contains(thumbprint)) result.added.insert(thumbprint);
  }

  // What is still wrong is what signing could not cure, and only these findings say why.
  review.before->findings.clear();
  append(result.warnings, gateway::about(name(), review.after->findings));
  result.gateway = review.before;
  return result;
}

crypto::Crls CrlStore::valid_crls() {
  const auto& stored = last_read();
  return gateway::review_crls(stored.crls, *place.inventory, terms_at(place)).valid;
}

Findings CrlStore::check_can_sign() {
  if (place.server_roots) last_read();
  place.signer->look_for_keys();
  const auto terms = terms_at(place);
  return gateway::about(name(), gateway::check_can_revoke(*place.inventory, terms));
}

std::unique_ptr<CrlStore> crl_file(CrlPlace place, const Path& path) {
  return std::make_unique<CrlFile>(std::move(place), path);
}

StoredCrls read_crl_file(const Path& path) {
  return stored_crls_in(sys::read_file_if_exists(path, limits::input_bytes).value_or(""),
                        sys::display_path(path));
}

StoredCrls stored_crls_in(std::string_view bytes, const std::string& shown) {
  StoredCrls stored;
  try {
    stored.crls = crypto::read_crls(bytes);
  } catch (const Error& error) {
    throw bad_input(fmt::format("{} cannot be read, and is left as it is: {}", shown, error.what()),
                    "restore it, or remove it to have it made again from the ledger");
  }
  if ((stored.crls.empty() && !trim(bytes).empty()) || contains(bytes, "PRIVATE KEY") ||
      contains(bytes, "CERTIFICATE-----")) {
    throw bad_input(shown + " holds something other than CRLs, and would be overwritten",
                    "name another file for the CRL, or remove this one");
  }
  stored.is_der = !stored.crls.empty() && bytes.starts_with(stored.crls.front().der);
  return stored;
}

Findings write_crl_file(const Path& path, std::string_view bytes) {
  std::error_code unknown;
  const bool is_linked = std::filesystem::hard_link_count(path, unknown) > 1 && !unknown;
  sys::replace_file(path, bytes, 0644);
  auto findings = as_warnings(check_server_can_enter(sys::real_path(path).parent_path()));
  if (!is_linked) return findings;
  findings.push_back(
      warning("hard-link", sys::display_path(path) + " had a hard link, which keeps the old CRL",
              "point the server at this path, or at a symbolic link to it. For a container, "
              "mount the directory and not the file"));
  return findings;
}

Findings check_server_can_enter(const Path& directory) {
  if (!sys::is_private(directory)) return {};
  return {failure("crl-unreachable",
                  fmt::format("only you may enter {}, so a server that runs as another user cannot "
                              "read the revocations there",
                              directory.string()),
                  "write them to a directory that the server can enter. If this one holds no "
                  "secret, open it with `chmod o+rx`")};
}

}  // namespace certledger::live
