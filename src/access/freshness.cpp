#include "access/freshness.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace certledger::access {
namespace {

// A plan's time and an entry's come from two machines.
constexpr std::int64_t clock_slack_seconds = 3600;

Finding stale_state(const Assessment& assessment, const std::string& why, Strings details = {}) {
  return failure("stale-state",
                 fmt::format("the state is stale: its serial is {}, and {}",
                             assessment.input().serial.value_or(0), why),
                 hint_for(Remedy::fetch_state, assessment.options.workflow), std::move(details));
}

Time last_recorded(const Record& record) {
  Time latest;
  for (const auto& add : record.adds) latest = std::max(latest, add->by.at);
  return latest;
}

Time latest_issue_in(const Snapshot& input) {
  Time latest;
  for (const auto& copy : input.holdings) latest = std::max(latest, copy.certificate.not_before);
  return latest;
}

}  // namespace

bool is_fresh(const Snapshot& input, const Inventory& inventory) {
  return input.lineage.empty() || input.lineage != inventory.state.lineage ||
         input.serial >= inventory.state.serial;
}

Findings check_state(const Assessment& assessment) {
  const auto& input = assessment.input();
  const auto& inventory = *assessment.inventory;
  const auto& state = inventory.state;

  if (input.applied || input.lineage.empty() || state.lineage.empty()) return {};
  if (input.lineage == state.lineage) {
    if (input.fresh || input.serial.value_or(0) >= state.serial.value_or(0)) return {};
    return {
        stale_state(assessment, fmt::format("the ledger has seen {}", state.serial.value_or(0)))};
  }
  Strings details{"its lineage is " + input.lineage, "the ledger has " + state.lineage};
  const bool holds_any = std::ranges::any_of(assessment.clients.all(), [&](const auto* client) {
    return inventory.find(client->certificate.thumbprint) != nullptr;
  });
  for (const auto* record : assessment.clients.absent()) {
    if (!record->cert.from.empty() && !record->runs_out)
      details.push_back("it lacks " + record->label());
  }
  if (holds_any && (input.fresh || details.size() == 2)) return {};
  return {failure("foreign-state", "the ledger belongs to another state than this one",
                  "check the workspace: each has a ledger of its own. If the state was rebuilt or "
                  "migrated, sync `terraform show -json` first",
                  abridged(details))};
}

Findings check_dated(const Assessment& assessment) {
  const auto& input = assessment.input();
  if (input.fresh || input.timestamp || !input.lineage.empty() || !assessment.finds_absent)
    return {};
  const auto latest = latest_issue_in(input);
  Strings newer;
  for (const auto* record : assessment.clients.absent()) {
    if (!record->runs_out && record->cert.not_before > latest) newer.push_back(record->label());
  }
  if (newer.empty() || input.holdings.empty()) return {};
  return {failure("undated-input",
                  "the input has no date, and these certificates are newer than all that it holds, "
                  "so it may lack them only because it is stale",
                  "give the output of `terraform state pull`, which can be dated",
                  abridged(newer))};
}

Findings check_absences(const Assessment& assessment) {
  const auto& input = assessment.input();
  const auto& inventory = *assessment.inventory;
  if (input.fresh) return {};
  const bool is_ours = !input.lineage.empty() && input.lineage == inventory.state.lineage;
  const auto latest_issue = latest_issue_in(input);

  Strings after_plan;
  Strings after_state;
  Strings undated;
  for (const auto* record : assessment.clients.absent()) {
    if (record->runs_out) continue;
    const auto recorded = last_recorded(*record);
    const auto& issued = record->cert.not_before;
    if (input.timestamp && recorded > *input.timestamp) {
      after_plan.push_back(record->label());
    } else if (is_ours && record->newer_than_state && input.serial == inventory.state.serial) {
      after_state.push_back(record->label());
    } else if (!record->cert.from.empty() && (!is_ours || record->newer_than_state) &&
               (!issued || latest_issue <= *issued) &&
               (!input.timestamp ||
                input.timestamp->seconds < recorded.seconds + clock_slack_seconds)) {
      undated.push_back(record->label());
    }
  }
  Findings findings;
  if (!after_plan.empty()) {
    findings.push_back(failure(
        "stale-plan",
        fmt::format(
            "the plan is stale: it was made at {}, and lacks certificates that were added later",
            input.timestamp.value_or(Time{}).text()),
        "plan again", abridged(after_plan)));
  }
  if (!after_state.empty()) {
    findings.push_back(stale_state(
        assessment, "Terraform has held these certificates since that one", abridged(after_state)));
  }
  if (!undated.empty()) {
    findings.push_back(warning(
        "undated-input",
        "nothing shows that the input is newer than these certificates: if it is stale, it lacks "
        "them only because they were issued later",
        "make sure that it was made just now; `terraform state pull` gives a state that can be "
        "dated",
        abridged(undated)));
  }
  return findings;
}

}  // namespace certledger::access
