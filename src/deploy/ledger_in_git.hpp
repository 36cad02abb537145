// The real Ledger: a file in a git checkout, and the user's key.
#pragma once

#include <optional>

#include "checkout/commit.hpp"
#include "deploy/ledger.hpp"

namespace certledger::deploy {

class LedgerInGit final : public Ledger {
 public:
  LedgerInGit(checkout::OpenOptions how, checkout::CommitOptions signing,
              checkout::Prompter& prompter);

  checkout::VerifiedLedger& verified();
  [[nodiscard]] sys::DirectoryLock lock_current() { return verified().lock_current(prompter_); }
  checkout::CommitOptions& signing() { return signing_; }

  bool is_offline = false;
  std::function<void()> on_share;

  Time now() override;
  Findings fetch() override;
  void share() override;
  Findings check_signer() override;
  Revocations revocations() override;
  const ledger::Entries& entries() override { return verified().judgement().valid; }
  const ledger::Inventory& inventory() override { return verified().inventory(); }
  Findings check_current(bool binding) override;
  void require_signer(ledger::Role role, bool prove) override;
  void agree(const std::string& question) override;
  ledger::Entries record(const Edit& edit, Asking asking) override;

 private:
  Revocations gather();

  checkout::OpenOptions how_;
  checkout::CommitOptions signing_;
  checkout::Prompter& prompter_;
  std::optional<checkout::VerifiedLedger> verified_;
  Findings fetch_failure_;
};

}  // namespace certledger::deploy
