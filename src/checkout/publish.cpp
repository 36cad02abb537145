#include "checkout/publish.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "checkout/git_commit.hpp"
#include "git/remote.hpp"
#include "history/trees.hpp"
#include "ledger/order.hpp"

namespace certledger::checkout {
namespace {

constexpr int most_pushes = 6;

ledger::Entries lacking_in(const ledger::Document& document, ledger::Entries entries) {
  std::unordered_set<EntryId> held;
  for (const auto& entry : document.entries) held.insert(entry->id);
  std::erase_if(entries, [&](const auto& entry) { return !held.insert(entry->id).second; });
  return entries;
}

class Publisher {
 public:
  Publisher(ExaminedLedger& ledger, history::Archive& archive, bool head_is_ours,
            std::optional<ledger::Order> order, const Derive& derive)
      : ledger_(ledger),
        archive_(archive),
        repository_(archive.repository()),
        head_is_ours_(head_is_ours),
        order_(order),
        derive_(derive) {}

  // A refusal is a race if the branch has moved, and otherwise it is protected.
  Published run() {
    std::optional<ObjectId> refused_at;
    std::optional<ObjectId> records_refused_at;
    Strings said;
    for (int pushes = 0; pushes < most_pushes; ++pushes) {
      git::fetch_leading_branches(repository_);
      find_target();
      const bool is_protected = refused_at == target_.commit;
      const auto records = repository_.find("refs/remotes/" + remote_ + "/" + git::records_branch);
      if (is_protected && records_refused_at == records.value_or(ObjectId())) break;
      const auto branch =
          is_protected ? git::records_branch : target_.name.substr(remote_.size() + 1);
      const auto commit = is_protected ? commit_for_records(records) : commit_for_target();
      if (!commit) return {.awaits_merge_to = is_protected ? target_.name : "", .target = target_};
      const auto refusal = git::push_commit(repository_, remote_, *commit, branch);
      if (!refusal)
        return {remote_ + "/" + branch, is_protected ? target_.name : "",
                commit == repository_.head(), target_};
      said = *refusal;
      (is_protected ? records_refused_at : refused_at) =
          is_protected ? records.value_or(ObjectId()) : target_.commit;
    }
    throw refused(
        "push-failed",
        fmt::format("{} takes no push to {} or to {}", remote_,
                    target_.name.substr(remote_.size() + 1), git::records_branch),
        "fix what git reports, and run `certledger enforce --push`; or push the commit to a "
        "branch of your own, and open a pull request",
        said);
  }

 private:
  [[nodiscard]] ledger::Document ledger_at(const ObjectId& commit) const {
    return archive_.document(history::blob_at(repository_, commit, ledger_.file().path));
  }

  [[nodiscard]] bool head_follows(const ObjectId& commit) const {
    const auto head = repository_.head();
    return head_is_ours_ && head &&
           history::read_commit(repository_, *head).parents == git::ObjectIds{commit};
  }

  // The default branch, which every colleague's fetch reads. Where that lacks this ledger, the
  // upstream.
  void find_target() {
    const auto branches = repository_.branches();
    const auto remotes = git::leading_remotes(branches);
    std::vector<git::Revision> candidates;
    if (const auto main = git::remote_default_branch(branches)) candidates.push_back(*main);
    if (const auto upstream = repository_.find(branches.upstream);
        upstream && branches.upstream.starts_with("refs/remotes/"))
      candidates.push_back(
          {branches.upstream.substr(std::string_view("refs/remotes/").size()), *upstream});
    for (const auto& each : candidates) {
      const auto remote = std::ranges::find_if(
          remotes, [&](const auto& name) { return each.name.starts_with(name + "/"); });
      const bool has_ledger =
          std::ranges::count(ledger_at(each.commit).ledger_ids(), ledger_.id()) > 0;
      if (remote == remotes.end() || (!has_ledger && !head_follows(each.commit))) continue;
      remote_ = *remote;
      target_ = each;
      return;
    }
    throw refused("push-failed", "the remote has no branch with this ledger yet",
                  "push the branch that starts the ledger yourself, with `git push`");
  }

  std::optional<ObjectId> commit_for_target() {
    if (head_follows(target_.commit)) return repository_.head();
    return commit_of(ledger_.judgement().valid, target_.commit, std::nullopt);
  }

  // The branch of records keeps what it has, and takes in the target so that it merges cleanly.
  std::optional<ObjectId> commit_for_records(const std::optional<ObjectId>& records) {
    if (!records || repository_.commits_beyond({*records}, target_.commit).empty())
      return commit_for_target();
    const auto& own = ledger_.judgement().valid;
    if (lacking_in(ledger_at(*records), lacking_in(ledger_at(target_.commit), own)).empty())
      return std::nullopt;
    auto entries = own;
    for (const auto& each : archive_.owed(archive_.past({*records}), ledger_.id(), own))
      entries.push_back(each.entry);
    const bool has_target = repository_.commits_beyond({target_.commit}, *records).empty();
    return commit_of(entries, *records, has_target ? std::nullopt : std::optional(target_.commit));
  }

  // Its ledger is the target's with these entries. Other ledgers stay as the parent has them.
  std::optional<ObjectId> commit_of(const ledger::Entries& entries, const ObjectId& parent,
                                    const std::optional<ObjectId>& taken_in) {
    const auto there = ledger_at(target_.commit);
    const auto fresh = lacking_in(there, entries);
    auto pool = ledger_.signatures().check(there.entries).good;
    const auto before = ledger::judge(pool, ledger_.id()).valid;
    pool.insert(pool.end(), fresh.begin(), fresh.end());
    auto files = derive_(target_.commit, before, ledger::judge(pool, ledger_.id()).valid);
    if (fresh.empty() && files.empty()) return std::nullopt;
    files[ledger_.file().path] = ledger::with_entries(there, fresh, order_);
    return git::commit_with(repository_, parent, taken_in, files, commit_message(fresh));
  }

  ExaminedLedger& ledger_;
  history::Archive& archive_;
  const git::Repository& repository_;
  bool head_is_ours_;
  std::optional<ledger::Order> order_;
  const Derive& derive_;
  std::string remote_;
  git::Revision target_;
};

}  // namespace

Published publish(ExaminedLedger& ledger, bool head_is_ours, std::optional<ledger::Order> order,
                  const Derive& derive) {
  if (!ledger.archive || git::leading_remotes(ledger.archive->repository().branches()).empty()) {
    throw refused("push-failed", "this repository has no remote",
                  "add one with `git remote add origin URL`, or use --commit");
  }
  return Publisher(ledger, *ledger.archive, head_is_ours, order, derive).run();
}

}  // namespace certledger::checkout
