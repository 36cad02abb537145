#include <algorithm>
#include <set>

#include "access/turnover.hpp"
#include "cli/command.hpp"
#include "crypto/crl.hpp"

namespace certledger::cli {
namespace {

// WHAT is a certificate, or a signer, whose admissions and signatures are then shown.
ledger::Entries entries_about(const checkout::VerifiedLedger& ledger, checkout::InputReader& inputs,
                              const std::string& what) {
  const auto& inventory = ledger.inventory();
  const bool is_signer =
      std::ranges::find(inventory.signers, what, &ledger::Signer::name) != inventory.signers.end();
  std::set<Thumbprint> thumbprints;
  const auto is_bare = [&](const ledger::RevokeSerial& bare) {
    return bare.name == what || crypto::serial_key(bare.serial) == crypto::serial_key(what);
  };
  const bool only_bare =
      std::ranges::any_of(inventory.revoked_serials,
                          [&](const auto& each) { return is_bare(each.second); }) &&
      !ledger::Lookup(inventory).has_name(what);
  for (const auto& [thumbprint, record] : inventory.records) {
    const auto holder = access::holder_of(record);
    if (holder != record.name && ledger::person_key(holder) == ledger::person_key(what))
      thumbprints.insert(thumbprint);
  }
  if (!is_signer && !only_bare &&
      (thumbprints.empty() || ledger::Lookup(inventory).has_name(what))) {
    const auto targets = inputs.find_targets(inventory, {what});
    for (const auto* record : targets.front().records) thumbprints.insert(record->thumbprint);
    if (thumbprints.empty())
      throw bad_input("the ledger does not have the certificate in " + what,
                      "`certledger add` records it");
  }
  auto entries = ledger.judgement().valid;
  std::erase_if(entries, [&](const ledger::EntryPtr& entry) {
    if (is_signer && (entry->name() == what || entry->by.name == what)) return false;
    if (const auto* bare = entry->as<ledger::RevokeSerial>()) return !is_bare(*bare);
    if (entry->action() == ledger::Action::evidence) {
      return std::ranges::none_of(thumbprints, [&](const Thumbprint& each) {
        return std::ranges::count(inventory.records.at(each).evidence, entry) > 0;
      });
    }
    const auto thumbprint = entry->certificate();
    return !thumbprint || !thumbprints.contains(*thumbprint);
  });
  return entries;
}

std::string logged(const ledger::Entry& entry) {
  auto text = ledger::describe_action(entry.statement);
  if (const auto* revoke = entry.as<ledger::Revoke>()) {
    if (revoke->is_report()) return text;
    text.append(", ").append(name_of(revoke->reason));
    if (revoke->issued_until)
      text += ", with all that was issued to them until " + revoke->issued_until->text();
  } else if (const auto* bare = entry.as<ledger::RevokeSerial>()) {
    text.append(" of " + bare->issuer + ", ").append(name_of(bare->reason));
  } else if (const auto* add = entry.as<ledger::Add>(); add != nullptr && add->runs_out) {
    text += ", renewed, and left to run out";
  }
  if (const auto note = note_in(entry.statement); !note.empty()) text.append(": ").append(note);
  return text;
}

Json logged_json(const ledger::Entry& entry) {
  auto json = json_of(entry);
  if (const auto* revoke = entry.as<ledger::Revoke>()) {
    if (revoke->issued_until) json.set("issued_until", revoke->issued_until->text());
    if (!revoke->enforced_on.empty()) json.set("enforced_on", revoke->enforced_on);
    if (!revoke->failed_on.empty()) json.set("failed_on", revoke->failed_on);
  } else if (const auto* bare = entry.as<ledger::RevokeSerial>()) {
    json.set("issuer", bare->issuer)
        .set("serial", bare->serial)
        .set("reason", name_of(bare->reason));
  } else if (const auto* seen = entry.as<ledger::Evidence>()) {
    const auto in_hex = [](const std::vector<Thumbprint>& thumbprints) {
      Strings all;
      for (const auto& each : thumbprints) all.push_back(each.hex());
      return all;
    };
    json.set("gateway", seen->gateway)
        .set("seen", seen->seen.text())
        .set("refused", in_hex(seen->refused))
        .set("disconnected", in_hex(seen->disconnected))
        .set("failed", in_hex(seen->failed))
        .set("ended", seen->ended)
        .set_unless_empty("failure", seen->failure);
  } else if (const auto* add = entry.as<ledger::Add>(); add != nullptr && add->runs_out) {
    json.set("runs_out", true);
  }
  return json;
}

Status run_log(const Strings& operands, Context& context) {
  context.deployment.ledger.even_if_replaced = true;
  const auto ledger = context.open(Access::read);
  const auto entries = operands.empty() ? ledger.judgement().valid
                                        : entries_about(ledger, context.inputs, operands.front());
  if (context.wants_json()) {
    auto all = Json::array();
    for (const auto& entry : entries) all.push(logged_json(*entry));
    context.console.data(all.text());
    return Status::fine;
  }
  std::vector<Strings> rows{{"ENTRY", "TIME", "SIGNER", "ACTION"}};
  for (const auto& entry : entries) {
    rows.push_back({entry->id.brief(), entry->by.at.text(), entry->by.name, logged(*entry)});
  }
  context.console.table(rows);
  return Status::fine;
}

}  // namespace

Command log_command() {
  const auto request = std::make_shared<Strings>();
  return {.name = "log",
          .summary = "Show the entries, oldest first",
          .description = "WHAT selects those about a person or a certificate, or by a signer.",
          .operands = {"[WHAT]", 0, 1, request.get(), Completion::certificate},
          .examples = {"certledger log alice"},
          .run = running(run_log, request)};
}

}  // namespace certledger::cli
