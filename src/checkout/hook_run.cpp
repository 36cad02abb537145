#include "checkout/hook_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.hpp"
#include "checkout/push.hpp"
#include "git/command.hpp"
#include "history/filters.hpp"
#include "history/ledger_tree.hpp"
#include "system/process.hpp"
#include "wiring/list_form.hpp"

namespace certledger::checkout {
namespace {

// The pre-commit framework has read the input itself, and passes on one update.
RefUpdate update_from_framework(const git::Repository& repository, const std::string& ref) {
  const auto pushed = sys::environment("PRE_COMMIT_LOCAL_BRANCH").value_or("HEAD");
  const auto from = sys::environment("PRE_COMMIT_FROM_REF");
  return {ref, from ? repository.resolve(*from).commit : ObjectId(),
          repository.resolve(sys::environment("PRE_COMMIT_TO_REF").value_or(pushed)).commit};
}

// pre-push gets "LOCAL-REF NEW REMOTE-REF OLD" for each reference, and pre-receive "OLD NEW REF".
std::vector<RefUpdate> read_updates(const git::Repository& repository, bool server) {
  std::vector<RefUpdate> updates;
  const auto input = sys::read_input("-", limits::input_bytes);
  for (const auto line : split(input, '\n')) {
    const auto fields = words(line);
    if (fields.empty()) continue;
    const auto last = fields.size() - 1;
    const auto before = last < 2 ? std::nullopt : ObjectId::parse(fields[server ? 0 : last]);
    const auto after = last < 2 ? std::nullopt : ObjectId::parse(fields[server ? 1 : last - 2]);
    if (!before || !after)
      throw bad_input("standard input is not what git gives this hook",
                      "let git run it, with its input passed on");
    updates.push_back({std::string(fields[server ? last : last - 1]), *before, *after});
  }
  const auto ref = sys::environment("PRE_COMMIT_REMOTE_BRANCH");
  if (updates.empty() && ref && !server) updates.push_back(update_from_framework(repository, *ref));
  return updates;
}

std::string default_ref(const git::Repository& repository, bool server) {
  if (server) return repository.head_ref();
  const auto remote = repository.remote_default_branch();
  return remote ? "refs/heads/" + remote->name.substr(remote->name.find('/') + 1) : "";
}

// The way out: every ledger goes, and a file of this name carries their lists on.
constexpr const char* kept_list_name = "kept-revocations.auto.tfvars.json";

std::vector<ObjectId> kept_lists(history::Archive& archive, const std::optional<ObjectId>& commit) {
  std::vector<ObjectId> blobs;
  const auto consider = [&](const Path& path, const ObjectId& blob) {
    if (path.filename() == kept_list_name) blobs.push_back(blob);
  };
  if (commit) {
    const history::Names names{kept_list_name};
    for (const auto& file : history::files_of(archive.objects(), *commit, &names))
      consider(file.path, file.after);
  } else {
    for (const auto& entry : git::read_index(archive.repository()))
      consider(entry.path, entry.blob);
  }
  return blobs;
}

// Whether `commit`, or else the index, has such files with all that the ledgers of `before` list.
bool keeps_every_revocation(history::Archive& archive, const std::optional<ObjectId>& commit,
                            const ObjectId& before) {
  const auto blobs = kept_lists(archive, commit);
  if (blobs.empty()) return false;
  std::set<Thumbprint> kept;
  for (const auto& blob : blobs)
    kept.merge(wiring::read_variables(std::string(archive.objects().read(blob).bytes)).listed);
  return std::ranges::all_of(history::tree_of_commit(archive, before).files, [&](const auto& file) {
    const auto inventory = ledger::take_inventory(file.verification.judgement.valid, sys::now());
    return !has_errors(file.verification.findings) &&
           std::ranges::all_of(inventory.with(ledger::Standing::revoked), [&](const auto* record) {
             return kept.contains(record->thumbprint);
           });
  });
}

Findings check_update(const git::Repository& repository, history::Archive& archive,
                      const RefUpdate& update, const std::string& branch, const history::Pin& pin) {
  std::vector<git::Revision> bases;
  if (!update.before.is_zero()) {
    if (!repository.find(update.before.hex())) {
      throw cannot_check(
          fmt::format(
              "the remote's {} has commits that are not here, so this push could lose entries",
              branch),
          "run `git fetch`, and merge or rebase");
    }
    bases.push_back({"the remote's " + branch, update.before});
  }
  const bool deleted = update.after.is_zero();
  const auto tree =
      deleted ? history::LedgerTree() : history::tree_of_commit(archive, update.after);
  if (!deleted && !bases.empty() && tree.files.empty() && !pin.id &&
      repository.commits_beyond({update.before}, update.after).empty() &&
      keeps_every_revocation(archive, update.after, update.before))
    return {};
  auto findings = history::check_tree(archive, tree, bases, pin);
  if (!has_errors(findings)) return findings;
  const bool forced =
      !bases.empty() &&
      (deleted || !repository.commits_beyond({update.before}, update.after).empty());
  findings.push_back(push_refused(branch, forced));
  return findings;
}

// A server has no working tree, so there a path is one in the repository.
history::Pin pin_of(const git::Repository& repository, const OpenOptions& options, bool server) {
  if (!options.path) return {options.pinned_id, {}};
  if (server) return {options.pinned_id, options.path->lexically_normal().string()};
  const auto path =
      sys::path_within(repository.work_tree(), sys::real_path(find_ledger(options).value_or("")));
  return path ? history::Pin{options.pinned_id, path} : history::Pin();
}

Findings check_commit(history::Archive& archive, const history::Pin& pin) {
  const auto tree = history::tree_of_index(archive);
  auto findings = history::check_tree(archive, tree, {}, pin);
  for (const auto& tip : tree.tips) {
    if (tree.files.empty() && !pin.id && keeps_every_revocation(archive, std::nullopt, tip))
      continue;
    append(findings, history::check_deletions(archive, tree, {"commit " + tip.brief(), tip},
                                              history::Holder::ancestor));
  }
  return findings;
}

}  // namespace

Findings run_hook(Hook hook, const OpenOptions& options, Prompter& prompter) {
  const bool server = hook == Hook::receive;
  const auto repository =
      server ? git::Repository::of_hook() : require_repository(sys::current_directory());
  history::Archive archive(repository, !options.no_cache, prompter.progress());
  if (options.path) archive.follow(options.path->string());
  const auto pin = pin_of(repository, options, server);
  if (!server) history::refuse_filtered_ledgers(archive);
  Findings findings;
  if (hook == Hook::commit) {
    findings = check_commit(archive, pin);
  } else {
    for (const auto& update : read_updates(repository, server)) {
      if (const auto branch = guarded_branch(update, default_ref(repository, server)))
        append(findings, check_update(repository, archive, update, *branch, pin));
    }
  }
  archive.save();
  return findings;
}

}  // namespace certledger::checkout
