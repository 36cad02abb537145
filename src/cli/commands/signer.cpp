#include <fmt/format.h>

#include "cli/command.hpp"
#include "edit/signers.hpp"

namespace certledger::cli {
namespace {

using ledger::Role;

struct SignerRequest {
  Strings operands;
  Role role = Role::writer;
  edit::RemoveOptions removal;
  bool mine = false;
};

Status run_signer_add(const SignerRequest& request, Context& context) {
  const auto key = signing::read_public_key(request.operands[1]);
  signing::require_strong(key, request.operands[1]);
  const auto name = checkout::ledger_text("NAME", request.operands[0]);
  auto ledger = context.open(Access::write);
  const auto change = edit::add_signer(ledger.inventory(), name, key, request.role);
  const bool written = context.commit(ledger, change, context.commit_options(Consent::given));
  const auto who = fmt::format("{} ({}) as {}", name, key.fingerprint(), name_of(request.role));
  context.console.say(
      change.statements.empty()
          ? "The ledger has " + who + " already; nothing changed"
          : fmt::format("{} {}", written ? "Added the signer" : "Would add the signer", who));
  return Status::fine;
}

void preview_removal(const edit::RemoveChange& change, Console& console) {
  if (change.own_key_stays)
    console.note("the key that you sign with stays, because a key cannot remove itself");
  for (const auto& signer : change.removed) {
    console.say(fmt::format("To remove for good: {}, {} ({})", signer.name, name_of(signer.role),
                            signer.fingerprint));
  }
  Strings endorsed;
  for (const auto& entry : change.endorsed) endorsed.push_back(describe(*entry));
  console.list(
      "This endorses these late entries, which were signed on another branch while the key was "
      "being removed:",
      endorsed);
}

Status run_signer_remove(const SignerRequest& request, Context& context) {
  auto& console = context.console;
  auto ledger =
      checkout::VerifiedLedger::open_to_settle(context.open_options(Access::write), console);
  const auto& who = request.operands.front();
  const auto keys = edit::keys_to_remove(ledger.inventory(), ledger.judgement(), who);
  if (keys.empty()) console.say(who + " is removed already; nothing changed");
  auto options = context.commit_options(Consent::required);
  auto removal = request.removal;
  if (!keys.empty() && !options.dry_run) {
    options.signatory = checkout::find_signatory(ledger, Role::admin, options.key, console);
    removal.own_key = options.signatory->key.key.fingerprint();
  }
  const auto change = edit::remove_signer(ledger.judgement(), keys, removal);
  // Also before a refusal, which asks the admin to judge these entries.
  preview_removal(change, console);
  if (context.commit(ledger, change, options)) {
    console.say(fmt::format("Removed {}. Entries signed until now stay valid.",
                            counted(change.removed.size(), "key")));
  }
  return Status::fine;
}

Status run_signer_list(const SignerRequest& request, Context& context) {
  if (request.mine) context.no_ledger_is_read("with --mine");
  if (request.mine) context.no_effect("with --mine", context.shared.format);
  if (!request.mine) context.no_effect("without --mine", context.shared.key);
  if (request.mine) {
    const auto own = checkout::find_key(
        context.shared.key, sys::current_directory(), [](const auto&) { return true; },
        context.console);
    context.console.data(own.key.line() + "\n");
    return Status::fine;
  }
  context.deployment.ledger.even_if_replaced = true;
  const auto ledger = context.open(Access::read);
  std::vector<Strings> rows{{"NAME", "ROLE", "STATUS", "KEY"}};
  auto all = Json::array();
  for (const auto& signer : ledger.inventory().signers) {
    const auto& row =
        rows.emplace_back(Strings{signer.name, std::string(name_of(signer.role)),
                                  signer.dismissed ? "removed" : "active", signer.fingerprint});
    auto item = Json::object();
    item.set("name", row[0])
        .set("role", row[1])
        .set("status", signer.dismissed ? "dismissed" : "active")
        .set("fingerprint", row[3])
        .set("key", signer.key);
    all.push(std::move(item));
  }
  if (context.wants_json()) {
    context.console.data(all.text());
  } else {
    context.console.table(rows);
  }
  return Status::fine;
}

}  // namespace

Command signer_add_command() {
  const auto request = std::make_shared<SignerRequest>();
  return {
      .name = "signer add",
      .summary = "Let a colleague or a CI bot sign",
      .description =
          "A writer may record and revoke certificates. An admin may also add and remove signers, "
          "prune, and retire a root. KEY.pub is a public key's file, or the key itself.",
      .operands = {"NAME KEY.pub", 2, 2, &request->operands, Completion::file},
      .options = {choice("--role", "ROLE", "What it may sign; by default writer", request->role,
                         by_name<Role>({Role::writer, Role::admin}))},
      .groups = {Group::recording},
      .uses = Uses::key,
      .examples = {"certledger signer add ci ci-key.pub"},
      .run = running(run_signer_add, request)};
}

Command signer_remove_command() {
  const auto request = std::make_shared<SignerRequest>();
  return {
      .name = "signer remove",
      .summary = "Remove a signer's keys, for good",
      .description =
          "NAME removes all of that signer's keys, and a SHA256: fingerprint removes one. An entry "
          "is late if the admin who removed its key had not seen it. Running this again endorses "
          "such entries, and leaves the signer's other keys alone.",
      .operands = {"NAME", 1, 1, &request->operands},
      .options = {values("--accept", "ID",
                         "Endorse this late entry, which changes the signers or shortens the list",
                         request->removal.accepted)},
      .groups = {Group::recording},
      .uses = Uses::consent,
      .examples = {"certledger signer remove ci --note \"key rotated\""},
      .run = running(run_signer_remove, request)};
}

Command signer_list_command() {
  const auto request = std::make_shared<SignerRequest>();
  return {.name = "signer list",
          .summary = "List who may sign",
          .description = "Removed keys are listed too, since they can never be added again.",
          .options = {flag("--mine", "Print your own public key instead, for an admin to add",
                           request->mine)},
          .also = {.key = true},
          .examples = {"certledger signer list", "certledger signer list --mine --key ci-key.pem"},
          .run = running(run_signer_list, request)};
}

}  // namespace certledger::cli
