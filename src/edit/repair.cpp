#include "edit/repair.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/unicode.hpp"
#include "checkout/commit.hpp"
#include "crypto/digest.hpp"
#include "edit/repair_rules.hpp"
#include "edit/signers.hpp"
#include "edit/stranded.hpp"
#include "git/command.hpp"
#include "history/behind_check.hpp"
#include "history/filters.hpp"
#include "signing/entries.hpp"

namespace certledger::edit {
namespace {

using ledger::Entries;

void add_signed(checkout::ExaminedLedger& opened, const ledger::Document& document, Entries& pool) {
  auto entries = document.entries;
  for (const auto& passage : document.passages) {
    if (passage.entry && !passage.clean) entries.push_back(passage.entry);
  }
  for (auto& entry : opened.signatures().check(entries).good) pool.push_back(std::move(entry));
}

git::ObjectIds every_tip(const git::Repository& repository, const history::Ancestry& ancestry) {
  auto tips = ancestry.commits();
  for (const auto& reference : repository.references("refs/")) tips.push_back(reference.commit);
  for (const auto& entry : repository.reflog()) {
    if (repository.find(entry.after.hex())) tips.push_back(entry.after);
  }
  return tips;
}

// The file's own entries come first, so that its text is kept where it can be.
Entries gather(checkout::ExaminedLedger& opened, const ledger::Document& document,
               const EntryId& id) {
  Entries pool;
  add_signed(opened, document, pool);
  if (!opened.archive || !opened.repository) return pool;
  auto& archive = *opened.archive;
  const auto& repository = *opened.repository;
  Entries staged;
  for (const auto& entry : git::read_index(repository)) {
    if (entry.path == opened.file().path) add_signed(opened, archive.document(entry.blob), staged);
  }
  const history::Withdrawn withdrawn(repository);
  std::ranges::copy_if(staged, std::back_inserter(pool),
                       [&](const auto& entry) { return !withdrawn.has(entry->id); });
  std::ranges::move(history::entries_behind_filter(archive, opened.file().path,
                                                   opened.history_check.coverage, id),
                    std::back_inserter(pool));
  for (const auto& committed : archive.owed(archive.past(opened.ancestry.commits()), id, pool))
    pool.push_back(committed.entry);

  auto missing = missing_entries(document, pool);
  if (missing.empty()) return pool;
  Entries elsewhere;
  for (const auto& committed :
       archive.absent(archive.past(every_tip(repository, opened.ancestry)), id, pool))
    elsewhere.push_back(committed.entry);
  std::ranges::move(borrow(std::move(missing), elsewhere), std::back_inserter(pool));
  return pool;
}

// Refuses when some commit holds an entry that would go or change.
void require_uncommitted(checkout::ExaminedLedger& opened, const Entries& touched) {
  if (!opened.archive || !opened.repository)
    throw cannot_check("without history, nobody can tell whether the entry is published",
                       "leave out --no-history");
  auto& archive = *opened.archive;
  const auto oldest_holder =
      [&](const git::ObjectIds& tips) -> std::optional<history::CommittedEntry> {
    auto past = archive.past(tips);
    std::ranges::reverse(past);
    for (const auto& held : archive.absent(past, opened.id(), {})) {
      if (std::ranges::any_of(touched,
                              [&](const auto& entry) { return entry->id == held.entry->id; }))
        return held;
    }
    return std::nullopt;
  };
  git::ObjectIds remote_tips;
  for (const auto& reference : opened.repository->references("refs/remotes/"))
    remote_tips.push_back(reference.commit);
  if (const auto held = oldest_holder(remote_tips)) {
    throw refused("published",
                  fmt::format("the entry is published: a remote branch has it, in commit {}",
                              held->commit.brief()),
                  "a published entry stays: issue a new certificate, or revoke this one. If only "
                  "your own unmerged branch has it, "
                  "delete that branch first, with `git push --delete origin BRANCH`",
                  {describe(*held->entry)});
  }
  if (const auto held = oldest_holder(opened.ancestry.tips)) {
    throw refused(
        "committed",
        fmt::format("commit {} holds the entry, so it would count as lost from history",
                    held->commit.brief()),
        fmt::format(
            "rebase that commit away: `git reset --soft {0}^` undoes it and the later ones and "
            "keeps their changes; then run this again, "
            "`git add` the ledger and commit (`git rebase -i {0}^` keeps other commits apart)",
            held->commit.brief()),
        {describe(*held->entry)});
  }
}

Entries without_own_entries(checkout::ExaminedLedger& opened, const Withdrawal& withdrawal,
                            const RepairRequest& request, checkout::Prompter& prompter) {
  require_uncommitted(opened, withdrawal.touched);
  const auto key = checkout::find_key(
      request.key, opened.path.parent_path(),
      [&](const auto& each) { return each.fingerprint() == withdrawal.touched.front()->by.key; },
      prompter);
  require_own(withdrawal, key.key.fingerprint(), key.source);
  ledger::Signed again;
  if (!withdrawal.payloads.empty())
    again = opened.signatures().check(signing::sign_entries(key, withdrawal.payloads));
  throw_if_errors(again.findings);
  return complete_withdrawal(withdrawal.kept, again.good, opened.id());
}

// Signs what the stranded entries say after `kept`, and returns the new entries.
Entries sign_again(checkout::ExaminedLedger& opened, const Entries& kept,
                   const ledger::InvalidEntries& invalid, const Drops& drops,
                   const RepairRequest& request, checkout::Prompter& prompter) {
  const auto change = restate(kept, invalid.stranded, opened.now);
  if (change.statements.empty() && drops.given_up.empty()) return {};
  if (!drops.discards) throw stranded_entries(invalid);

  auto touched = invalid.stranded;
  touched.insert(touched.end(), drops.given_up.begin(), drops.given_up.end());
  const auto role_of = [&](const crypto::SshKey& key) {
    return std::max(change.role_needed(), role_to_restate(touched, key.fingerprint()));
  };
  const auto inventory = ledger::take_inventory(kept, opened.now);
  const auto suits = [&](const crypto::SshKey& each) {
    const auto* signer = inventory.signer(each.fingerprint());
    return signer != nullptr && signer->role >= role_of(each);
  };
  const auto key = checkout::find_key(request.key, opened.path.parent_path(), suits, prompter);
  const ledger::Author by{
      checkout::require_signer(inventory, key.key, key.source, role_of(key.key)).name, opened.now,
      key.key.fingerprint(), ledger::judge(kept, kept.front()->id).heads};
  if (change.statements.empty()) return {};
  return signing::sign_entries(key, signing::chain_payloads(change.statements, by));
}

Path keep_copy(const checkout::ExaminedLedger& opened, const std::string& text) {
  const auto name = fmt::format("{}.before-repair-{}", opened.path.filename().string(),
                                to_hex(crypto::sha256(text)).substr(0, 12));
  auto path = opened.repository ? history::state_path(*opened.repository, name)
                                : opened.path.parent_path() / name;
  sys::make_directories(path.parent_path());
  sys::replace_file(path, text);
  return path;
}

EntryId ledger_to_keep(checkout::ExaminedLedger& opened, const ledger::Document& document) {
  if (opened.history_check.ledger_id) return *opened.history_check.ledger_id;
  throw_if_errors(opened.history_check.findings);
  if (const auto ids = document.ledger_ids(); ids.size() == 1) return ids.front();
  if (opened.archive)
    history::require_readable(*opened.archive, opened.file().path, opened.history_check.coverage,
                              false);
  throw refused("beyond-repair", "neither the file nor git's history says which ledger this is",
                "name it with --ledger-id, or restore the file from another clone");
}

}  // namespace

Repair repair(checkout::ExaminedLedger& ledger, const RepairRequest& request,
              checkout::Prompter& prompter) {
  const auto old_text = ledger.bytes.value_or("");
  const auto document =
      is_utf16(old_text) ? ledger::read_document(decode_text(old_text)) : ledger.file().document;
  const auto id = ledger_to_keep(ledger, document);
  const auto pool = gather(ledger, document, id);
  auto judgement = ledger::judge(pool, id);
  auto invalid = ledger::find_invalid_entries(pool, judgement);
  const auto drops = choose_drops(judgement, invalid, request.drops, [&] {
    return ledger.archive ? history::dropped_revocations(*ledger.archive, ledger.file())
                          : std::vector<EntryId>();
  });
  refuse_to_discard(judgement, ledger.now);
  auto wanted =
      drops.valid.empty()
          ? judgement.valid
          : without_own_entries(ledger, withdraw(judgement.valid, drops.valid), request, prompter);
  Repair result;
  result.signed_again = sign_again(ledger, wanted, invalid, drops, request, prompter);
  wanted.insert(wanted.end(), result.signed_again.begin(), result.signed_again.end());
  result.rebuilt = ledger::rebuild(document, wanted);
  if (request.order.value_or(ledger::order_of(result.rebuilt.text)) == ledger::Order::id)
    result.rebuilt.text = ledger::in_id_order(document, result.rebuilt);
  const auto& rebuilt = result.rebuilt;

  // Late entries are valid, so they stay. Settling them takes an admin.
  auto outcome = ledger::verify(ledger::read_document(rebuilt.text), ledger.signatures()).findings;
  result.needed =
      rebuilt.text != old_text &&
      (has_errors(ledger.findings()) || !rebuilt.restored.empty() || !rebuilt.removed.empty());
  if (result.needed) ledger::tolerate_late_entries(outcome);
  result.warnings = throw_if_errors(std::move(outcome));
  if (request.dry_run) return result;

  if (result.needed) {
    if (rebuilt.loses_text()) result.copy = keep_copy(ledger, old_text);
    ledger.replace(rebuilt.text);
  }
  if (ledger.repository) {
    history::Withdrawn withdrawn(*ledger.repository);
    for (const auto& dropped : drops.ids) withdrawn.note(dropped);
    for (const auto& entry : drops.valid.empty() ? Entries() : rebuilt.removed)
      withdrawn.note(entry->id.hex());
    for (const auto& entry : drops.discards ? invalid.stranded : Entries())
      withdrawn.note(entry->id.hex());
  }
  return result;
}

}  // namespace certledger::edit
