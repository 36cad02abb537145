#include "deploy/sharing.hpp"

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "checkout/git_commit.hpp"
#include "crypto/crl.hpp"
#include "deploy/tracked_lists.hpp"
#include "git/command.hpp"
#include "history/trees.hpp"
#include "live/crl_files.hpp"
#include "live/crl_variable.hpp"
#include "system/files.hpp"

namespace certledger::deploy {

namespace {

// A CRL is signed, so it cannot be merged. Ours replaces the remote's only if it has all of that.
bool lists_all_of(const crypto::Crls& ours, const crypto::Crls& theirs) {
  std::set<std::pair<std::string, std::string>> listed;
  for (const auto& crl : ours) {
    for (const auto& entry : crl.entries) listed.emplace(crl.issuer, entry.serial);
  }
  return std::ranges::all_of(theirs, [&](const crypto::Crl& crl) {
    const auto is_newer = [&](const crypto::Crl& own) {
      return own.issuer == crl.issuer && own.this_update >= crl.this_update;
    };
    return std::ranges::any_of(ours, is_newer) &&
           std::ranges::all_of(crl.entries, [&](const auto& entry) {
             return listed.contains({crl.issuer, entry.serial});
           });
  });
}

checkout::Derive derived_files(const checkout::ExaminedLedger& ledger,
                               const git::Repository& repository, const std::set<Path>& files) {
  return [&](const ObjectId& base, const ledger::Entries& before, const ledger::Entries& merged) {
    std::map<std::string, std::string> derived;
    for (const auto& each : history::files_of(repository, base, nullptr)) {
      const auto path = repository.work_tree() / each.path;
      const bool is_list = is_variables_file(each.path);
      if (!is_list && !(files.contains(path) && contains(text_of(path), "X509 CRL"))) continue;
      const auto blob = repository.read(each.after);
      const std::string theirs(blob.bytes);
      if (!is_list) {
        const auto ours = text_of(path);
        if (ours != theirs && lists_all_of(crypto::read_crls(ours), crypto::read_crls(theirs)))
          derived[each.path] = ours;
      } else if (auto text = rewritten_list(path, theirs, ledger, before, merged)) {
        derived[each.path] = std::move(*text);
      }
    }
    return derived;
  };
}

std::set<Path> files_beside_the_crl(const live::CrlOptions& crl) {
  std::set<Path> files;
  if (crl.variable) files.insert(live::copy_of_delivered(crl.ledger_folder, *crl.variable));
  try {
    const auto crls = crl.file ? live::read_crl_file(*crl.file).crls : crypto::Crls();
    for (const auto& [path, pem] : live::files_for_each_ca(crl.file.value_or(""), crls))
      files.insert(path);
  } catch (const Error&) {
    return files;  // A damaged CRL must not keep a revocation from being shared.
  }
  return files;
}

// `ours` are the files that are derived from the ledger, which a push makes anew.
Findings check_configuration_is_pushed(const git::Repository& repository,
                                       const git::Revision& target, const std::set<Path>& ours) {
  Strings patterns;
  for (const std::string kind :
       {"tf", "tofu", "hcl", "tfvars", "json", "yaml", "yml", "csv", "csr"})
    patterns.push_back("*." + kind);
  Strings unpushed;
  for (const auto& each : git::changed_only_here(repository, target.commit, patterns)) {
    const auto path = repository.work_tree() / each;
    if (sys::path_within(sys::current_directory(), path) && !ours.contains(path) &&
        path.filename() != ".terraform.lock.hcl")
      unpushed.push_back(sys::display_path(path));
  }
  if (unpushed.empty()) return {};
  return {failure("unpushed-configuration",
                  target.name + " lacks the configuration that was applied, so the next apply from "
                                "there would give a leaver a new certificate, or revoke a joiner",
                  "commit these files, and run `git pull --rebase && git push`, or merge their "
                  "pull request now",
                  abridged(unpushed))};
}

}  // namespace

Sharing::Sharing(const Deployment& deployment, ShareRequest request, checkout::Prompter& prompter)
    : deployment_(deployment), request_(request), prompter_(prompter) {
  if ((request.commit || request.push) && deployment.ledger.no_history)
    throw bad_input("--commit and --push need the history that --no-history leaves out",
                    "drop one of them");
  if (request.push && deployment.offline)
    throw bad_input("--push cannot be --offline", "use --commit instead");
  try {
    if (const auto path = checkout::find_ledger(deployment.ledger))
      before_ = sys::read_file(*path, limits::ledger_bytes);
  } catch (const Error&) {
    return;  // Opening the ledger says better what is wrong with it.
  }
}

void Sharing::rewrite_lists_of(const Path& ledger, Shared& shared) {
  try {
    if (!before_ || sys::read_file(ledger, limits::ledger_bytes) == *before_) return;
    shared.has_changed = true;
    const auto tracked = tracked_variable_files(ledger);
    if (tracked.empty()) return;
    auto how = deployment_.ledger;
    how.access = checkout::Access::write;
    const auto opened = checkout::VerifiedLedger::open(how, prompter_);
    const auto before =
        ledger::read_document(std::exchange(*before_, opened.bytes.value_or(""))).entries;
    for (const auto& path : tracked) {
      const auto text =
          rewritten_list(path, text_of(path), opened, before, opened.judgement().valid);
      if (!text) continue;
      sys::replace_file(path, *text);
      shared.lists.push_back(path);
      include(path);
    }
  } catch (const Error& error) {
    shared.findings.push_back(warning(
        "stale-tfvars", std::string("a list that git tracks may now be stale: ") + error.what(),
        "once that is mended, run `certledger tfvars`"));
  }
}

void Sharing::commit_and_push(Shared& shared) {
  checkout::ExaminedLedger ledger(deployment_.ledger, prompter_);
  if (!ledger.repository) return;
  const auto repository = *ledger.repository;
  std::set<Path> files;
  for (const auto& path : files_) files.insert(sys::absolute_path(path));
  for (const Path& path :
       {default_list_path(ledger), Path(std::string(terraform::tfvars_name) + ".json"),
        Path(deployment_.list.output.value_or("")), deployment_.crl.file.value_or("")}) {
    if (!path.empty()) files.insert(sys::absolute_path(path));
  }

  // Runs for other ledgers may be committing in this clone too.
  const auto lock = checkout::lock_directory(prompter_, repository.common_dir() / "objects");
  // A clone that cannot commit, as in the middle of a merge, can still push.
  try {
    files.merge(files_beside_the_crl(deployment_.crl));
    shared.commit = checkout::commit_to_git(ledger, {files.begin(), files.end()});
  } catch (const Error& error) {
    append(shared.findings, error.findings());
  }
  if (!request_.push) return;
  const auto& pushed =
      shared.pushed.emplace(checkout::publish(ledger, shared.commit.has_value(), deployment_.order,
                                              derived_files(ledger, repository, files)));
  if (expects_configuration_)
    append(shared.findings, check_configuration_is_pushed(repository, pushed.target, files));
}

Shared Sharing::share() {
  Shared shared;
  const auto path = checkout::find_ledger(deployment_.ledger);
  if (!path || deployment_.ledger.no_history) return shared;
  rewrite_lists_of(*path, shared);
  try {
    if (request_.commit || request_.push) commit_and_push(shared);
  } catch (const Error& error) {
    append(shared.findings, error.in("the record is not shared yet").findings());
    shared.failure = error.status();
  }
  return shared;
}

}  // namespace certledger::deploy
