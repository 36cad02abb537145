#include "deploy/status.hpp"

#include <map>
#include <unordered_set>

#include "base/limits.hpp"
#include "checkout/merge_attribute.hpp"
#include "deploy/list_file.hpp"
#include "edit/signers.hpp"

#include "access/assessment.hpp"
#include "access/evidence.hpp"
#include "checkout/git_commit.hpp"
#include "live/crl_files.hpp"
#include "live/crl_places.hpp"

namespace certledger::deploy {
namespace {

constexpr std::int64_t soon_days = 30;

ListState state_of_list(const Path& path, const checkout::ExaminedLedger& ledger) {
  const auto text = sys::read_file_if_exists(path, limits::input_bytes);
  if (!text) return ListState::missing;
  return is_current_list(ledger, *text) ? ListState::current : ListState::stale;
}

void note_deployment(const ledger::Record& record, LedgerStatus& status) {
  const auto evidence = access::evidence_of(record);
  if (evidence.rollout == access::Rollout::pending) status.undeployed.push_back(record.label());
  for (const auto& [id, known] : evidence.gateways) {
    if (known.failed)
      status.undeployed.push_back(record.label() + ": the update of " +
                                  id.substr(id.rfind('/') + 1) + " failed");
  }
}

void note_person(const access::Person& person, Time now, LedgerStatus& status) {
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
    if (++active == 2) status.several_active.push_back(each->name);
    const auto& expires = each->record->expires;
    if (expires && *expires <= now.plus_days(soon_days))
      (*expires < now ? status.expired : status.expiring).push_back(each->record);
  }
}

}  // namespace

LedgerStatus status(checkout::ExaminedLedger& ledger, const Deployment& deployment) {
  const auto& inventory = ledger.inventory();
  LedgerStatus result{list_limit(deployment)};
  result.warnings = ledger.check_not_behind(false);
  append(result.warnings, as_warnings(access::check_no_failures(inventory)));
  append(result.warnings, as_warnings(access::check_doubts(inventory, ledger.now)));
  append(result.warnings, edit::check_admins(inventory));
  if (ledger.repository)
    append(result.warnings,
           checkout::check_merge_attribute(*ledger.repository, ledger.file().path));
  result.listed = inventory.to_list().size();
  result.prunable = gateway::prunable(inventory, ledger.now).size();
  append(result.warnings, as_warnings(gateway::check_room("the list", result.listed, result.limit,
                                                          inventory, ledger.now)));
  if (result.limit != 0) result.forecast = gateway::forecast(inventory, result.limit, ledger.now);

  const terraform::Snapshot nothing;
  const access::Assessment assessment(nothing, &inventory, {.now = ledger.now});
  for (const auto& [key, person] : assessment.people) note_person(person, ledger.now, result);
  if (deployment.crl.file) {
    Findings findings;
    try {
      const auto barred = access::with_covered(inventory, ledger.now);
      for (const auto& [name, store] : live::CrlPlaces(deployment.crl, {}).stores(nullptr, barred))
        append(findings, store->review().faults(name));
    } catch (const Error& error) {
      findings = error.findings();
    }
    result.crl_is_current = !has_errors(findings);
    append(result.warnings, as_warnings(std::move(findings)));
  }
  append(result.warnings,
         live::check_remembered_crls(ledger.path, access::with_covered(inventory, ledger.now),
                                     deployment.crl.file));
  result.uncommitted = checkout::uncommitted_entries(ledger);
  result.list = deployment.list.output.value_or(default_list_path(ledger));
  result.list_state = state_of_list(result.list, ledger);
  return result;
}

}  // namespace certledger::deploy
