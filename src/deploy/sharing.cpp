#include "deploy/sharing.hpp"

#include <utility>

#include "base/limits.hpp"
#include "checkout/git_commit.hpp"
#include "deploy/tracked_lists.hpp"
#include "system/files.hpp"

namespace certledger::deploy {

Sharing::Sharing(const Deployment& deployment, ShareRequest request, checkout::Prompter& prompter)
    : deployment_(deployment), request_(request), prompter_(prompter) {
  if (request.commit && deployment.ledger.no_history)
    throw bad_input("--commit needs the history that --no-history leaves out", "drop one of them");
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
    shared.lists =
        rewrite_lists(tracked, opened, std::exchange(*before_, opened.bytes.value_or(""))).paths;
    files_.insert(shared.lists.begin(), shared.lists.end());
  } catch (const Error& error) {
    shared.findings.push_back(warning(
        "stale-tfvars", std::string("a list that git tracks may now be stale: ") + error.what(),
        "once that is mended, run `certledger tfvars`"));
  }
}

Shared Sharing::share() {
  Shared shared;
  const auto path = checkout::find_ledger(deployment_.ledger);
  if (!path || deployment_.ledger.no_history) return shared;
  rewrite_lists_of(*path, shared);
  if (!request_.commit) return shared;
  try {
    const checkout::ExaminedLedger ledger(deployment_.ledger, prompter_);
    auto files = files_;
    files.insert({default_list_path(ledger), std::string(terraform::tfvars_name) + ".json",
                  deployment_.list.output.value_or(""), deployment_.crl.file.value_or("")});
    shared.commit = checkout::commit_to_git(ledger, {files.begin(), files.end()});
  } catch (const Error& error) {
    append(shared.findings, error.findings());
  }
  return shared;
}

}  // namespace certledger::deploy
