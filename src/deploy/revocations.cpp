#include "deploy/revocations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "access/bans.hpp"
#include "access/client_certificates.hpp"
#include "history/behind_check.hpp"

namespace certledger::deploy {
namespace {

// Entries between conflict markers count too, since each is judged by its own signature.
ledger::Entries signed_in_file(checkout::ExaminedLedger& opened) {
  ledger::Entries amid_damage;
  for (const auto& passage : opened.file().document.passages) {
    if (passage.entry && !passage.clean) amid_damage.push_back(passage.entry);
  }
  auto pool = opened.file().verification.signed_entries;
  std::ranges::move(opened.signatures().check(amid_damage).good, std::back_inserter(pool));
  return pool;
}

// Adds to the pool what these commits have, and returns the revocations among that, described.
Strings add_from(history::Archive& archive, const git::ObjectIds& tips, const EntryId& id,
                 ledger::Entries& pool) {
  Strings revocations;
  if (tips.empty()) return revocations;
  for (const auto& [entry, commit, path] : archive.owed(archive.past(tips), id, pool)) {
    pool.push_back(entry);
    if (is_revocation(entry->action())) revocations.push_back(describe(*entry));
  }
  return revocations;
}

void add_elsewhere(history::Archive& archive, const history::LedgerFile& file, const EntryId& id,
                   ledger::Entries& pool, Revocations& known) {
  const auto& repository = archive.repository();
  auto branches = history::branches_ahead(repository).branches;
  for (const auto& branch : branches) known.branches_ahead.push_back(branch.name);
  std::ranges::move(git::records_branches(repository.branches()), std::back_inserter(branches));
  for (const auto& branch : branches) {
    const auto revocations = add_from(archive, {branch.commit}, id, pool);
    if (revocations.empty()) continue;
    known.findings.push_back(warning(
        "behind",
        fmt::format("this checkout lacks {} of {}, which count all the same",
                    counted(revocations.size(), "revocation"), branch.name),
        branch.name.ends_with(git::records_branch)
            ? "merge the pull request of that branch, and run `git pull`"
            : fmt::format("run `git merge {}` before the next apply", shell_word(branch.name)),
        abridged(revocations)));
  }
  const auto dropped = history::dropping_commits(archive, file);
  if (dropped.empty()) return;
  add_from(archive, dropped, id, pool);
  append(known.findings, as_warnings(history::check_reflog(archive, file)));
}

access::Change revocations_beyond(const ledger::Inventory& file, const ledger::Inventory& all) {
  access::Change change;
  for (const auto* record : all.with(ledger::Standing::revoked)) {
    const auto* own = file.find(record->thumbprint);
    if (!record->revocation || (own != nullptr && !own->is_active())) continue;
    if (own == nullptr) change.statements.emplace_back(access::restatement_of(*record));
    change.statements.emplace_back(*record->revocation);
  }
  return change;
}

// A removed signer's late entry can neither lock someone out nor take someone off the list.
ledger::Entries sound_entries(const ledger::Judgement& judgement) {
  std::set<EntryId> unsound;
  for (const auto& entry : judgement.unsound) {
    if (entry->action() != ledger::Action::add) unsound.insert(entry->id);
  }
  auto sound = judgement.valid;
  std::erase_if(sound, [&](const auto& entry) { return unsound.contains(entry->id); });
  return sound;
}

}  // namespace

Revocations revocations_known_to(checkout::ExaminedLedger& opened) {
  const auto& file = opened.file();
  const auto id = opened.history_check.ledger_id.value_or(opened.id());
  auto pool = signed_in_file(opened);
  for (const auto& lost : opened.history_check.lost) pool.push_back(lost.entry);
  Revocations known{.findings = as_warnings(opened.findings())};
  if (auto& archive = opened.archive) {
    try {
      if (id != opened.id()) add_from(*archive, opened.ancestry.commits(), id, pool);
      add_elsewhere(*archive, file, id, pool, known);
      archive->save();
    } catch (const Error& error) {
      known.unseen = error.findings();
    }
  }
  if (!has_errors(opened.findings()) && pool.size() == file.verification.signed_entries.size()) {
    known.valid = opened.judgement().valid;
    known.inventory = access::with_covered(opened.inventory(), opened.now);
    return known;
  }

  const auto judgement = ledger::judge(pool, id);
  if (judgement.valid.empty()) throw Error(Status::check_failed, opened.findings());
  if (has_errors(file.verification.findings) || id != opened.id() || !judgement.unsound.empty()) {
    known.findings.push_back(failure(
        "unverified",
        fmt::format("part of {} does not verify, and any revocation in that part is left out",
                    file.shown),
        "`certledger verify` says how to repair it; then run `certledger enforce`"));
  }
  known.valid = sound_entries(judgement);
  const auto all = ledger::take_inventory(known.valid, opened.now);
  known.elsewhere = revocations_beyond(opened.inventory(), all);
  known.inventory = access::with_covered(all, opened.now);
  return known;
}

ledger::Inventory with_certificates_in(const terraform::Snapshot* state,
                                       const terraform::Selection& selection,
                                       ledger::Entries entries, const ledger::Inventory& own,
                                       Time now) {
  access::Change seen;
  if (state != nullptr) {
    const access::ClientCertificates clients(*state, &own, selection);
    for (const auto* client : clients.all()) {
      const auto* known = own.find(client->certificate.thumbprint);
      if (known == nullptr || (client->certificate.ecdsa_signed && known->twins.empty()))
        seen.statements.emplace_back(clients.addition_of(*client));
    }
  }
  return access::preview(std::move(entries), seen, now);
}

ledger::Inventory with_certificates_elsewhere(checkout::VerifiedLedger& ledger,
                                              const terraform::Snapshot* state,
                                              const terraform::Selection& selection,
                                              Findings& warnings) {
  const auto& own = ledger.inventory();
  auto entries = ledger.judgement().valid;
  try {
    for (auto& entry : ledger.archive ? history::entries_elsewhere(*ledger.archive, ledger.file())
                                      : ledger::Entries()) {
      const auto* add = entry->as<ledger::Add>();
      if (add != nullptr && own.find(add->sha1) == nullptr) entries.push_back(std::move(entry));
    }
  } catch (const Error& error) {
    append(warnings, as_warnings(error.in("the fetched branches were not looked at").findings()));
  }
  return with_certificates_in(state, selection, std::move(entries), own, ledger.now);
}

Revocations read_revocations(checkout::OpenOptions how, checkout::Prompter& prompter) {
  how.access = checkout::Access::read;
  Findings unread;
  try {
    checkout::ExaminedLedger opened(how, prompter);
    return revocations_known_to(opened);
  } catch (const Error& error) {
    if (how.no_history || error.status() != Status::cannot_check) throw;
    unread = error.findings();
  }
  how.no_history = true;
  checkout::ExaminedLedger opened(how, prompter);
  auto known = revocations_known_to(opened);
  unread.front().message = "only the file's revocations are known: " + unread.front().message;
  append(known.unseen, std::move(unread));
  return known;
}

}  // namespace certledger::deploy
