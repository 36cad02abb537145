#include "cli/context.hpp"

#include <fmt/format.h>
#include <utility>

#include "base/limits.hpp"
#include "checkout/secrets.hpp"

namespace certledger::cli {

void Context::show_notes() {
  for (const auto& note : std::exchange(inputs.notes, {})) console.note(note);
}

checkout::OpenOptions Context::open_options(Access access) {
  show_notes();
  auto options = deployment.ledger;
  options.access = shared.dry_run ? Access::read : access;
  // Annotations are placed by the path in the repository.
  options.repository_paths = shared.format == "github";
  if (options.no_history) {
    console.note("history was not checked (--no-history): a lost revocation would go unnoticed");
  } else if (options.trusted) {
    console.note("trusting that commit " + options.trusted->hex() +
                 " was verified in full (--trust)");
  }
  if (access != Access::write) return options;
  if (!sharing_ && !shared.dry_run) sharing_.emplace(deployment, shared.share, console);
  // Staging may have a user of the same name, so a writer must see which ledger this is.
  const auto path = checkout::find_ledger(options);
  if (const auto& settings = options.settings;
      path && settings && settings->has_workspace_ledgers())
    console.note("workspace " + settings->workspace + ": the ledger is " +
                 sys::display_path(*path));
  return options;
}

deploy::Site Context::site(Access access) {
  ledger_ = std::make_unique<deploy::LedgerInGit>(open_options(access),
                                                  commit_options(Consent::required), console);
  ledger_->is_offline = deployment.offline;
  if (deployment.offline)
    console.note("nothing is fetched (--offline): a colleague's revocation would go unnoticed");
  ledger_->on_share = [this] {
    if (sharing_ && shared.share.push) tell(sharing_->share());
  };
  gateways_ = std::make_unique<deploy::Gateways>(deployment);
  return {deployment, *ledger_, *gateways_,
          [this](const std::string& step) { console.note(step); }};
}

void Context::include_in_commit(const Path& file) {
  if (sharing_) sharing_->include(file);
}

void Context::expect_pushed_configuration() {
  if (sharing_) sharing_->expect_configuration();
}

void Context::tell(const deploy::Shared& done) {
  const auto& [commit, push] = shared.share;
  for (const auto& path : commit || push ? std::vector<Path>() : done.lists)
    console.note("wrote " + sys::display_path(path) + " again; commit it with the ledger");
  if (done.commit) console.say("Committed " + *done.commit + (push ? "." : ". Now push it."));
  if (!done.pushed) return;
  const auto& [branch, awaits_merge_to, is_head, target] = *done.pushed;
  if (!awaits_merge_to.empty()) {
    console.say(fmt::format(
        "{0} takes no push, so the record is on the branch {1}, where every certledger "
        "reads it. Open a pull request from that branch, as with `gh pr create --fill --head {1}`.",
        awaits_merge_to, git::records_branch));
  } else if (!branch.empty()) {
    console.say(
        "Pushed to " + branch +
        (is_head ? "."
                 : ", without any other commit of yours. Run `git pull --rebase` to catch up."));
  }
}

deploy::Shared Context::share(Report& report, bool reminds) {
  if (!sharing_) return {};
  auto done = sharing_->share();
  sharing_.reset();
  if (reminds && done.has_changed && !shared.share.commit && !shared.share.push)
    console.say(
        "The ledger has changed: commit and push it, so that no colleague's apply undoes this.");
  tell(done);
  report.facts.set_unless_empty("commit", done.commit.value_or(""));
  if (done.pushed) report.facts.set_unless_empty("pushed", done.pushed->branch);
  return done;
}

void Context::ignore_secrets() {
  if (shared.dry_run || deployment.ledger.no_history) return;
  const auto path = checkout::ignore_secrets(sys::current_directory());
  if (!path) return;
  console.say(sys::display_path(*path) + " now keeps states and private keys out of git.");
  include_in_commit(*path);
}

checkout::VerifiedLedger Context::open(Access access) {
  auto ledger = checkout::VerifiedLedger::open(open_options(access), console);
  console.show(ledger.findings());
  return ledger;
}

checkout::CommitOptions Context::commit_options(Consent consent) const {
  return {.consent = shared.yes ? Consent::given : consent,
          .key = shared.key,
          .dry_run = shared.dry_run,
          .order = deployment.order,
          .note = shared.note};
}

bool Context::commit(checkout::VerifiedLedger& ledger, const access::Change& change,
                     const checkout::CommitOptions& options, const std::function<void()>& preview) {
  show_notes();
  const auto written =
      checkout::commit(ledger, change, options, console, [&](const Findings& warnings) {
        if (preview) preview();
        console.show(warnings);
      });
  if (!written.empty()) console.mark_written();
  if (options.dry_run && !change.statements.empty()) console.note("dry run: nothing was written");
  if (wants_json()) {
    auto entries = Json::array();
    for (const auto& entry : written) entries.push(json_of(*entry));
    if (written.empty()) {
      for (const auto& statement : change.statements) entries.push(json_of(statement));
    }
    console.data(Json::object()
                     .set("ok", true)
                     .set("written", !written.empty())
                     .set("entries", std::move(entries))
                     .text());
  }
  return !written.empty();
}

bool Context::wrote(const Path& path) {
  if (shared.dry_run) {
    console.note("dry run: " + sys::display_path(path) + " was not written");
  } else {
    console.mark_written();
  }
  return !shared.dry_run;
}

Json json_of(const ledger::Statement& statement) {
  auto json = Json::object();
  json.set("action", name_of(action_of(statement))).set("name", name_in(statement));
  if (const auto thumbprint = certificate_in(statement)) json.set("thumbprint", thumbprint->hex());
  if (const auto* admit = std::get_if<ledger::Admit>(&statement))
    json.set("role", name_of(admit->role));
  json.set_unless_empty("key", key_in(statement));
  if (const auto* revoke = std::get_if<ledger::Revoke>(&statement))
    json.set("reason", name_of(revoke->reason));
  json.set_unless_empty("note", note_in(statement));
  return json;
}

Json json_of(const ledger::Entry& entry) {
  auto json = json_of(entry.statement);
  json.set("id", entry.id.hex())
      .set("by", entry.by.name)
      .set("at", entry.by.at.text())
      .set("by_key", entry.by.key);
  return json;
}

}  // namespace certledger::cli
