#include "edit/retire.hpp"

#include <fmt/format.h>

#include "checkout/authorities.hpp"
#include "cli/command.hpp"
#include "deploy/state.hpp"

namespace certledger::cli {
namespace {

struct RetireRequest {
  Strings root;
  std::optional<std::string> proof;
  bool allow_mass_revoke = false;
};

// With neither Terraform nor a cloud, the servers and the CRL's file are all that is deployed.
void require_no_other_gateway(const deploy::Deployment& deployment,
                              const ledger::Inventory& inventory) {
  if (deploy::lacks_terraform(deployment) && deployment.gateway_ids().empty() &&
      !deploy::takes_list(deployment) && !deploy::has_seen_a_state(inventory))
    return;
  throw bad_input("retiring a root needs proof that no gateway trusts it",
                  "add --proof FILE, with the output of `terraform state pull` or `az network "
                  "vnet-gateway show`");
}

Status run_retire(const RetireRequest& request, Context& context) {
  auto& console = context.console;
  const auto root = checkout::read_authority(context.inputs, request.root.front());
  auto proof = request.proof ? deploy::read_deployed(*request.proof, {}) : terraform::Snapshot();
  auto ledger = context.open(Access::write);
  if (!request.proof) require_no_other_gateway(context.deployment, ledger.inventory());
  const auto& crl = context.deployment.crl;
  live::CrlPlaces places(crl, {});
  places.add_live(proof, ledger.inventory());
  auto change = edit::retire(ledger.inventory(), root, proof);
  for (const auto& [name, store] : places.stores(nullptr, ledger.inventory()))
    store->require_restart();
  if (crl.file || crl.variable) {
    change.findings.push_back(
        warning("unseen-trust",
                "nothing shows which CAs a server with a CRL trusts, so the proof is only that the "
                "state and the settings no longer have this root",
                "take the root out of each server's configuration first: OpenVPN admits everyone "
                "of a CA that it trusts and has no CRL for"));
  }
  const auto preview = [&] {
    if (change.statements.empty()) {
      console.say(root.subject + " is retired already; nothing changed");
      return;
    }
    console.say(
        fmt::format("To retire for good: {}. No gateway may trust its key again.", root.subject));
    console.list("To take off the gateway's list:", abridged(change.unlisted, 50));
    console.list("To revoke, without putting them on the list, since no gateway accepts them:",
                 abridged(change.revoked, 50));
  };
  auto options = context.commit_options(Consent::required);
  options.allow_mass_revoke = request.allow_mass_revoke;
  if (context.commit(ledger, change, options, preview)) {
    console.say(fmt::format(
        "Retired {} with {}. The gateway's list shrinks at the next apply.", root.subject,
        counted(change.unlisted.size() + change.revoked.size(), "certificate")));
  }
  return Status::fine;
}

}  // namespace

Command retire_command() {
  const auto request = std::make_shared<RetireRequest>();
  return {
      .name = "retire",
      .summary = "Take a former root's certificates off the list",
      .description =
          "An admin records that no gateway trusts the root any more. From then on, a plan "
          "that trusts it fails. It needs --proof, unless you have neither Terraform nor a cloud. "
          "See THE LIMIT in certledger-terraform(7).",
      .operands = {"ROOT", 1, 1, &request->root, Completion::file},
      .options = {value("--proof", "FILE",
                        "What is deployed: a state, a plan, or the gateway's JSON", request->proof),
                  flag("--allow-mass-revoke",
                       "Go ahead even if that revokes every active certificate",
                       request->allow_mass_revoke)},
      .groups = {Group::crl, Group::recording},
      .uses = Uses::consent,
      .examples = {"terraform state pull | certledger retire old-root.pem --proof - --dry-run"},
      .run = running(run_retire, request)};
}

}  // namespace certledger::cli
