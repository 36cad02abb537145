#include <fmt/format.h>

#include "access/admission.hpp"
#include "access/proposal.hpp"
#include "cli/command.hpp"
#include "history/behind_check.hpp"

namespace certledger::cli {
namespace {

struct SyncRequest {
  Strings file;
  bool allow_mass_revoke = false;
  bool restored = false;
};

void preview_sync(const access::Proposal& change, Console& console) {
  console.list("To record:", change.recorded);
  console.list("To let run out:", change.running_out);
  console.list("To revoke for good, as was decided earlier:", change.covered);
  console.list("To revoke for good:", change.departed);
  console.list("To import from the gateway's list:", change.from_gateway);
  if (change.statements.empty() && change.unsigned_revocations.statements.empty())
    console.say("The ledger is in step with Terraform; nothing changed");
}

// The next list that is made from the ledger would let them in again.
Findings check_all_signed(const access::Proposal& change) {
  Strings lines;
  for (const auto& statement : change.unsigned_revocations.statements) {
    const auto& revoke = std::get<ledger::Revoke>(statement);
    lines.push_back(fmt::format("{} ({}), {}", revoke.name, revoke.sha1.hex(), revoke.note));
  }
  if (lines.empty()) return {};
  return {failure("unrecorded-revocation",
                  "a gateway refuses these, and the ledger has them as active",
                  "if that is a mistake, take them off the gateway; otherwise run `certledger "
                  "revoke THUMBPRINT`, or sync again without --yes",
                  abridged(lines))};
}

Strings names_of_branches_ahead(const checkout::VerifiedLedger& ledger) {
  Strings names;
  if (!ledger.archive) return names;
  for (const auto& branch : history::branches_ahead(ledger.archive->repository()).branches)
    names.push_back(branch.name);
  return names;
}

Status run_sync(const SyncRequest& request, Context& context) {
  auto input = checkout::read_terraform(request.file.front(), context.deployment.rules.selection);
  input.fresh = request.restored;
  auto ledger = context.open(Access::write);
  auto rules = context.deployment.rules_at(ledger.now);
  rules.no_gateway = true;
  auto options = context.commit_options(Consent::required);
  const access::Assessment assessment(input, &ledger.inventory(), rules);
  auto change =
      access::propose(assessment, options.consent == Consent::given ? access::Attendance::unattended
                                                                    : access::Attendance::attended);
  append(change.findings, access::check_not_older(assessment, names_of_branches_ahead(ledger)));
  const auto revoked = change.count(ledger::Action::revoke);
  const char* next = deploy::takes_list(context.deployment)
                         ? " Now run `certledger tfvars`, and plan again."
                         : " Now run `certledger enforce`.";
  if (revoked == 0) next = "";
  options.allow_mass_revoke = request.allow_mass_revoke;
  if (context.commit(ledger, change, options, [&] { preview_sync(change, context.console); })) {
    context.console.say(
        fmt::format("Recorded {} and revoked {}.{}", change.recorded.size(), revoked, next));
  }
  auto undecided =
      access::check_admitted(ledger.judgement().valid, ledger.inventory(), change, ledger.now);
  append(undecided, check_all_signed(change));
  throw_if_errors(std::move(undecided));
  return Status::fine;
}

}  // namespace

Command sync_command() {
  const auto request = std::make_shared<SyncRequest>();
  return {.name = "sync",
          .summary = "Record what Terraform holds, and revoke what it drops",
          .description =
              "FILE is the output of `terraform show -json`, for a plan or a state, or of "
              "`terraform state pull`; - is standard input.",
          .operands = {"FILE", 1, 1, &request->file, Completion::file},
          .options = {flag("--allow-mass-revoke",
                           "Go ahead even if that revokes most or all of the certificates",
                           request->allow_mass_revoke),
                      flag("--restored", "The state was restored from a backup, and is not stale",
                           request->restored)},
          .groups = {Group::certificates, Group::recording},
          .uses = Uses::consent,
          .examples = {"terraform show -json plan.bin | certledger sync -",
                       "terraform state pull | certledger sync - --yes"},
          .run = running(run_sync, request)};
}

}  // namespace certledger::cli
