#include "deploy/shared_files.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "checkout/settings.hpp"
#include "git/patch.hpp"
#include "live/configuration.hpp"

namespace certledger::deploy {
namespace {

// Both by the real path of what is used.
struct OtherUses {
  std::map<Path, Strings> links;
  std::map<Path, Strings> calls;
};

// Somebody else's broken module must not stand in the way of this one.
void note_calls(const Path& folder, OtherUses& uses) try {
  auto sources = live::open_sources(folder);
  for (const auto& call : sources.all(".", "module")) {
    if (const auto child = sources.folder_of(call))
      uses.calls[sys::real_path(folder / *child)].push_back(
          sys::display_path(folder / call.where()));
  }
} catch (const Error&) {
  return;
}

OtherUses find_other_uses(const Path& top, const std::set<Path>& own_folders) {
  namespace fs = std::filesystem;
  std::set<Path> own;
  for (const auto& folder : own_folders) own.insert(sys::real_path(folder));
  OtherUses uses;
  std::set<Path> modules;
  std::error_code error;
  for (fs::recursive_directory_iterator
           at(top, fs::directory_options::skip_permission_denied, error),
       end;
       !error && at != end; at.increment(error)) {
    const auto& path = at->path();
    if (path.filename().native().starts_with('.') || path.filename() == "node_modules")
      at.disable_recursion_pending();
    if (!wiring::is_configuration_file(path) || !sys::is_file(path)) continue;
    if (std::error_code ignored; at->is_symlink(ignored))
      uses.links[sys::real_path(path)].push_back(sys::display_path(path));
    if (!own.contains(path.parent_path())) modules.insert(path.parent_path());
  }
  for (const auto& folder : modules) note_calls(folder, uses);
  return uses;
}

Finding refuse_shared(const wiring::FileChange& change, const std::string& why, const char* way_out,
                      const Strings& others) {
  Strings details;
  for (const auto& other : others) {
    if (other != sys::display_path(sys::absolute_path(change.path)))
      details.push_back("also used as " + other);
  }
  const auto hunks = git::hunks_between(change.before.value_or(""), change.after);
  for (const auto line : split(trim(hunks), '\n'))
    details.push_back(replace_all(replace_all(line, "\r", ""), "\t", "  "));
  return failure("shared-file",
                 fmt::format("{} {}, so nothing was written", change.path.string(), why),
                 fmt::format("{}; or make this edit by hand, and run `certledger adopt --write` in "
                             "each root module that uses the file",
                             way_out),
                 std::move(details));
}

}  // namespace

Findings check_shared_files(const wiring::FileChanges& changes, const std::set<Path>& own_folders,
                            const std::set<Path>& changed_inputs) {
  if (changes.empty()) return {};
  const auto top = checkout::directories_up_from(sys::current_directory()).back();
  const bool in_repository = sys::exists(top / ".git");
  auto uses = find_other_uses(top, own_folders);
  Findings findings;
  std::set<Path> folders;
  for (const auto& change : changes) {
    const auto real = sys::real_path(change.path);
    const auto& links = uses.links[real];
    if (real != sys::absolute_path(change.path)) {
      findings.push_back(refuse_shared(change, "is a link to " + sys::display_path(real),
                                       "replace the link with a copy", links));
    } else if (!links.empty()) {
      findings.push_back(refuse_shared(change, "is shared through a link",
                                       "replace that link with a copy", links));
    } else if (in_repository && checkout::directories_up_from(real.parent_path()).back() != top) {
      findings.push_back(refuse_shared(change,
                                       "is outside this repository, where others may use it",
                                       "call a copy of its module in this repository", links));
    }
    folders.insert(change.path.has_parent_path() ? change.path.parent_path() : ".");
  }
  throw_if_errors(findings);
  for (const auto& folder : folders) {
    const auto& calls = uses.calls[sys::real_path(folder)];
    if (calls.empty()) continue;
    findings.push_back(warning(
        "shared-module", fmt::format("the module in {} is also called from here", folder.string()),
        changed_inputs.contains(folder)
            ? "run `certledger adopt --write` there too before you push: it cannot plan until it "
              "gives the module a list"
            : "have whoever deploys that look at the change",
        abridged(calls)));
  }
  return findings;
}

}  // namespace certledger::deploy
