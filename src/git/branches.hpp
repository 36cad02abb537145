// Which branches speak for a project. Git records a remote's default branch only in a clone, and
// does not notice when it is renamed, so the customary names count as well.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "git/object_store.hpp"

namespace certledger::git {

struct Reference {
  std::string name;  // In full.
  ObjectId object;
  std::string target;  // Of a symbolic reference.
};

struct Branches {
  Strings remotes;
  std::vector<Reference> references;  // The local branches, and the fetched ones.
  std::string head_ref;               // Empty when detached.
  std::string upstream;               // The full name of the branch that HEAD's pulls from.
  std::string initial;                // init.defaultBranch.
};

// Where --push sends the ledger's entries when the default branch is protected.
constexpr const char* records_branch = "certledger/records";

// The main remotes, and the one that HEAD's branch pulls from.
Strings leading_remotes(const Branches& branches);
// The names under which a remote may have a leading branch, or the branch of records.
Strings leading_names(const Branches& branches, const std::string& remote);
std::vector<Revision> records_branches(const Branches& branches);

// Of origin, or else of upstream, or else of another remote.
std::optional<Revision> remote_default_branch(const Branches& branches);

struct UpstreamBranches {
  // What may be a default branch, here or on any remote, and where HEAD's branch is pulled from or
  // pushed to. No two have the same commit.
  std::vector<Revision> branches;
  // Main remotes whose default branch is not known. It could be any of theirs, so all are above.
  Strings unknown;
};
UpstreamBranches upstream_branches(const Branches& branches);

}  // namespace certledger::git
