// Whether a change to the configuration here would also change another root module.
#pragma once

#include <set>

#include "base/error.hpp"
#include "wiring/sources.hpp"

namespace certledger::deploy {

// Refuses to change a file that is a link, that a link leads to, or that lies outside the
// repository. A child module is made to be shared, so for one that others call this only warns.
// `own_folders` are the root module here and its children.
Findings check_shared_files(const wiring::FileChanges& changes, const std::set<Path>& own_folders,
                            const std::set<Path>& changed_inputs);

}  // namespace certledger::deploy
