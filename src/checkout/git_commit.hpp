// What --commit does.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checkout/open.hpp"

namespace certledger::checkout {

// Nothing without history.
std::optional<ledger::Entries> uncommitted_entries(const ExaminedLedger& ledger);

// Its subject names the people.
std::string commit_message(const ledger::Entries& entries);

// Commits the ledger, and those of `derived` that exist and that git does not ignore. Returns the
// commit's short id, or nothing if nothing changed.
std::optional<std::string> commit_to_git(const ExaminedLedger& ledger,
                                         const std::vector<Path>& derived);

}  // namespace certledger::checkout
