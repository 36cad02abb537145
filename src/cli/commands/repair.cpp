#include "edit/repair.hpp"

#include <set>

#include "cli/command.hpp"
#include "deploy/tracked_lists.hpp"

namespace certledger::cli {
namespace {

Strings account_of(const edit::Repair& repair) {
  const auto& rebuilt = repair.rebuilt;
  const std::set again(repair.signed_again.begin(), repair.signed_again.end());
  Strings lines;
  for (const auto& entry : rebuilt.restored)
    lines.push_back((again.contains(entry) ? "Signed again " : "Restored ") + describe(*entry));
  for (const auto& entry : rebuilt.removed) lines.push_back("Removed " + describe(*entry));
  if (rebuilt.conflict_markers > 0)
    lines.push_back("Removed " + counted(rebuilt.conflict_markers, "conflict marker"));
  if (rebuilt.repeats > 0) lines.push_back("Removed " + counted(rebuilt.repeats, "repeated entry"));
  if (rebuilt.damaged_passages > 0)
    lines.push_back("Removed " + counted(rebuilt.damaged_passages, "damaged passage"));
  return lines;
}

std::string displayed(const std::vector<Path>& paths) {
  Strings shown;
  for (const auto& path : paths) shown.push_back(sys::display_path(path));
  return join(abridged(shown), ", ");
}

std::string next_step(const deploy::Resolution& resolution) {
  const auto step = resolution.next_command ? "run: " + *resolution.next_command : "commit";
  if (resolution.unmerged.empty()) return "Next, " + step;
  return "Next, resolve and `git add` " + displayed(resolution.unmerged) + ", and then " + step;
}

struct RepairCommand {
  Strings drops;
  Strings bases;
};

Status run_repair(const RepairCommand& command, Context& context) {
  if (command.drops.empty()) context.no_effect("without --drop", context.shared.key);
  context.no_effect("on repair, which adds no entry", context.shared.note);
  auto& console = context.console;
  const bool dry = context.shared.dry_run;
  auto how = context.open_options(Access::write);
  how.bases = command.bases;
  how.repairing = true;
  checkout::ExaminedLedger ledger(how, console);
  const auto repair = edit::repair(
      ledger, {command.drops, context.shared.key, dry, context.deployment.order}, console);
  if (repair.needed && !dry) console.mark_written();
  const auto lists = deploy::repair_lists(ledger, dry, console);
  const bool written = (repair.needed || !lists.paths.empty()) && !dry;
  if (written) console.mark_written();
  const auto resolution = dry ? deploy::Resolution() : deploy::stage_repaired(ledger, lists.paths);
  console.show(repair.warnings);
  console.show(lists.warnings);

  auto lines = repair.needed ? account_of(repair) : Strings();
  if (repair.copy) lines.push_back("The old text is kept in " + sys::display_path(*repair.copy));
  for (const auto& list : lists.paths)
    lines.push_back(sys::display_path(list) + (dry ? " has conflicts, and would be written again"
                                                   : " had conflicts, and is written again"));
  for (const auto& line : lines) console.say(line);
  const auto& shown = ledger.file().shown;
  if (!repair.needed) {
    console.say(shown + " needs no repair");
    console.show(ledger.check_not_behind(false));
  } else if (dry) {
    console.say("That was a dry run: nothing was written");
  } else {
    console.say("Repaired " + shown +
                (resolution.staged.empty() ? ". Review it, `git add` it, and commit." : "."));
  }
  if (!resolution.staged.empty()) {
    console.say("Staged " + displayed(resolution.staged) + ".");
    console.say(next_step(resolution));
  }
  if (context.wants_json())
    console.data(
        Json::object().set("ok", true).set("written", written).set("changes", lines).text());
  return Status::fine;
}

}  // namespace

Command repair_command() {
  const auto request = std::make_shared<RepairCommand>();
  return {.name = "repair",
          .summary = "Resolve a merge conflict, or restore lost entries",
          .description =
              "Rebuilds the ledger from every version that git has, and keeps a copy of any text "
              "that it removes. It writes a conflicted list again, stages what it has resolved, "
              "and names the next git command. Only --drop needs a key.",
          .options = {values("--drop", "ID",
                             "Take out an entry of your own that is not pushed, or one that is not "
                             "valid, and sign the later ones again",
                             request->drops),
                      values("--base", "REV", "Also restore what this commit's history holds",
                             request->bases)},
          .groups = {Group::recording},
          .uses = Uses::key,
          .examples = {"certledger repair", "certledger repair --drop 6f1c02ab"},
          .run = running(run_repair, request)};
}

}  // namespace certledger::cli
