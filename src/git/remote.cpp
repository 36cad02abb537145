#include "git/remote.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "git/command.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "system/terminal.hpp"

namespace certledger::git {
namespace {

constexpr std::int64_t fetch_seconds = 15;
constexpr std::int64_t push_seconds = 30;  // Hooks run on both sides.
constexpr std::string_view heads_prefix = "refs/heads/";

using Environment = std::map<std::string, std::optional<std::string>>;

sys::Outcome run_in(const Repository& repository, Strings words, Environment environment = {},
                    std::optional<std::int64_t> seconds = {}) {
  words.insert(words.begin(), "git");
  return sys::run({.arguments = std::move(words),
                   .directory = repository.work_tree(),
                   .environment = std::move(environment),
                   .errors = sys::Stream::capture,
                   .time_limit = seconds});
}

sys::Outcome run_remotely(const Repository& repository, Strings words, std::int64_t seconds) {
  Environment environment;
  if (!sys::is_terminal(STDIN_FILENO) && !sys::is_terminal(STDERR_FILENO)) {
    environment = {{"GIT_TERMINAL_PROMPT", "0"},
                   {"GCM_INTERACTIVE", "never"},
                   {"SSH_ASKPASS", sys::environment("SSH_ASKPASS").value_or("false")},
                   {"SSH_ASKPASS_REQUIRE", "force"}};
  }
  return run_in(repository, std::move(words), std::move(environment), seconds);
}

Strings what_git_said(const sys::Outcome& outcome) {
  Strings lines;
  for (const auto line : split(outcome.errors, '\n')) {
    if (!trim(line).empty() && !line.starts_with("hint:")) lines.emplace_back(trim(line));
  }
  if (outcome.timed_out) lines.emplace_back("it did not answer in time");
  if (!outcome.started) lines.emplace_back("git is not installed");
  return abridged(lines, 6);
}

Error fetch_failed(const std::string& remote, const sys::Outcome& outcome) {
  return {
      Status::cannot_check,
      {failure("fetch-failed",
               fmt::format("cannot fetch from {}, so a colleague's revocation may be missing here",
                           remote),
               fmt::format(
                   "make `git fetch {}` work without a question; a job that cannot fetch says so "
                   "with --offline",
                   shell_word(remote)),
               what_git_said(outcome))}};
}

struct Advertised {
  std::map<std::string, ObjectId> branches;
  std::string default_branch;
};

Advertised ask_for_branches(const Repository& repository, const std::string& remote,
                            const Strings& names) {
  Strings command{"ls-remote", "--symref", "--", remote, "HEAD"};
  for (const auto& name : names) command.push_back(std::string(heads_prefix) + name);
  const auto outcome = run_remotely(repository, command, fetch_seconds);
  if (!outcome.succeeded) throw fetch_failed(remote, outcome);
  Advertised found;
  for (const auto line : split(outcome.output, '\n')) {
    const auto parts = words(line);
    if (parts.size() == 3 && parts[2] == "HEAD" && parts[1].starts_with(heads_prefix))
      found.default_branch = parts[1].substr(heads_prefix.size());
    const auto id = parts.size() == 2 ? ObjectId::parse(parts[0]) : std::nullopt;
    if (id && parts[1].starts_with(heads_prefix))
      found.branches[std::string(parts[1].substr(heads_prefix.size()))] = *id;
    if (id && parts[1] == "HEAD" && !found.default_branch.empty())
      found.branches[found.default_branch] = *id;
  }
  return found;
}

// Asking first costs one round trip where nothing is new, and a branch that is gone is no error.
void fetch_from(const Repository& repository, const std::string& remote, const Branches& here) {
  const auto there = ask_for_branches(repository, remote, leading_names(here, remote));
  const auto prefix = "refs/remotes/" + remote + "/";
  const auto fetched = [&](const std::string& name) {
    const auto found = std::ranges::find(here.references, prefix + name, &Reference::name);
    return found == here.references.end() ? Reference() : *found;
  };
  Strings command{"fetch",        "--quiet",
                  "--no-tags",    "--no-recurse-submodules",
                  "--no-auto-gc", "--no-write-fetch-head",
                  "--",           remote};
  const auto bare = command.size();
  for (const auto& [name, id] : there.branches) {
    if (fetched(name).object != id)
      command.push_back(fmt::format("+{0}{1}:{2}{1}", heads_prefix, name, prefix));
  }
  if (command.size() > bare) {
    auto outcome = run_remotely(repository, command, fetch_seconds);
    // Another run in this clone may have been moving the same references.
    if (!outcome.succeeded && !outcome.timed_out)
      outcome = run_remotely(repository, command, fetch_seconds);
    if (!outcome.succeeded) throw fetch_failed(remote, outcome);
  }
  if (there.branches.contains(there.default_branch) &&
      fetched("HEAD").target != prefix + there.default_branch)
    run_in(repository, {"symbolic-ref", prefix + "HEAD", prefix + there.default_branch});
  if (!there.branches.contains(records_branch) && !fetched(records_branch).name.empty())
    run_in(repository, {"update-ref", "-d", prefix + records_branch});
}

}  // namespace

void fetch_leading_branches(const Repository& repository) {
  const auto here = repository.branches();
  for (const auto& remote : leading_remotes(here)) fetch_from(repository, remote, here);
}

ObjectIds former_tips(const Repository& repository, const std::string& branch) {
  const auto listing = run_in(repository, {"rev-list", "--walk-reflogs", "--max-count=20",
                                           "refs/remotes/" + branch, "--"})
                           .output;
  ObjectIds tips;
  for (const auto word : words(listing)) {
    if (const auto id = ObjectId::parse(word)) tips.push_back(*id);
  }
  // A clone starts no reflog, so its first tip is only the old side of the first entry.
  const auto first =
      run_in(repository, {"rev-parse", "--quiet", "--verify",
                          fmt::format("refs/remotes/{}@{{{}}}", branch, tips.size())});
  if (const auto id = ObjectId::parse(trim(first.output))) tips.push_back(*id);
  return tips;
}

ObjectId commit_with(const Repository& repository, const ObjectId& parent,
                     const std::optional<ObjectId>& taken_in,
                     const std::map<std::string, std::string>& files, const std::string& message) {
  const sys::TemporaryDirectory scratch;
  const auto plumb = [&](Strings command) {
    const auto outcome =
        run_in(repository, std::move(command), {{"GIT_INDEX_FILE", scratch.path() / "index"}});
    if (outcome.succeeded) return std::string(trim(outcome.output));
    throw refused("push-failed", "git cannot make the commit to push",
                  "fix what it reports, and run this command again", what_git_said(outcome));
  };
  if (taken_in) {
    plumb({"read-tree", "-m", "-i", "--aggressive",
           plumb({"merge-base", parent.hex(), taken_in->hex()}), parent.hex(), taken_in->hex()});
  } else {
    plumb({"read-tree", parent.hex()});
  }
  for (const auto& [path, text] : files) {
    scratch.write("blob", text);
    const auto blob = plumb({"hash-object", "-w", "--no-filters", scratch.path() / "blob"});
    plumb({"update-index", "--add", "--cacheinfo", "100644", blob, path});
    sys::remove_file(scratch.path() / "blob");
  }
  if (taken_in && !plumb({"ls-files", "--unmerged"}).empty())
    return commit_with(repository, parent, std::nullopt, files, message);
  Strings command{"commit-tree", plumb({"write-tree"}), "-m", message, "-p", parent.hex()};
  if (taken_in) command.insert(command.end(), {"-p", taken_in->hex()});
  if (trim(run_in(repository, {"config", "--bool", "commit.gpgSign"}).output) == "true")
    command.emplace_back("-S");
  return ObjectId::parse(plumb(command)).value_or(ObjectId());
}

std::optional<Strings> push_commit(const Repository& repository, const std::string& remote,
                                   const ObjectId& commit, const std::string& branch) {
  const auto outcome =
      run_remotely(repository,
                   {"push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--", remote,
                    fmt::format("{}:{}{}", commit.hex(), heads_prefix, branch)},
                   push_seconds);
  if (outcome.timed_out) {
    throw Error(Status::cannot_check, {failure("push-failed", remote + " did not answer the push",
                                               "run `certledger enforce --push` once it answers")});
  }
  if (!outcome.succeeded) return what_git_said(outcome);
  run_in(repository, {"update-ref", "refs/remotes/" + remote + "/" + branch, commit.hex()});
  return std::nullopt;
}

}  // namespace certledger::git
