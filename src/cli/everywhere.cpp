#include "cli/everywhere.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <mutex>

#include "access/verdict.hpp"
#include "checkout/other_ledgers.hpp"
#include "ledger/lookup.hpp"
#include "system/process.hpp"

namespace certledger::cli {
namespace {

Strings options_of_revoke(const Everywhere& request, const Context& context) {
  const auto& shared = context.shared;
  Strings options;
  if (request.now) options.emplace_back("--now");
  if (request.push) options.emplace_back("--push");
  if (shared.share.commit && !request.push) options.emplace_back("--commit");
  if (shared.deployment.offline) options.emplace_back("--offline");
  if (request.reason != ledger::Reason::unspecified)
    options.insert(options.end(), {"--reason", std::string(name_of(request.reason))});
  if (!shared.note.empty()) options.push_back("--note=" + shared.note);
  return options;
}

sys::Program run_for(const Path& path, bool is_own, const Everywhere& request,
                     const Context& context) {
  const auto& shared = context.shared;
  sys::Program program{
      .arguments = {shared.program, "revoke", "--yes", "--if-known", "--ledger", path},
      .environment = {{"TF_WORKSPACE", std::nullopt}},
      .errors = sys::Stream::capture_and_show};
  auto& words = program.arguments;
  std::ranges::move(options_of_revoke(request, context), std::back_inserter(words));
  if (shared.key) words.push_back("--key=" + *shared.key);
  if (shared.dry_run) words.emplace_back("--dry-run");
  if (request.now) words.push_back(fmt::format("--timeout={}", context.deployment.timeout_seconds));
  words.emplace_back("--");
  words.insert(words.end(), request.names.begin(), request.names.end());
  // These speak of one ledger.
  if (is_own) program.environment.clear();
  if (!is_own)
    program.environment["CERTLEDGER_ID"] = program.environment["CERTLEDGER_TRUST"] = std::nullopt;
  return program;
}

void agree_to_all(const Everywhere& request, const std::vector<checkout::OtherLedger>& ledgers,
                  bool has_consent, Context& context) {
  Strings lines;
  for (const auto& name : request.names) {
    bool is_known = false;
    for (const auto& [path, inventory] : ledgers) {
      for (const auto* record : checkout::records_of(inventory, name)) {
        is_known = true;
        if (record->is_active())
          lines.push_back(record->label() + " in " + sys::display_path(path));
      }
    }
    if (is_known) continue;
    std::ignore =
        ledger::Lookup(ledgers.front().inventory).find(name);  // It knows the nearest names.
    throw bad_input("--all-ledgers takes people's names, and '" + name + "' is one certificate",
                    "give its holder's name, or leave out --all-ledgers");
  }
  if (has_consent) return;
  context.console.list(fmt::format("To revoke for good ({}):", name_of(request.reason)), lines);
  if (!context.shared.dry_run)
    checkout::obtain_consent(context.commit_options(Consent::required).consent, context.console);
}

}  // namespace

Status revoke_everywhere(const Everywhere& request, bool has_consent, Context& context) {
  auto& console = context.console;
  auto& own = context.ledger();
  auto ledgers = checkout::other_ledgers(own.verified());
  ledgers.insert(ledgers.begin(), {own.verified().named, own.revocations().inventory});
  agree_to_all(request, ledgers, has_consent, context);
  context.leave_sharing_to_others();

  const sys::HeldInterrupts held;
  std::mutex output;
  std::vector<std::future<int>> runs;
  for (const auto& each : ledgers) {
    const auto program = run_for(each.path, &each == ledgers.data(), request, context);
    runs.push_back(std::async(std::launch::async, [&, program] {
      const auto outcome = sys::run(program);
      const std::scoped_lock lock(output);
      console.say("== " + sys::display_path(each.path));
      console.relay(outcome.output);
      return outcome.status;
    }));
  }
  access::Verdict total;
  auto results = Json::array();
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const int status = runs[i].get();
    const auto path = sys::display_path(ledgers[i].path);
    results.push(std::move(Json::object().set("ledger", path).set("ok", status == 0)));
    if (status == 0) continue;
    total.add({failure("not-everywhere", "the job is not done in " + path,
                       "mend what is reported above, and run this command again")},
              status == 1 || status == 2 ? Status::check_failed : Status::cannot_check);
  }
  console.mark_written();
  Report report{total.status == Status::fine
                    ? "That is done in " + counted(ledgers.size(), "ledger") + "."
                    : "",
                {},
                total.findings};
  report.facts.set("ledgers", std::move(results));
  console.report(std::move(report));
  return total.status;
}

Findings check_elsewhere(const Everywhere& request, Context& context) try {
  if (request.names.empty()) return {};
  Findings findings;
  for (const auto& [path, inventory] : checkout::other_ledgers(context.ledger().verified())) {
    for (const auto& name : request.names) {
      if (std::ranges::none_of(checkout::records_of(inventory, name), &ledger::Record::is_active))
        continue;
      auto command = "certledger revoke " + shell_word(name) + " --all-ledgers";
      for (const auto& word : options_of_revoke(request, context))
        command += " " + shell_word(word);
      findings.push_back(
          warning("active-elsewhere",
                  fmt::format("{} is still active in {}", name, sys::display_path(path)),
                  "if that is the same person, run `" + command + "`"));
    }
  }
  return findings;
} catch (const Error& error) {
  return as_warnings(error.findings());
}

}  // namespace certledger::cli
