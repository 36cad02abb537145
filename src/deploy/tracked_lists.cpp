#include "deploy/tracked_lists.hpp"

#include <algorithm>
#include <set>

#include "access/bans.hpp"
#include "checkout/settings.hpp"
#include "git/command.hpp"
#include "live/configuration.hpp"
#include "system/files.hpp"

namespace certledger::deploy {
namespace {

using checkout::Setting;

// The options that write a file again as it is.
ListOptions options_of(const Path& path, const wiring::Variables& file) {
  const auto form = file.form.value_or(wiring::ListForm());
  return {.output = path,
          .variable = form.variable,
          .shape = form.shape ? form.shape
                              : wiring::declared_shape(live::read_configuration(path.parent_path()),
                                                       form.variable),
          .module = {.limit = file.limit.value_or(gateway::azure_limit)},
          .hcl = form.hcl};
}

// Whether `tfvars` writes there when it is not told where.
bool is_usual_list(const Path& path, const checkout::ExaminedLedger& ledger) {
  const auto set =
      ledger.options.settings ? ledger.options.settings->values(Setting::output) : Strings();
  return set.empty() ? path.parent_path() == ledger.named.parent_path() && has_our_name(path)
                     : path == set.front();
}

// An empty list does not say whose it is, and one folder may have several ledgers.
bool is_surely_ledgers_list(const Path& path, const wiring::Variables& file,
                            const checkout::ExaminedLedger& ledger) {
  if (!file.form || file.conflicted) return false;
  if (!file.ledger_id.empty()) return file.ledger_id == ledger.id().hex();
  if (!file.listed.empty()) {
    return (is_usual_list(path, ledger) || has_our_name(path) || file.form->hcl ||
            file.form->variable == terraform::default_variable) &&
           std::ranges::any_of(file.listed, [&](const Thumbprint& each) {
             return ledger.inventory().find(each) != nullptr;
           });
  }
  const auto& settings = ledger.options.settings;
  return is_usual_list(path, ledger) && (ledger.named.filename() == "ledger.toml" ||
                                         (settings && settings->taken.contains(Setting::ledger) &&
                                          !settings->has_workspace_ledgers()) ||
                                         (settings && !settings->values(Setting::output).empty()));
}

std::set<Path> unmerged_beside(const checkout::ExaminedLedger& ledger) {
  return ledger.repository ? git::unmerged_files(*ledger.repository) : std::set<Path>();
}

}  // namespace

RewrittenLists repair_lists(const checkout::ExaminedLedger& examined, bool dry_run,
                            checkout::Prompter& prompter) {
  const auto& settings = *examined.options.settings;
  const auto set = settings.values(Setting::output);
  auto paths = variables_files_in({examined.named.parent_path(), sys::current_directory()});
  paths.insert(set.begin(), set.end());
  // Someone may have taken one side's list, which has no markers and lacks the other's entries.
  const auto unmerged = unmerged_beside(examined);
  for (const auto& path : unmerged) {
    if (is_variables_file(path.string())) paths.insert(path);
  }
  auto how = examined.options;
  how.access = checkout::Access::read;
  how.repairing = false;
  RewrittenLists result;
  for (const auto& path : paths) {
    const auto file = wiring::read_variables(text_of(path));
    if (!file.conflicted && !(file.form && unmerged.contains(sys::real_path(path)))) continue;
    const bool expected = file.ledger_id.empty() ? is_usual_list(path, examined)
                                                 : file.ledger_id == examined.id().hex();
    if (!expected && (!file.form || dry_run)) continue;
    const auto left = [&](const std::string& cause, const std::string& hint) {
      result.warnings.push_back(warning(
          "conflicted-list", sys::display_path(path) + " still has conflicts: " + cause, hint));
    };
    if (!file.form) {
      left("its two sides are not the same kind of list",
           "delete it, and run `certledger tfvars` with the shape and the variable that you use");
      continue;
    }
    try {
      if (!dry_run) {
        const auto ledger = checkout::VerifiedLedger::open(how, prompter);
        if (!expected && !lists_a_revoked_one(file, ledger)) continue;
        const auto list = prepare_list(ledger, access::with_covered(ledger.inventory(), ledger.now),
                                       options_of(path, file));
        sys::replace_file(path, list.text);
        append(result.warnings, list.warnings);
      }
      result.paths.push_back(path);
    } catch (const Error& error) {
      // The ledger's own repair is written, and must not look undone.
      left(error.what(), error.findings().front().hint + "; then run `certledger repair` again");
    }
  }
  return result;
}

Resolution stage_repaired(const checkout::ExaminedLedger& ledger, const std::vector<Path>& lists) {
  std::set repaired{ledger.path};
  for (const auto& list : lists) repaired.insert(sys::real_path(list));
  Resolution resolution;
  for (const auto& file : unmerged_beside(ledger))
    (repaired.contains(file) ? resolution.staged : resolution.unmerged).push_back(file);
  if (resolution.staged.empty() || !ledger.repository) return {};
  // A list must go with the ledger that it was written from, even if that merged cleanly.
  if (std::ranges::count(resolution.staged, ledger.path) == 0)
    resolution.staged.push_back(ledger.path);
  for (const auto& file : resolution.staged) git::stage(*ledger.repository, file);
  resolution.next_command = git::command_to_go_on(*ledger.repository);
  return resolution;
}

std::vector<Path> tracked_variable_files(const Path& ledger) {
  std::vector<Path> paths;
  const auto repository = git::Repository::around(sys::real_path(ledger).parent_path());
  if (!repository) return paths;
  for (const auto& entry : git::read_index(*repository)) {
    if (is_variables_file(entry.path)) paths.push_back(repository->work_tree() / entry.path);
  }
  return paths;
}

std::optional<std::string> rewritten_list(const Path& path, const std::string& old_text,
                                          const checkout::ExaminedLedger& ledger,
                                          const ledger::Entries& before,
                                          const ledger::Entries& after) {
  const auto file = wiring::read_variables(old_text);
  if (!is_surely_ledgers_list(path, file, ledger)) return std::nullopt;
  std::set<Thumbprint> was_revoked;
  for (const auto& entry : before) {
    if (const auto* revoke = entry->as<ledger::Revoke>()) was_revoked.insert(revoke->sha1);
  }
  const auto inventory =
      access::with_covered(ledger::take_inventory(after, ledger.now), ledger.now);
  // A further list may leave out another gateway's certificates, and goes on doing so.
  const bool is_whole = is_usual_list(path, ledger);
  terraform::RevokedList list;
  for (const auto& [thumbprint, record] : inventory.to_list()) {
    if (is_whole || file.listed.contains(record->thumbprint) ||
        !was_revoked.contains(record->thumbprint))
      list.push_back({record->name, thumbprint});
  }
  for (auto& each : unrecorded_entries(file, inventory)) {
    const auto* record = inventory.find_listed(each.thumbprint);
    if (!was_revoked.contains(record != nullptr ? record->thumbprint : each.thumbprint))
      list.push_back(std::move(each));
  }
  auto options = options_of(path, file);
  options.beside = &after;
  const ListFile fresh{
      path, list_text(ledger, inventory, terraform::with_gateway_names(std::move(list)), options),
      old_text};
  return fresh.is_current() ? std::nullopt : std::optional(fresh.text);
}

}  // namespace certledger::deploy
