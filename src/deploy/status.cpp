#include "deploy/status.hpp"

#include <map>
#include <unordered_set>

#include "base/limits.hpp"
#include "checkout/merge_attribute.hpp"
#include "deploy/list_file.hpp"
#include "edit/signers.hpp"

#include "access/assessment.hpp"
#include "access/evidence.hpp"

namespace certledger::deploy {
namespace {

constexpr std::int64_t soon_days = 30;

std::optional<ledger::Entries> uncommitted_entries(const checkout::ExaminedLedger& opened) {
  if (!opened.archive || !opened.repository) return std::nullopt;
  const auto head = opened.repository->head();
  const auto committed = opened.archive->document(
      head ? history::blob_at(*opened.repository, *head, opened.file().path) : ObjectId());
  std::unordered_set<EntryId> ids;
  for (const auto& entry : committed.entries) ids.insert(entry->id);
  auto entries = opened.judgement().valid;
  std::erase_if(entries, [&](const auto& entry) { return ids.contains(entry->id); });
  return entries;
}

ListState state_of_list(const Path& path, const checkout::ExaminedLedger& ledger) {
  const auto text = sys::read_file_if_exists(path, limits::input_bytes);
  if (!text) return ListState::missing;
  return is_current_list(ledger, *text) ? ListState::current : ListState::stale;
}

void note_deployment(const ledger::Record& record, LedgerStatus& status) {
  const auto evidence = access::evidence_of(record);
  if (evidence.deployment == access::Deployment::pending)
    status.undeployed.push_back(record.label());
  for (const auto& gateway : evidence.failed)
    status.undeployed.push_back(record.label() + ": the update of " + gateway + " failed");
}

void note_person(const std::string& name, const access::Person& person, Time now,
                 LedgerStatus& status) {
  std::size_t active = 0;
  for (const auto* each : person.certificates) {
    if (each->cause == access::Cause::covered)
      status.undeployed.push_back(each->label() + ", which an earlier revocation covers");
    if (each->cause == access::Cause::revoked) note_deployment(*each->record, status);
    if (each->cause != access::Cause::none) continue;
    if (const auto until = each->record->expires; each->record->runs_out && until) {
      if (*until >= now)
        status.running_out.push_back(each->label() + " works until " + until->date());
      continue;
    }
    if (++active == 2) status.several_active.push_back(name);
    const auto& expires = each->record->expires;
    if (expires && *expires <= now.plus_days(soon_days))
      (*expires < now ? status.expired : status.expiring).push_back(each->record);
  }
}

}  // namespace

LedgerStatus status(checkout::ExaminedLedger& ledger, const StatusRequest& request) {
  const auto& inventory = ledger.inventory();
  LedgerStatus result;
  result.warnings = ledger.check_not_behind(false);
  append(result.warnings, as_warnings(access::check_no_failures(inventory)));
  append(result.warnings, as_warnings(access::check_doubts(inventory, ledger.now)));
  append(result.warnings, edit::check_admins(inventory));
  if (ledger.repository)
    append(result.warnings,
           checkout::check_merge_attribute(*ledger.repository, ledger.file().path));
  result.listed = inventory.with(ledger::Standing::revoked).size();
  result.prunable = gateway::prunable(inventory, ledger.now).size();
  append(result.warnings, as_warnings(gateway::check_room("the list", result.listed, request.limit,
                                                          inventory, ledger.now)));
  if (request.limit != 0) result.forecast = gateway::forecast(inventory, request.limit, ledger.now);

  const terraform::Snapshot nothing;
  const access::Assessment assessment(nothing, &inventory, {.now = ledger.now});
  for (const auto& [name, person] : assessment.people)
    note_person(name, person, ledger.now, result);
  if (request.crl.file) {
    Findings findings;
    try {
      findings = live::Crls(request.crl, {}, ledger.now)
                     .check_current(nullptr, access::with_covered(inventory, ledger.now));
    } catch (const Error& error) {
      findings = error.findings();
    }
    result.crl_is_current = findings.empty();
    append(result.warnings, as_warnings(std::move(findings)));
  }
  result.uncommitted = uncommitted_entries(ledger);
  result.list = request.list.value_or(default_list_path(ledger));
  result.list_state = state_of_list(result.list, ledger);
  return result;
}

}  // namespace certledger::deploy
