// Revocations that no ancestor holds, and that the file should have all the same: the project's
// leading branches know of some, and the reflog of others.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "git/branches.hpp"
#include "history/rule.hpp"

namespace certledger::history {

// The leading branches that have commits that HEAD lacks.
git::UpstreamBranches branches_ahead(const Repository& repository);

// An error for each leading branch that revokes a certificate that the file does not, and a warning
// if a default branch is not there to ask.
Findings check_behind(Archive& archive, const LedgerFile& present);
Findings check_behind(Archive& archive, const LedgerFile& present,
                      const std::vector<Revision>& branches);

// The valid entries that the leading and the fetched branches have, and the file lacks.
ledger::Entries entries_elsewhere(Archive& archive, const LedgerFile& present);

// An error for the revocations that a recent rebase, reset or force push left out without a word.
Findings check_reflog(Archive& archive, const LedgerFile& present);
// The commits that hold those, and the entries themselves.
ObjectIds dropping_commits(Archive& archive, const LedgerFile& present);
std::vector<EntryId> dropped_revocations(Archive& archive, const LedgerFile& present);

// Entries that were withdrawn on purpose, which neither the reflog nor the index is to bring back.
class Withdrawn {
 public:
  explicit Withdrawn(const Repository& repository);
  [[nodiscard]] bool has(const EntryId& id) const;
  void note(const std::string& id_prefix);

 private:
  std::filesystem::path path_;
  std::string prefixes_;
};

}  // namespace certledger::history
