#include "git/branches.hpp"

#include <algorithm>
#include <string_view>

namespace certledger::git {
namespace {

constexpr std::string_view local_prefix = "refs/heads/";
constexpr std::string_view fetched_prefix = "refs/remotes/";

std::string prefix_of(const std::string& remote) {
  return std::string(fetched_prefix) + remote + "/";
}

std::string without(std::string_view prefix, const std::string& name) {
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

Revision revision_of(const Reference& reference) {
  const auto& name = reference.target.empty() ? reference.name : reference.target;
  return {without(name.starts_with(local_prefix) ? local_prefix : fetched_prefix, name),
          reference.object};
}

const Reference* named(const Branches& branches, const std::string& name) {
  const auto found = std::ranges::find(branches.references, name, &Reference::name);
  return found == branches.references.end() ? nullptr : &*found;
}

// Some CI systems fetch into these two names without configuring a remote.
Strings remotes_in_order(const Branches& branches) {
  Strings remotes{"origin", "upstream"};
  remotes.insert(remotes.end(), branches.remotes.begin(), branches.remotes.end());
  return remotes;
}

Strings default_names(const Branches& branches) {
  Strings names{"HEAD", "main", "master", "trunk"};
  for (const auto& remote : remotes_in_order(branches)) {
    const auto* head = named(branches, prefix_of(remote) + "HEAD");
    if (head != nullptr && !head->target.empty())
      names.push_back(without(prefix_of(remote), head->target));
  }
  if (!branches.initial.empty()) names.push_back(branches.initial);
  return names;
}

const Reference* default_of(const Branches& branches, const std::string& remote) {
  for (const auto& name : default_names(branches)) {
    if (const auto* reference = named(branches, prefix_of(remote) + name)) return reference;
  }
  return nullptr;
}

// Beside origin or upstream, another remote is a colleague's or a vendor's.
Strings main_remotes(const Branches& branches) {
  auto remotes = branches.remotes;
  std::erase_if(remotes, [](const auto& name) { return name != "origin" && name != "upstream"; });
  return remotes.empty() ? branches.remotes : remotes;
}

}  // namespace

Strings leading_remotes(const Branches& branches) {
  auto remotes = main_remotes(branches);
  for (const auto& remote : branches.remotes) {
    if (branches.upstream.starts_with(prefix_of(remote)) &&
        std::ranges::count(remotes, remote) == 0)
      remotes.push_back(remote);
  }
  return remotes;
}

Strings leading_names(const Branches& branches, const std::string& remote) {
  auto names = default_names(branches);
  std::erase(names, "HEAD");
  names.emplace_back(records_branch);
  if (!branches.head_ref.empty()) names.push_back(without(local_prefix, branches.head_ref));
  if (branches.upstream.starts_with(prefix_of(remote)))
    names.push_back(without(prefix_of(remote), branches.upstream));
  return names;
}

std::vector<Revision> records_branches(const Branches& branches) {
  std::vector<Revision> found;
  for (const auto& remote : leading_remotes(branches)) {
    if (const auto* reference = named(branches, prefix_of(remote) + records_branch))
      found.push_back(revision_of(*reference));
  }
  return found;
}

std::optional<Revision> remote_default_branch(const Branches& branches) {
  for (const auto& remote : remotes_in_order(branches)) {
    if (const auto* reference = default_of(branches, remote)) return revision_of(*reference);
  }
  return std::nullopt;
}

UpstreamBranches upstream_branches(const Branches& branches) {
  UpstreamBranches leads;
  const auto add = [&](const Reference* reference) {
    if (reference != nullptr &&
        std::ranges::count(leads.branches, reference->object, &Revision::commit) == 0)
      leads.branches.push_back(revision_of(*reference));
  };
  add(named(branches, branches.upstream));
  auto names = default_names(branches);
  if (!branches.head_ref.empty()) names.push_back(without(local_prefix, branches.head_ref));
  for (const auto& remote : remotes_in_order(branches)) {
    for (const auto& name : names) add(named(branches, prefix_of(remote) + name));
  }
  for (const auto& name : names) add(named(branches, std::string(local_prefix) + name));
  for (const auto& remote : main_remotes(branches)) {
    if (default_of(branches, remote) != nullptr) continue;
    leads.unknown.push_back(remote);
    for (const auto& reference : branches.references) {
      if (reference.name.starts_with(prefix_of(remote))) add(&reference);
    }
  }
  return leads;
}

}  // namespace certledger::git
