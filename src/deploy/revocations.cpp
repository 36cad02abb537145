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

Findings add_fetched(history::Archive& archive, const EntryId& id, ledger::Entries& pool) {
  Findings findings;
  for (const auto& branch : history::branches_ahead(archive.repository()).branches) {
    Strings revocations;
    for (const auto& [entry, commit, path] :
         archive.owed(archive.past({branch.commit}), id, pool)) {
      pool.push_back(entry);
      if (const auto* revoke = entry->as<ledger::Revoke>();
          revoke != nullptr && !revoke->is_report())
        revocations.push_back(describe(*entry));
    }
    if (revocations.empty()) continue;
    findings.push_back(
        warning("behind",
                fmt::format("this checkout lacks {} of {}, which the gateways are to have too",
                            counted(revocations.size(), "revocation"), branch.name),
                fmt::format("run `git merge {}` before the next apply", shell_word(branch.name)),
                abridged(revocations)));
  }
  return findings;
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
  auto findings = as_warnings(opened.findings());
  if (auto& archive = opened.archive) {
    try {
      if (id != opened.id()) {
        for (const auto& old : archive->owed(archive->past(opened.ancestry.commits()), id, pool))
          pool.push_back(old.entry);
      }
      append(findings, add_fetched(*archive, id, pool));
      append(findings, history::check_reflog(*archive, file));
      archive->save();
    } catch (const Error& error) {
      append(findings, as_warnings(error.findings()));
    }
  }
  if (!has_errors(opened.findings()) && pool.size() == file.verification.signed_entries.size())
    return {opened.judgement().valid, access::with_covered(opened.inventory(), opened.now),
            std::move(findings)};

  const auto judgement = ledger::judge(pool, id);
  if (judgement.valid.empty()) throw Error(Status::check_failed, opened.findings());
  if (has_errors(file.verification.findings) || id != opened.id() || !judgement.unsound.empty()) {
    findings.push_back(failure(
        "unverified",
        fmt::format("part of {} does not verify, and any revocation in that part is left out",
                    file.shown),
        "`certledger verify` says how to repair it; then run `certledger enforce`"));
  }
  auto valid = sound_entries(judgement);
  auto inventory = access::with_covered(ledger::take_inventory(valid, opened.now), opened.now);
  return {std::move(valid), std::move(inventory), std::move(findings)};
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
  access::Change seen;
  if (state != nullptr) {
    const access::ClientCertificates clients(*state, &own, selection);
    for (const auto* client : clients.all()) {
      if (own.find(client->certificate.thumbprint) == nullptr)
        seen.statements.emplace_back(access::ClientCertificates::addition_of(*client));
    }
  }
  return access::preview(std::move(entries), seen, ledger.now);
}

Revocations read_revocations(checkout::OpenOptions how, checkout::Prompter& prompter) {
  how.access = checkout::Access::read;
  Findings unread;
  try {
    checkout::ExaminedLedger opened(how, prompter);
    return revocations_known_to(opened);
  } catch (const Error& error) {
    if (how.no_history || error.status() != Status::cannot_check) throw;
    unread = as_warnings(error.findings());
  }
  how.no_history = true;
  checkout::ExaminedLedger opened(how, prompter);
  auto known = revocations_known_to(opened);
  unread.front().message =
      "only the file's revocations are enforced, and a lost one would go unnoticed: " +
      unread.front().message;
  append(known.findings, std::move(unread));
  return known;
}

}  // namespace certledger::deploy
