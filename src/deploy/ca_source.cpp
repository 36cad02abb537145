#include "deploy/ca_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "access/bans.hpp"
#include "edit/import_rules.hpp"

namespace certledger::deploy {
namespace {

live::CaDirectory* directory_of(const Site& site) { return site.gateways.crls.keys().directory(); }

// Any branch can edit an index in the repository, so it cannot shut most people out unasked.
access::Change guarded_change(live::CaDirectory& directory, const ledger::Inventory& inventory,
                              Time now) {
  auto change = change_from(directory, inventory, now);
  if (!change.inferred.is_mass()) return change;
  throw refused("mass-revocation",
                fmt::format("{} has revoked {} of {}, so nothing is taken from it",
                            directory.name(), change.inferred.revocations.size(),
                            counted(change.inferred.among, "active certificate")),
                "if that is right, run `certledger adopt --allow-mass-revoke`",
                abridged(change.inferred.revocations));
}

Finding index_is_behind(const live::CaDirectory& directory, const Strings& names) {
  return failure(
      "ca-index-behind",
      fmt::format("the index of {} lacks {}, so the CA's own next CRL would let them in",
                  directory.name(), counted(names.size(), "revocation")),
      fmt::format("run `certledger enforce` as someone who may write there, or there run `easyrsa "
                  "revoke {}`",
                  shell_word(names.front())),
      abridged(names));
}

}  // namespace

access::Change change_from(live::CaDirectory& directory, const ledger::Inventory& inventory,
                           Time now) {
  auto joined = edit::join_records(directory.records(inventory, now), inventory);
  auto imported = edit::import_rows(inventory, joined.rows, joined.serials);
  access::Change change{std::move(imported.statements), std::move(imported.findings)};
  for (const auto& each : imported.imported) {
    const auto* record = inventory.find(each.row->addition.sha1);
    if (each.revokes && record != nullptr && record->is_active())
      change.inferred.revocations.push_back(record->label());
  }
  // Whom the CA has just given a certificate, as in place of a stolen one, counts as staying.
  change.inferred.among =
      std::max(imported.inferred.among, imported.active + change.inferred.revocations.size());
  append(change.findings, std::move(joined.warnings));
  return change;
}

ledger::Entries record_ca_directory(const Site& site) {
  auto* directory = directory_of(site);
  if (directory == nullptr) return {};
  const auto edit = [&](const ledger::Inventory& inventory) {
    auto change = guarded_change(*directory, inventory, site.ledger.now());
    change.findings.clear();
    return change;
  };
  try {
    if (edit(site.ledger.inventory()).statements.empty()) return {};
    auto entries = site.ledger.record(edit, Ledger::Asking::allowed);
    Strings actions;
    for (const auto& entry : entries) actions.push_back(ledger::describe_action(entry->statement));
    site.announce(
        fmt::format("recorded from {}: {}", directory->name(), join(abridged(actions), ", ")));
    return entries;
  } catch (const Error& error) {
    site.announce(fmt::format("nothing is recorded from {}: {}", directory->name(), error.what()));
    return {};
  }
}

void take_ca_directory(const Site& site, Revocations& known) {
  auto* directory = directory_of(site);
  if (directory == nullptr) return;
  try {
    const auto now = site.ledger.now();
    const auto change = guarded_change(*directory, known.inventory, now);
    append(known.findings, change.findings);
    if (change.statements.empty()) return;
    known.inventory = access::with_covered(access::preview(known.valid, change, now), now);
  } catch (const Error& error) {
    append(known.unseen, error.findings());
  }
}

Findings mark_ca_directory(const Site& site, const ledger::Inventory& inventory) {
  auto* directory = directory_of(site);
  Strings names;
  try {
    if (directory != nullptr) names = directory->unmarked(inventory);
    if (names.empty()) return {};
    directory->mark(inventory);
    site.announce(fmt::format("marked as revoked in the index of {}: {}", directory->name(),
                              join(abridged(names), ", ")));
    return {};
  } catch (const Error& error) {
    if (names.empty()) return {};  // It was not seen, which has been said.
    auto behind = index_is_behind(*directory, names);
    behind.details.emplace_back(error.what());
    return as_warnings({std::move(behind)});
  }
}

Findings check_ca_directory(const Site& site, const ledger::Inventory& inventory) {
  auto* directory = directory_of(site);
  try {
    const auto names = directory != nullptr ? directory->unmarked(inventory) : Strings();
    return names.empty() ? Findings() : Findings{index_is_behind(*directory, names)};
  } catch (const Error&) {
    return {};  // It was not seen, which the verdict says.
  }
}

}  // namespace certledger::deploy
