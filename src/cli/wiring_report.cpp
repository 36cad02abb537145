#include "cli/wiring_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/unicode.hpp"
#include "git/patch.hpp"

namespace certledger::cli {
namespace {

void say_lines(Console& console, std::string_view text, const char* indentation) {
  const auto plain = replace_all(replace_all(text, "\r\n", "\n"), "\t", "  ");
  for (std::string_view rest = plain; !rest.empty();) {
    const auto line = take_line(rest);
    console.say(line == "\n" ? "" : indentation + replace_all(line, "\n", ""));
  }
}

void tell_what_was_written(const deploy::AdoptResult& result, Console& console) {
  const auto& outcome = result.outcome;
  Strings paths;
  for (const auto& change : result.wiring.changes) paths.push_back(change.path.string());
  if (outcome.list) paths.push_back(sys::display_path(*outcome.list));
  if (outcome.is_written && !paths.empty()) console.say("Wrote " + join(paths, ", ") + ".");
  if (!result.wiring.has_gateways || !outcome.is_tried) return;
  if (outcome.findings.empty() && result.wiring.manual.empty())
    console.say("A trial plan shows that every gateway takes the list, and locks nobody else out.");
  const auto& seen = outcome.revocations;
  if (seen ? !seen->is_new : !outcome.is_written || !result.wiring.module_folder) return;
  console.say(fmt::format(
      "The first apply adds {} to the state, and none to Azure. They note the ledger, the list and "
      "each certificate, so that a plain apply cannot lose a revocation.",
      seen ? counted(seen->new_resources, "resource") : "the module's resources"));
}

// `apply --commit` commits the ledger and the list, and nothing else.
std::string next_command(const deploy::AdoptResult& result, bool commits) {
  std::string apply =
      result.crls || result.has_gateways ? "certledger apply" : "certledger apply --no-gateway";
  if (!sys::exists(checkout::directories_up_from(sys::current_directory()).back() / ".git"))
    return apply;
  if ((commits || (!result.started && !result.outcome.is_written)) && result.wiring.manual.empty())
    return apply + " --commit";
  return R"(git add -A && git commit -m "Take the revocation list from certledger" && )" + apply +
         " --commit";
}

}  // namespace

void show_wiring_changes(const deploy::WiringPlan& plan, Console& console) {
  if (plan.changes.empty()) return;
  console.say("To wire the configuration:");
  for (const auto& change : plan.changes) {
    const auto name = change.path.string();
    console.say("");
    if (plan.module_folder && change.path == *plan.module_folder / "main.tf") {
      console.say(fmt::format("{} {}: the module, as `certledger scaffold module` prints it",
                              change.before ? "Replace" : "Write", name));
      continue;
    }
    console.say("--- " + (change.before ? name : "/dev/null"));
    console.say("+++ " + name);
    say_lines(console,
              git::hunks_between(decode_legacy_text(change.before.value_or("")),
                                 decode_legacy_text(change.after)),
              "");
  }
  console.say("");
  console.say(
      "Upgrade every copy of certledger first, CI's too: an older one refuses the new settings.");
  console.show(plan.warnings);
}

void tell_next_steps(const deploy::AdoptResult& result, bool commits, Console& console) {
  const auto& plan = result.wiring;
  const bool is_left = !plan.changes.empty() && !result.outcome.is_written;
  console.say("");
  if (!is_left) tell_what_was_written(result, console);
  if (plan.overlap_to_offer) {
    console.say(fmt::format(
        "Certificates renew early, and each old one is revoked at once. To let it run out "
        "instead, set overlap = {} in .certledger.toml.",
        *plan.overlap_to_offer));
  }
  if (result.crls) {
    for (const auto& sentence : result.crls->advice) console.say(sentence);
  } else if (!result.has_gateways) {
    console.say(
        "This state has no gateway. If a server takes a CRL, run adopt again with --crl FILE, and "
        "keep that as the setting crl. If the gateway is in another state, it needs `certledger "
        "adopt --write` there, with --ledger if that does not find this ledger.");
  }
  if (std::ranges::any_of(result.signed_entries,
                          [](const auto& entry) { return ledger::is_revocation(entry->action()); }))
    console.say("Until the next apply, the gateway has none of the new revocations.");
  if (is_left) {
    const char* gap = result.wired
                          ? "The wiring is not up to date: `certledger adopt --write` upgrades it."
                          : "The gateway does not take its list from the ledger yet: `certledger "
                            "adopt --write` wires it.";
    console.say(result.has_gateways
                    ? gap
                    : "Some settings are missing: `certledger adopt --write` adds them.");
    return;
  }
  for (const auto& step : plan.manual) {
    console.say(step.what);
    console.say("");
    say_lines(console, step.text, "    ");
    console.say("");
  }
  console.say((plan.manual.empty() ? "Next, run: " : "Next, make that edit, and run: ") +
              next_command(result, commits));
}

}  // namespace certledger::cli
