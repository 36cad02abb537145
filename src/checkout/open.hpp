// The one load-and-verify: reads the ledger, checks the file and its history, and says what it
// means. Whatever signs or emits takes a VerifiedLedger, which only a passed check can make.
#pragma once

#include <optional>
#include <string>

#include "checkout/locate.hpp"
#include "checkout/succession.hpp"
#include "checkout/terragrunt_copy.hpp"
#include "ledger/inventory.hpp"

namespace certledger::checkout {

// A ledger and what is wrong with it, for the commands that report on one or repair it.
class ExaminedLedger {
 public:
  // Throws only when it cannot check.
  ExaminedLedger(OpenOptions how, Prompter& prompter);

  [[nodiscard]] const Findings& findings() const { return findings_; }
  [[nodiscard]] const ledger::Inventory& inventory() const { return inventory_; }
  [[nodiscard]] const ledger::Judgement& judgement() const { return file_.verification.judgement; }
  [[nodiscard]] const history::LedgerFile& file() const { return file_; }
  [[nodiscard]] EntryId id() const { return file_.verification.id.value_or(EntryId()); }
  ledger::Signatures& signatures() { return archive ? archive->signatures() : own_signatures_; }

  // Revocations that other branches, the reflog or a successor have, and the file lacks. With
  // `binding` that is an error, since a list made without them lets revoked people in again.
  Findings check_not_behind(bool binding);
  // Refuses a copy of the ledger.
  void require_writable() const { copy_.require_writable(); }
  // Refuses that too, and if something else has changed the file since it was read.
  void replace(const std::string& text);

  OpenOptions options;
  Time now;
  Path named;                                 // Absolute.
  Path path;                                  // The same, through any symbolic link.
  std::optional<std::string> bytes;           // Nothing if the file is gone.
  std::optional<git::Repository> repository;  // These two are absent under --no-history.
  std::optional<history::Archive> archive;
  history::Ancestry ancestry;
  history::HistoryCheck history_check;

 protected:
  // `findings` has the same as warnings.
  [[nodiscard]] Findings check_not_replaced() const;

  // Takes in what `replace` wrote. Returns false if someone else has changed the file.
  bool read_own_writes();

 private:
  void open_archive(const Progress& progress);
  void read();
  history::Changes load(const Progress& progress);
  void check_history(const history::Changes& past);
  void check_nothing_is_hidden(const history::Changes& past);
  void check_link(const Progress& progress);
  void check_other_ledgers();

  std::optional<sys::DirectoryLock> lock_;
  TerragruntCopy copy_;
  history::LedgerFile file_;
  ledger::Inventory inventory_;
  Relatives relatives_;
  Findings findings_;
  std::optional<std::string> written_;
  ledger::Signatures own_signatures_;
};

class VerifiedLedger : public ExaminedLedger {
 public:
  // Refuses a ledger that fails, or that was replaced. Its findings are then only warnings.
  static VerifiedLedger open(OpenOptions how, Prompter& prompter);
  // The same, but lets late entries pass, for the one change that settles them.
  static VerifiedLedger open_to_settle(OpenOptions how, Prompter& prompter);

  // For a run that writes several times and holds no lock in between: locks the ledger, and brings
  // this up to date. Its history is checked again only if someone else has changed it.
  [[nodiscard]] sys::DirectoryLock lock_current(Prompter& prompter);
  void take_own_writes() { read_own_writes(); }  // The caller still holds that lock.

 private:
  VerifiedLedger(OpenOptions how, Prompter& prompter);
};

}  // namespace certledger::checkout
