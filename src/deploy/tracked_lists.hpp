// Keeps the lists that git tracks in step with the ledger that they are derived from.
#pragma once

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

// Those that git tracks in this ledger's repository.
std::vector<Path> tracked_variable_files(const Path& ledger);
// Brings the ledger's lists among `paths` up to date, after a command has changed the ledger from
// the text `before`. An entry that the ledger never revoked stays.
RewrittenLists rewrite_lists(const std::vector<Path>& paths, const checkout::VerifiedLedger& ledger,
                             std::string before);

}  // namespace certledger::deploy
