// Fetching and pushing, through the user's own git. Neither touches the work tree or the index, and
// neither waits for a password unless there is a terminal.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "git/repository.hpp"

namespace certledger::git {

// Brings up to date the upstream, the default branch and the branch of records, of each leading
// remote. With no remote it does nothing.
void fetch_leading_branches(const Repository& repository);

// Where a fetched branch stood before, newest first, as far as its reflog remembers.
ObjectIds former_tips(const Repository& repository, const std::string& branch);

// A commit that changes these files, by their paths. No branch moves. It merges `taken_in` too,
// unless both sides have changed some other file.
ObjectId commit_with(const Repository& repository, const ObjectId& parent,
                     const std::optional<ObjectId>& taken_in,
                     const std::map<std::string, std::string>& files, const std::string& message);

// It never forces. Returns what git said if the push was refused, and throws if there was no
// answer.
std::optional<Strings> push_commit(const Repository& repository, const std::string& remote,
                                   const ObjectId& commit, const std::string& branch);

}  // namespace certledger::git
