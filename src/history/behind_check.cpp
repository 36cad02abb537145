#include "history/behind_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "git/remote.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace certledger::history {
namespace {

constexpr std::int64_t reflog_days = 30;
constexpr std::size_t most_replays = 20;

using Revoked = std::unordered_set<std::string>;  // By ledger::revoked_by.

Revoked revoked_in(const LedgerFile& present) {
  Revoked revoked;
  for (const auto& entry : present.verification.judgement.valid) {
    if (is_revocation(entry->action())) revoked.insert(revoked_by(entry->statement));
  }
  return revoked;
}

// Those of `committed` that revoke something more, which is then added to `revoked`.
std::vector<CommittedEntry> further_revocations(std::vector<CommittedEntry> committed,
                                                Revoked& revoked) {
  std::erase_if(committed, [&](const CommittedEntry& each) {
    return !is_revocation(each.entry->action()) ||
           !revoked.insert(revoked_by(each.entry->statement)).second;
  });
  return committed;
}

Strings described(const std::vector<CommittedEntry>& committed) {
  Strings lines;
  for (const auto& each : committed) lines.push_back(describe(*each.entry));
  return abridged(lines, 20);
}

// The valid entries in the history of `tip` that the file lacks.
std::vector<CommittedEntry> only_on(Archive& archive, const LedgerFile& present,
                                    const Revision& branch) {
  const auto& tip = branch.commit;
  const auto past = archive.past({tip});
  const auto own = present.verification.id.value_or(EntryId());
  auto committed = archive.owed(past, own, present.verification.signed_entries);
  // A newcomer's own ledger may stand here where the branch has the team's.
  const auto there =
      archive.scanned({{tip, {}, present.path, {}, blob_at(archive.objects(), tip, present.path)}});
  const auto& blob = there.front().after;
  if (!blob.is_zero() && archive.version(blob).ranges.empty() &&
      archive.objects().size_of(blob) > 0) {
    throw cannot_check(
        fmt::format("what {} has at {} cannot be read as a ledger, so it may have revocations that "
                    "this checkout lacks",
                    branch.name, present.path),
        fmt::format(
            "run `git merge {}`, and verify the result (--allow-behind makes a list anyway)",
            shell_word(branch.name)));
  }
  for (const auto& id : archive.version(blob).ledgers) {
    if (id != own) std::ranges::move(archive.owed(past, id, {}), std::back_inserter(committed));
  }
  return committed;
}

Finding unknown_default_branch(const std::string& remote) {
  return warning("default-branch-unknown",
                 fmt::format("the default branch of {} is not here to compare with, so it may have "
                             "revocations that this checkout lacks",
                             remote),
                 fmt::format("run `git remote set-branches {0} '*'`, `git fetch {0}` and "
                             "`git remote set-head {0} --auto`; if {0} is still empty, push to it",
                             shell_word(remote)));
}

// A rebase, a cherry-pick, a reset or a force push: the commit that it left, and what took its
// place.
struct Replay {
  std::string kind;
  ObjectId source;
  ObjectId result;
};

std::string verb(const ReflogEntry& entry) {
  return entry.message.substr(0, entry.message.find(": "));
}

// The newest entry comes first. What a reset takes back may be in the commit that follows it.
std::optional<Replay> rewrite_at(const std::vector<ReflogEntry>& log,
                                 std::vector<ReflogEntry>::const_iterator at) {
  if (at->before == at->after || at->before.is_zero()) return std::nullopt;
  if (verb(*at) == "commit (amend)") return Replay{"commit --amend", at->before, at->after};
  if (verb(*at) != "reset") return std::nullopt;
  const bool is_committed_again = at != log.begin() && verb(*(at - 1)) == "commit";
  return Replay{"reset", at->before, is_committed_again ? (at - 1)->after : at->after};
}

std::vector<Replay> recent_replays(const std::vector<ReflogEntry>& log) {
  const auto subject = [&](const ReflogEntry& entry) {
    return entry.message.substr(verb(entry).size());
  };
  const auto oldest = sys::now().plus_days(-reflog_days);
  std::vector<Replay> replays;
  for (auto at = log.begin(); at != log.end() && replays.size() < most_replays; ++at) {
    if (at->time < oldest) continue;
    if (const auto rewrite = rewrite_at(log, at)) replays.push_back(*rewrite);
    const bool picked = verb(*at) == "cherry-pick" || verb(*at) == "commit (cherry-pick)";
    if (!picked && !verb(*at).ends_with("(finish)") && verb(*at) != "rebase finished") continue;
    // The reflog does not name a cherry-pick's source, but has one's own commit of that subject.
    const auto origin = std::find_if(at + 1, log.end(), [&](const ReflogEntry& entry) {
      return picked ? verb(entry) == "commit" && subject(entry) == subject(*at)
                    : verb(entry).ends_with("(start)");
    });
    if (origin != log.end())
      replays.push_back(
          {picked ? "cherry-pick" : "rebase", picked ? origin->after : origin->before, at->after});
  }
  return replays;
}

std::vector<Replay> force_pushes(const Repository& repository) {
  const auto main = repository.remote_default_branch();
  std::vector<Replay> replays;
  if (!main) return replays;
  for (const auto& tip : git::former_tips(repository, main->name)) {
    if (tip != main->commit && repository.find(tip.hex()) &&
        !repository.commits_beyond({tip}, main->commit).empty())
      replays.push_back({"force push", tip, main->commit});
  }
  return replays;
}

std::vector<CommittedEntry> dropped_by(const Replay& replay, Archive& archive,
                                       const LedgerFile& present, const EntryId& id) {
  const auto& objects = archive.objects();
  const auto beyond_present = [&](const ObjectId& commit) {
    const auto file =
        archive.scanned({{commit, {}, present.path, {}, blob_at(objects, commit, present.path)}});
    return archive.owed(file, id, present.verification.signed_entries);
  };
  auto revoked = revoked_in(present);
  auto dropped = further_revocations(beyond_present(replay.source), revoked);
  if (dropped.empty()) return dropped;
  ObjectIds innocent{replay.result};
  if (replay.kind == "cherry-pick") {
    for (const auto& parent : read_commit(objects, replay.source).parents)
      innocent.push_back(parent);
  }
  for (const auto& commit : innocent) {
    for (const auto& kept : beyond_present(commit)) {
      std::erase_if(dropped,
                    [&](const CommittedEntry& each) { return each.entry->id == kept.entry->id; });
    }
  }
  return dropped;
}

struct ReplayLoss {
  Replay replay;
  std::vector<CommittedEntry> dropped;
};

std::vector<ReplayLoss> replay_losses(Archive& archive, const LedgerFile& present) {
  if (!present.verification.id) return {};
  const auto& repository = archive.repository();
  std::vector<ReplayLoss> losses;
  auto replays = recent_replays(repository.reflog());
  std::ranges::move(force_pushes(repository), std::back_inserter(replays));
  for (const auto& replay : replays) {
    // The reflog outlives the commits that it names.
    if (!repository.find(replay.source.hex()) || !repository.find(replay.result.hex())) continue;
    auto dropped = dropped_by(replay, archive, present, *present.verification.id);
    std::erase_if(dropped, [&](const CommittedEntry& each) {
      return Withdrawn(repository).has(each.entry->id);
    });
    if (!dropped.empty()) losses.push_back({replay, std::move(dropped)});
  }
  return losses;
}

}  // namespace

git::UpstreamBranches branches_ahead(const Repository& repository) {
  auto leads = git::upstream_branches(repository.branches());
  // What an ancestor holds is owed already.
  if (const auto head = repository.head()) {
    std::erase_if(leads.branches, [&](const Revision& lead) {
      return lead.commit == *head || repository.commits_beyond({lead.commit}, *head).empty();
    });
  }
  return leads;
}

Findings check_behind(Archive& archive, const LedgerFile& present) {
  const auto leads = branches_ahead(archive.repository());
  auto findings = check_behind(archive, present, leads.branches);
  for (const auto& remote : leads.unknown) findings.push_back(unknown_default_branch(remote));
  return findings;
}

Findings check_behind(Archive& archive, const LedgerFile& present,
                      const std::vector<Revision>& branches) {
  if (!present.verification.id || branches.empty()) return {};
  auto revoked = revoked_in(present);
  Findings findings;
  for (const auto& branch : branches) {
    const auto lacking = further_revocations(only_on(archive, present, branch), revoked);
    if (lacking.empty()) continue;
    findings.push_back(
        failure("behind",
                fmt::format("this checkout is behind {}, which has {} that it lacks", branch.name,
                            counted(lacking.size(), "revocation")),
                fmt::format("run `git merge {}`: a list made here would let them in again "
                            "(--allow-behind makes it anyway)",
                            shell_word(branch.name)),
                described(lacking)));
  }
  return findings;
}

std::vector<EntryId> dropped_revocations(Archive& archive, const LedgerFile& present) {
  std::vector<EntryId> ids;
  for (const auto& loss : replay_losses(archive, present)) {
    for (const auto& each : loss.dropped) ids.push_back(each.entry->id);
  }
  return ids;
}

ObjectIds dropping_commits(Archive& archive, const LedgerFile& present) {
  ObjectIds commits;
  for (const auto& loss : replay_losses(archive, present)) commits.push_back(loss.replay.source);
  return commits;
}

ledger::Entries entries_elsewhere(Archive& archive, const LedgerFile& present) {
  const auto& repository = archive.repository();
  ObjectIds tips;
  for (const auto& branch : branches_ahead(repository).branches) tips.push_back(branch.commit);
  for (const auto& reference : repository.references("refs/remotes/"))
    tips.push_back(reference.commit);
  ledger::Entries entries;
  for (const auto& committed :
       archive.owed(archive.past(tips), present.verification.id.value_or(EntryId()),
                    present.verification.signed_entries))
    entries.push_back(committed.entry);
  return entries;
}

Findings check_reflog(Archive& archive, const LedgerFile& present) {
  Findings findings;
  for (const auto& [replay, dropped] : replay_losses(archive, present)) {
    findings.push_back(
        failure("dropped-revocation",
                fmt::format("a {} has dropped {} that commit {} holds", replay.kind,
                            counted(dropped.size(), "revocation"), replay.source.brief()),
                fmt::format("`certledger repair --base {}` restores what is missing; if you meant "
                            "it, `certledger repair --drop {}` withdraws it",
                            replay.source.brief(), dropped.front().entry->id.brief()),
                described(dropped)));
  }
  return findings;
}

Withdrawn::Withdrawn(const Repository& repository)
    : path_(state_path(repository, "withdrawn")),
      prefixes_(sys::read_file_if_exists(path_, limits::input_bytes).value_or("")) {}

bool Withdrawn::has(const EntryId& id) const {
  return std::ranges::any_of(words(prefixes_),
                             [&](std::string_view prefix) { return id.hex().starts_with(prefix); });
}

void Withdrawn::note(const std::string& id_prefix) {
  prefixes_ += id_prefix + "\n";
  sys::write_scratch_file(path_, prefixes_);
}

}  // namespace certledger::history
