#include "checkout/other_ledgers.hpp"

#include <algorithm>
#include <set>

#include "history/behind_check.hpp"
#include "history/ledger_tree.hpp"
#include "ledger/lookup.hpp"
#include "ledger/succession.hpp"

namespace certledger::checkout {

std::vector<OtherLedger> other_ledgers(ExaminedLedger& ledger) {
  if (!ledger.archive) return {};
  auto& archive = *ledger.archive;
  const auto tree = reading("the repository's other ledgers were not looked at",
                            [&] { return history::working_tree(archive); });
  std::set<std::optional<EntryId>> passed_over{ledger.id()};
  for (const auto& file : tree.files)
    passed_over.insert(ledger::predecessor_of(file.verification.judgement));

  std::vector<OtherLedger> others;
  for (const auto& file : tree.files) {
    if (!passed_over.insert(file.verification.id).second) continue;
    auto entries = file.verification.judgement.valid;
    std::ranges::move(history::entries_elsewhere(archive, file), std::back_inserter(entries));
    others.push_back(
        {archive.work_tree() / file.path, ledger::take_inventory(entries, ledger.now)});
  }
  return others;
}

ledger::Records records_of(const ledger::Inventory& inventory, const std::string& name) {
  auto records = inventory.by_name();
  std::erase_if(records, [key = ledger::person_key(name)](const ledger::Record* record) {
    return ledger::person_key(record->name) != key;
  });
  return records;
}

}  // namespace certledger::checkout
