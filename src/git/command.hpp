// What only the git program answers reliably: libgit2 cannot read sparse or split indexes, and
// does not follow all of git's ways to configure a setting.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "git/repository.hpp"

namespace certledger::git {

struct IndexEntry {
  std::string path;
  ObjectId blob;
  int stage = 0;          // 1 to 3 in a conflict.
  bool left_out = false;  // Of the working tree, by a sparse checkout.
};

// The regular files in the index.
std::vector<IndexEntry> read_index(const Repository& repository);
// The files that git counts as conflicted until they are staged, whatever they hold by now.
std::set<std::filesystem::path> unmerged_files(const Repository& repository);
void stage(const Repository& repository, const std::filesystem::path& file);
// The command that goes on with a merge, a rebase or the like that has stopped, if one has.
std::optional<std::string> command_to_go_on(const Repository& repository);
// The files that are neither tracked nor ignored.
std::vector<std::string> untracked_files(const Repository& repository);
// The tracked files that have changed here, committed or not, and that `theirs` lacks in that form.
// `patterns` are git's pathspecs, from the top of the work tree, as are the results.
std::vector<std::string> changed_only_here(const Repository& repository, const ObjectId& theirs,
                                           const std::vector<std::string>& patterns);
// These three take a path from the top of the work tree. A file in the index is not ignored.
bool is_ignored(const Repository& repository, const std::string& path);
std::optional<std::string> attribute_of(const Repository& repository, const std::string& path,
                                        const std::string& name);
// The blob as a checkout would write it there.
std::string checked_out(const Repository& repository, const std::string& path,
                        const ObjectId& blob);
// The settings in force in a directory, by lower-case name. None if git is not installed.
std::map<std::string, std::string> git_settings(const std::filesystem::path& directory);
// Honours core.hooksPath. `directory` is the top of a work tree, or a bare repository.
std::filesystem::path hooks_directory(const std::filesystem::path& directory);

}  // namespace certledger::git
