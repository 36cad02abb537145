#include "cli/context.hpp"

#include <utility>

#include "base/limits.hpp"
#include "checkout/secrets.hpp"
#include "deploy/list_file.hpp"

namespace certledger::cli {

void Context::show_notes() {
  for (const auto& note : std::exchange(inputs.notes, {})) console.note(note);
}

checkout::OpenOptions Context::open_options(Access access) {
  show_notes();
  auto options = shared.ledger;
  options.settings = shared.settings;
  options.access = shared.dry_run ? Access::read : access;
  // Annotations are placed by the path in the repository.
  options.repository_paths = shared.format == "github";
  if (options.no_history) {
    console.note("history was not checked (--no-history): a lost revocation would go unnoticed");
  } else if (options.trusted) {
    console.note("trusting that commit " + options.trusted->hex() +
                 " was verified in full (--trust)");
  }
  const auto path = access == Access::write ? checkout::find_ledger(options) : std::nullopt;
  if (!path) return options;
  // Staging may have a user of the same name, so a writer must see which ledger this is.
  if (const auto& settings = shared.settings; settings && settings->has_workspace_ledgers())
    console.note("workspace " + settings->workspace + ": the ledger is " +
                 sys::display_path(*path));
  try {
    if (!before_ && !shared.dry_run)
      before_ = {options, *path, sys::read_file(*path, limits::ledger_bytes)};
  } catch (const Error&) {
    return options;  // Opening the ledger says better what is wrong with it.
  }
  return options;
}

void Context::rewrite_tracked_lists() {
  try {
    if (!before_ || sys::read_file(before_->path, limits::ledger_bytes) == before_->text) return;
    if (before_->options.no_history) return;
    const auto tracked = deploy::tracked_variable_files(before_->path);
    if (tracked.empty()) return;
    const auto ledger = checkout::VerifiedLedger::open(before_->options, console);
    const auto lists = deploy::rewrite_lists(
        tracked, ledger, std::exchange(before_->text, ledger.bytes.value_or("")));
    for (const auto& path : lists.paths)
      console.note("wrote " + sys::display_path(path) + " again; commit it with the ledger");
  } catch (const Error& error) {
    console.show({warning("stale-tfvars",
                          std::string("a list that git tracks may now be stale: ") + error.what(),
                          "once that is mended, run `certledger tfvars`")});
  }
}

void Context::ignore_secrets() {
  if (shared.dry_run || shared.ledger.no_history) return;
  if (const auto path = checkout::ignore_secrets(sys::current_directory()))
    console.say(sys::display_path(*path) + " now keeps states and private keys out of git.");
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
          .order = shared.order};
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
