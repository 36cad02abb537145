#include "checkout/commit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "access/admission.hpp"
#include "base/limits.hpp"
#include "ledger/schema.hpp"

#include "signing/entries.hpp"

namespace certledger::checkout {
namespace {

// A ledger that is past a limit could not be opened again.
void require_room(std::size_t needed, std::size_t limit, std::string_view unit) {
  if (needed <= limit) return;
  throw refused(
      "too-large",
      fmt::format("nothing was written, because the ledger would have {} {}, and the limit is {}",
                  needed, unit, limit),
      "leave out the certificates that have expired, or keep one ledger for each gateway");
}

// The ledger as it would be must verify. Only entries that were late before may still be.
void verify_outcome(VerifiedLedger& opened, const std::string& text, const ledger::Entries& fresh,
                    const Progress& progress) {
  // In a file that a formatter has laid out otherwise, an appended table could mean something else.
  ledger::Document document;
  if (opened.file().document.all_clean()) {
    document.entries = opened.file().document.entries;
    document.entries.insert(document.entries.end(), fresh.begin(), fresh.end());
  } else {
    document = ledger::read_document(text);
  }
  auto outcome = ledger::verify(document, opened.signatures(), progress);
  const bool fresh_are_sound = std::ranges::none_of(
      outcome.judgement.unsound, [&](const auto& entry) { return entry->id == fresh.back()->id; });
  if (fresh_are_sound)
    std::erase_if(outcome.findings, [](const Finding& finding) { return finding.is_late_entry; });
  if (outcome.findings.empty()) return;
  throw Error(Status::check_failed, outcome.findings)
      .in("nothing was written, because the ledger would not verify afterwards");
}

}  // namespace

signing::SigningKey find_key(const std::optional<std::string>& named, const Path& directory,
                             const signing::KeyFilter& suits, Prompter& prompter) {
  return signing::find_key({named, directory, suits,
                            [&](const std::string& prompt) { return prompter.ask(prompt, true); },
                            prompter.progress()});
}

const ledger::Signer& require_signer(const ledger::Inventory& inventory, const crypto::SshKey& key,
                                     const std::string& source, ledger::Role role) {
  const auto fingerprint = key.fingerprint();
  const auto* signer = inventory.signer(fingerprint);
  const auto who = fmt::format("{} ({})", source, fingerprint);
  if (inventory.is_dismissed(fingerprint))
    throw refused(
        "dismissed-signer", who + " was removed from this ledger's signers",
        "have an admin add a new key with `certledger signer add`, and name it with --key");
  if (signer == nullptr) {
    throw refused(
        "unknown-signer", who + " is not a signer of this ledger",
        fmt::format(
            "name the right key with --key, or have an admin run `certledger signer add NAME '{}'`",
            key.line()));
  }
  if (signer->role < role)
    throw refused("not-permitted", who + " is a writer's key, and only an admin may do this",
                  "`certledger signer list` shows the admins");
  return *signer;
}

Signatory find_signatory(const VerifiedLedger& ledger, ledger::Role role,
                         const std::optional<std::string>& key, Prompter& prompter) {
  const auto& inventory = ledger.inventory();
  const auto suits = [&](const crypto::SshKey& each) {
    const auto* signer = inventory.signer(each.fingerprint());
    return signer != nullptr && signer->role >= role;
  };
  auto found = find_key(key, ledger.path.parent_path(), suits, prompter);
  auto name = require_signer(inventory, found.key, found.source, role).name;
  return {std::move(found), std::move(name)};
}

void obtain_consent(Consent consent, Prompter& prompter, const std::string& question) {
  if (consent == Consent::given) return;
  const auto answer = prompter.ask(question + " [y/N] ", false);
  if (!answer && consent == Consent::required) {
    throw bad_input("there is no terminal to ask for confirmation, so nothing was written",
                    "pass --yes to go ahead, or --dry-run to see what would be done");
  }
  if (answer && lower(trim(*answer)) != "y" && lower(trim(*answer)) != "yes")
    throw refused("declined", "not confirmed, so nothing was written", "answer y to go on");
}

ledger::Entries commit(VerifiedLedger& ledger, access::Change change, const CommitOptions& options,
                       Prompter& prompter, const Preview& preview) {
  access::admit(ledger.judgement().valid, ledger.inventory(), change, ledger.now);
  const auto warnings = throw_if_errors(access::guard(change, options.allow_mass_revoke));
  require_room(ledger.file().document.entries.size() + change.statements.size(),
               limits::ledger_entries, "entries");
  if (!change.statements.empty()) ledger.require_writable();
  if (preview) preview(warnings);
  if (change.statements.empty() || options.dry_run) return {};
  const auto signatory = options.signatory
                             ? *options.signatory
                             : find_signatory(ledger, change.role_needed(), options.key, prompter);
  obtain_consent(options.consent, prompter);
  for (auto& statement : change.statements) {
    if (note_in(statement).empty()) set_note(statement, options.note);
  }
  const ledger::Author by{signatory.name, ledger.now, signatory.key.key.fingerprint(),
                          ledger.judgement().heads};
  auto fresh = signing::sign_entries(signatory.key, signing::chain_payloads(change.statements, by));
  const auto text = ledger::with_entries(ledger.file().document, fresh, options.order);
  require_room(text.size(), limits::ledger_bytes, "bytes");
  verify_outcome(ledger, text, fresh, prompter.progress());
  ledger.replace(text);
  return fresh;
}

}  // namespace certledger::checkout
