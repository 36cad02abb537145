#include <fmt/format.h>

#include "access/derivation.hpp"
#include "cli/command.hpp"

namespace certledger::cli {
namespace {

struct SyncRequest {
  Strings file;
  bool allow_mass_revoke = false;
  bool restored = false;
};

void preview_sync(const access::Derivation& change, Console& console) {
  console.list("To record:", change.recorded);
  console.list("To let run out:", change.running_out);
  console.list("To revoke for good, as was decided earlier:", change.covered);
  console.list("To revoke for good:", change.departed);
  console.list("To revoke for good, unless you first exempt them with `certledger add --external`:",
               change.never_seen);
  if (change.statements.empty())
    console.say("The ledger is in step with Terraform; nothing changed");
}

Status run_sync(const SyncRequest& request, Context& context) {
  auto input = checkout::read_terraform(request.file.front(), context.deployment.rules.selection);
  input.fresh = request.restored;
  auto ledger = context.open(Access::write);
  auto rules = context.deployment.rules_at(ledger.now);
  rules.no_gateway = true;
  const auto change = access::derive({input, &ledger.inventory(), rules});
  const auto revoked = change.count(ledger::Action::revoke);
  const char* next = deploy::takes_list(context.deployment)
                         ? " Now run `certledger tfvars`, and plan again."
                         : " Now run `certledger enforce`.";
  if (revoked == 0) next = "";
  auto options = context.commit_options(Consent::required);
  options.allow_mass_revoke = request.allow_mass_revoke;
  if (context.commit(ledger, change, options, [&] { preview_sync(change, context.console); })) {
    context.console.say(
        fmt::format("Recorded {} and revoked {}.{}", change.recorded.size(), revoked, next));
  }
  throw_if_errors(access::check_doubts(
      access::preview(ledger.judgement().valid, change, ledger.now), ledger.now));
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
