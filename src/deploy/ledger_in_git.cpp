#include "deploy/ledger_in_git.hpp"

#include <fmt/format.h>
#include <utility>

#include "checkout/other_ledgers.hpp"
#include "deploy/revocations.hpp"
#include "git/remote.hpp"
#include "system/process.hpp"

namespace certledger::deploy {
namespace {

class Unattended final : public checkout::Prompter {
 public:
  explicit Unattended(checkout::Prompter& prompter) : prompter_(prompter) {}
  std::optional<std::string> ask(std::string_view, bool) override { return std::nullopt; }
  Progress progress() override { return prompter_.progress(); }
  void waiting_for_lock(const Path& directory) override { prompter_.waiting_for_lock(directory); }

 private:
  checkout::Prompter& prompter_;
};

}  // namespace

LedgerInGit::LedgerInGit(checkout::OpenOptions how, checkout::CommitOptions signing,
                         checkout::Prompter& prompter)
    : how_(std::move(how)), signing_(std::move(signing)), prompter_(prompter) {
  how_.access = checkout::Access::read;
}

checkout::VerifiedLedger& LedgerInGit::verified() {
  return verified_ ? *verified_
                   : verified_.emplace(checkout::VerifiedLedger::open(how_, prompter_));
}

Time LedgerInGit::now() { return sys::now(); }

Findings LedgerInGit::fetch() {
  if (is_offline || how_.no_history || !fetch_failure_.empty()) return fetch_failure_;
  try {
    auto folder = checkout::find_ledger(how_).value_or(sys::absolute_path(checkout::ledger_name));
    while (!sys::is_directory(folder)) folder = folder.parent_path();
    if (const auto repository = git::Repository::around(folder))
      git::fetch_leading_branches(*repository);
  } catch (const Error& error) {
    fetch_failure_ = error.findings();
  }
  return fetch_failure_;
}

void LedgerInGit::share() {
  if (on_share && fetch_failure_.empty()) on_share();
}

Findings LedgerInGit::check_signer() try {
  const auto key =
      checkout::find_signatory(verified(), ledger::Role::writer, signing_.key, prompter_).key.key;
  Findings findings;
  for (const auto& [path, inventory] : checkout::other_ledgers(verified())) {
    if (inventory.signer(key.fingerprint()) != nullptr) continue;
    const auto shown = sys::display_path(path);
    findings.push_back(
        failure("unknown-signer",
                "you could not revoke anyone in " + shown + ", where your key is no signer's",
                fmt::format("have an admin run `certledger signer add NAME '{}' --ledger {}`",
                            key.line(), shell_word(shown))));
  }
  return findings;
} catch (const Error& error) {
  return error.in("nobody could be revoked from here").findings();
}

Revocations LedgerInGit::revocations() {
  auto known = gather();
  append(known.unseen, fetch_failure_);
  return known;
}

Revocations LedgerInGit::gather() {
  try {
    if (verified_) {
      std::ignore = lock_current();
      return revocations_known_to(*verified_);
    }
  } catch (const Error&) {
    verified_.reset();  // Someone has damaged it meanwhile.
  }
  return read_revocations(how_, prompter_);
}

Findings LedgerInGit::check_current(bool binding) {
  auto findings = verified().findings();
  append(findings, verified().check_not_behind(binding));
  return findings;
}

void LedgerInGit::require_signer(ledger::Role role, bool prove) {
  auto& signatory = signing_.signatory;
  const auto* signer = signatory ? inventory().signer(signatory->key.key.fingerprint()) : nullptr;
  if (signer == nullptr || signer->role < role)
    signatory = checkout::find_signatory(verified(), role, signing_.key, prompter_);
  if (signatory && prove) signatory->key.sign({"A test of the key, and no entry.\n"});
}

void LedgerInGit::agree(const std::string& question) {
  checkout::obtain_consent(signing_.consent, prompter_, question);
}

ledger::Entries LedgerInGit::record(const Edit& edit, Asking asking) {
  Unattended silent(prompter_);
  const auto lock = lock_current();
  auto options = signing_;
  options.consent = checkout::Consent::given;
  auto entries = checkout::commit(verified(), edit(inventory()), options,
                                  asking == Asking::never ? silent : prompter_);
  verified().take_own_writes();
  return entries;
}

}  // namespace certledger::deploy
