// Keeps the lists that git tracks in step with the ledger that they are derived from.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "deploy/list_file.hpp"

namespace certledger::deploy {

struct RewrittenLists {
  std::vector<Path> paths;
  Findings warnings;
};

// A list that git tracks conflicts whenever two branches revoke. It is only derived from the
// ledger, so it is written again, with its own variable, shape and format. `examined` is the ledger
// as it was before its own repair, and holds the lock.
RewrittenLists repair_lists(const checkout::ExaminedLedger& examined, bool dry_run,
                            checkout::Prompter& prompter);

// How a merge or the like stands, once the repaired files are staged.
struct Resolution {
  std::vector<Path> staged;
  std::vector<Path> unmerged;  // The user's own conflicts.
  std::optional<std::string> next_command;
};
// Does nothing unless git counts the ledger or one of `lists` as conflicted.
Resolution stage_repaired(const checkout::ExaminedLedger& ledger, const std::vector<Path>& lists);

// Those that git tracks in this ledger's repository.
std::vector<Path> tracked_variable_files(const Path& ledger);
// The new text of a file, if it is one of the ledger's lists and the ledger's entries have changed
// from `before` to `after`. An entry that the ledger never revoked stays.
std::optional<std::string> rewritten_list(const Path& path, const std::string& old_text,
                                          const checkout::ExaminedLedger& ledger,
                                          const ledger::Entries& before,
                                          const ledger::Entries& after);

}  // namespace certledger::deploy
