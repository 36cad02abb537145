#include "git/command.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "system/paths.hpp"
#include "system/process.hpp"

namespace certledger::git {
namespace {

// Run from the top of the work tree, which is what a hook's GIT_INDEX_FILE is relative to.
sys::Outcome try_git(const std::filesystem::path& directory, Strings arguments) {
  if (sys::environment("GIT_DIR") && directory != std::filesystem::path(sys::current_directory())) {
    // These may be relative to where we were started.
    for (const auto& [variable, option] :
         {std::pair{"GIT_WORK_TREE", "--work-tree="}, {"GIT_DIR", "--git-dir="}}) {
      if (const auto path = sys::environment(variable))
        arguments.insert(arguments.begin(), option + std::string(sys::absolute_path(*path)));
    }
  }
  arguments.insert(arguments.begin(), "git");
  return sys::run({arguments, directory});
}

std::string git(const std::filesystem::path& directory, const Strings& arguments) {
  const auto command = "git " + join(arguments, " ");
  auto outcome = try_git(directory, arguments);
  if (!outcome.started) throw cannot_check("cannot run git", "install git, and put it on the PATH");
  if (!outcome.succeeded)
    throw cannot_check("`" + command + "` failed in " + directory.string(),
                       "run it there to see why");
  return std::move(outcome.output);
}

}  // namespace

std::vector<IndexEntry> read_index(const Repository& repository) {
  const auto listing = git(repository.work_tree(), {"ls-files", "--stage", "-t", "-z"});
  std::vector<IndexEntry> entries;
  for (const auto line : split(listing, '\0')) {
    const auto tab = line.find('\t');
    const auto fields = words(line.substr(0, tab));
    const auto blob = fields.size() == 4 && fields[1].starts_with("100")
                          ? ObjectId::parse(fields[2])
                          : std::nullopt;
    if (blob)
      entries.push_back(
          {std::string(line.substr(tab + 1)), *blob, fields[3].front() - '0', fields[0] == "S"});
  }
  return entries;
}

std::set<std::filesystem::path> unmerged_files(const Repository& repository) {
  const auto listing = git(repository.work_tree(), {"ls-files", "--unmerged", "-z"});
  std::set<std::filesystem::path> files;
  for (const auto line : split(listing, '\0')) {
    if (!line.empty()) files.insert(repository.work_tree() / line.substr(line.find('\t') + 1));
  }
  return files;
}

void stage(const Repository& repository, const std::filesystem::path& file) {
  git(repository.work_tree(), {"--literal-pathspecs", "add", "--force", "--", file.string()});
}

std::optional<std::string> command_to_go_on(const Repository& repository) {
  const auto& top = repository.work_tree();
  const std::filesystem::path own(trim(git(top, {"rev-parse", "--absolute-git-dir"})));
  if (sys::exists(own / "rebase-apply" / "applying")) return "git am --continue";
  if (sys::exists(own / "rebase-apply") || sys::exists(own / "rebase-merge"))
    return "git rebase --continue";
  for (const auto& [head, command] : {std::pair{"MERGE_HEAD", "git commit --no-edit"},
                                      {"CHERRY_PICK_HEAD", "git cherry-pick --continue"},
                                      {"REVERT_HEAD", "git revert --continue"}}) {
    if (try_git(top, {"rev-parse", "--quiet", "--verify", head}).succeeded) return command;
  }
  return std::nullopt;
}

Strings untracked_files(const Repository& repository) {
  const auto listing =
      git(repository.work_tree(), {"ls-files", "--others", "--exclude-standard", "-z"});
  Strings paths;
  for (const auto path : split(listing, '\0')) {
    if (!path.empty()) paths.emplace_back(path);
  }
  return paths;
}

Strings changed_only_here(const Repository& repository, const ObjectId& theirs,
                          const Strings& patterns) {
  const auto differing_from = [&](std::string_view commit) {
    Strings arguments{"diff", "--name-only", "--no-renames", "-z", std::string(commit), "--"};
    arguments.insert(arguments.end(), patterns.begin(), patterns.end());
    const auto listing = git(repository.work_tree(), arguments);
    const auto paths = split(listing, '\0');
    return std::set<std::string>(paths.begin(), paths.end());
  };
  const auto here =
      differing_from(trim(git(repository.work_tree(), {"merge-base", "HEAD", theirs.hex()})));
  Strings paths;
  for (const auto& path : differing_from(theirs.hex())) {
    if (!path.empty() && here.contains(path)) paths.push_back(path);
  }
  return paths;
}

bool is_ignored(const Repository& repository, const std::string& path) {
  return try_git(repository.work_tree(), {"check-ignore", "--quiet", "./" + path}).succeeded;
}

std::optional<std::string> attribute_of(const Repository& repository, const std::string& path,
                                        const std::string& name) {
  const auto answer = git(repository.work_tree(), {"check-attr", "-z", name, "--", path});
  const auto value = split(answer, '\0').at(2);
  if (value == "unspecified" || value == "unset") return std::nullopt;
  return std::string(value);
}

std::string checked_out(const Repository& repository, const std::string& path,
                        const ObjectId& blob) {
  return git(repository.work_tree(), {"cat-file", "--filters", "--path=" + path, blob.hex()});
}

std::map<std::string, std::string> git_settings(const std::filesystem::path& directory) {
  const auto listing = sys::run({{"git", "config", "--list", "-z"}, directory}).output;
  std::map<std::string, std::string> settings;
  for (auto setting : split(listing, '\0')) {
    const auto name = lower(trim(take_line(setting)));
    settings[name] = setting;
  }
  return settings;
}

std::filesystem::path hooks_directory(const std::filesystem::path& directory) {
  const auto answer = git(directory, {"rev-parse", "--git-path", "hooks"});
  return sys::absolute_path(directory / answer.substr(0, answer.size() - 1));
}

}  // namespace certledger::git
