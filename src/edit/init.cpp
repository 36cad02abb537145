#include "edit/init.hpp"

#include <fmt/format.h>

#include "base/unicode.hpp"
#include "checkout/absence.hpp"
#include "checkout/commit.hpp"
#include "checkout/inputs.hpp"
#include "checkout/merge_attribute.hpp"
#include "checkout/succession.hpp"
#include "crypto/digest.hpp"
#include "git/command.hpp"
#include "ledger/schema.hpp"
#include "signing/entries.hpp"
#include "system/process.hpp"

namespace certledger::edit {
namespace {

// A new ledger where a used one has stood would fail its first check.
Findings check_path_is_new(const Path& file, const checkout::OpenOptions& options,
                           checkout::Prompter& prompter) {
  try {
    const auto repository = checkout::require_repository(file.parent_path());
    const auto path = checkout::path_in(repository, file);
    history::Archive archive(repository, !options.no_cache, prompter.progress());
    const auto demands =
        history::check_history(archive, {path, path, ledger::read_document(""), {}},
                               {repository.parents_of_next_commit(), {}, {}});
    if (demands.ledger_id) checkout::refuse_if_elsewhere(archive, path, *demands.ledger_id, false);
    if (demands.ledger_id &&
        history::was_used(archive, archive.past(repository.parents_of_next_commit()),
                          *demands.ledger_id)) {
      throw refused(
          "deleted-ledger",
          fmt::format(
              "git's history has a ledger at {}, and a new one would forget its revocations", path),
          "`certledger repair` puts it back; a new ledger belongs at a new path, with --ledger "
          "FILE");
    }
    const auto remote = repository.remote_default_branch();
    if (remote && !history::blob_at(repository, remote->commit, path).is_zero()) {
      return {warning("behind", fmt::format("{} has a ledger at {} already", remote->name, path),
                      "to use the team's, delete this one, run `git pull`, and have an admin add "
                      "your key with `certledger signer add`")};
    }
  } catch (const Error& error) {
    if (error.status() != Status::cannot_check) throw;
    const auto& cause = error.findings().front();
    return {warning(cause.code, cause.message, cause.hint)};
  }
  return {};
}

std::string guess_signer_name(const Path& directory) {
  auto settings = git::git_settings(directory);
  for (const auto& guess :
       {settings["user.email"], settings["user.name"], sys::environment("USER").value_or("")}) {
    if (!guess.empty()) return checkout::ledger_text("the signer's name", guess);
  }
  return "admin";
}

}  // namespace

NewLedger init(const InitRequest& request, const checkout::OpenOptions& options,
               checkout::Prompter& prompter) {
  NewLedger result{sys::real_path(options.path ? checkout::find_ledger(options).value_or("")
                                               : checkout::ledger_name)};
  const auto directory = result.path.parent_path();
  const auto lock = checkout::lock_directory(prompter, directory);
  if (sys::exists(result.path)) {
    throw bad_input(
        sys::display_path(result.path) + " exists already",
        "to join it, have an admin run `certledger signer add NAME KEY.pub` with your public key");
  }
  if (!options.no_history) result.warnings = check_path_is_new(result.path, options, prompter);

  result.signer = request.signer ? *request.signer : guess_signer_name(directory);
  const auto key = checkout::find_key(
      request.key, directory, [](const crypto::SshKey& each) { return !each.is_weak(); }, prompter);
  signing::require_strong(key.key, key.source);
  result.key_source = key.source;
  if (request.dry_run) return result;

  const auto folder = escape_unplain(directory.filename().string(), "\\");
  const ledger::Init first{request.name.value_or(folder.empty() ? "ledger" : folder),
                           key.key.line(), to_hex(crypto::random_bytes(16)), request.replaces,
                           request.note};
  const ledger::Author by{result.signer, sys::now(), key.key.fingerprint(), {}};
  const auto entry = signing::sign_entries(key, signing::chain_payloads({first}, by)).front();
  const auto text = ledger::new_heading(request.order.value_or(ledger::Order::id)) +
                    ledger::entry_text(entry->payload, entry->signature);
  ledger::Signatures signatures;
  throw_if_errors(ledger::verify(ledger::read_document(text), signatures).findings);
  const auto repository =
      request.replaces && !options.no_history ? git::Repository::around(directory) : std::nullopt;
  if (repository)
    checkout::remember_successor(*repository, checkout::path_in(*repository, result.path));
  sys::replace_file(result.path, text);
  append(result.warnings, checkout::add_merge_attribute(result.path));
  result.id = entry->id;
  return result;
}

}  // namespace certledger::edit
