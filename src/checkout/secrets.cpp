#include "checkout/secrets.hpp"

#include <algorithm>
#include <string>

#include "base/limits.hpp"
#include "checkout/locate.hpp"
#include "git/command.hpp"
#include "ledger/document.hpp"
#include "system/files.hpp"

namespace certledger::checkout {
namespace {

bool holds_secret(const Path& file) {
  if (selected_by({"*.pfx", "*.p12"}, lower(file.filename().string()))) return true;
  std::error_code unknown;
  if (!sys::is_file(file) || std::filesystem::file_size(file, unknown) > limits::input_bytes)
    return false;
  const auto bytes = sys::read_file(file, limits::input_bytes);
  // A saved plan is a zip file with the state in it.
  return contains(bytes, "PRIVATE KEY-----") ||
         (bytes.starts_with("PK\x03\x04") && contains(bytes, "tfplan"));
}

std::string literal_pattern(std::string_view path) {
  std::string pattern = "/";
  for (const char c : path) {
    if (contains("*?[\\ ", {&c, 1})) pattern += '\\';
    pattern += c == '\n' ? '?' : c;
  }
  return pattern;
}

}  // namespace

std::optional<Path> ignore_secrets(const Path& directory) {
  const auto repository = git::Repository::around(directory);
  if (!repository) return std::nullopt;
  const auto path = directory / ".gitignore";
  auto text = sys::read_file_if_exists(path, limits::input_bytes).value_or("");
  const auto before = text;
  const bool has_git = git::git_settings(directory).contains("core.repositoryformatversion");
  const auto ignore = [&](const std::string& pattern) {
    if (std::ranges::count(split(text, '\n'), pattern, trim) > 0) return;
    if (text == before) ledger::append_text(text, "# These hold private keys.\n");
    ledger::append_text(text, pattern + "\n");
    sys::replace_file(path, text);
  };

  if (std::ranges::any_of(sys::list_directory(directory), [](const std::string& name) {
        return selected_by({"*.tf", "*.tf.json", "*.tofu", "*.tfstate"}, name);
      })) {
    for (const auto& [example, pattern] : {std::pair{"terraform.tfstate", "*.tfstate"},
                                           {"terraform.tfstate.backup", "*.tfstate.*"},
                                           {".terraform/environment", ".terraform/"}}) {
      if (!has_git || !git::is_ignored(*repository, path_in(*repository, directory / example)))
        ignore(pattern);
    }
  }
  for (const auto& name : has_git ? git::untracked_files(*repository) : Strings()) {
    const auto file = repository->work_tree() / name;
    const auto within = sys::path_within(directory, file);
    if (!within || !holds_secret(file)) continue;
    // easy-rsa goes on making keys, and moves those that it revokes or renews.
    const auto folder = Path(*within).parent_path();
    if (folder.filename() != "private" || !sys::exists(file.parent_path() / "../index.txt")) {
      ignore(literal_pattern(*within));
      continue;
    }
    const auto pki = folder.has_parent_path() ? literal_pattern(folder.parent_path().string()) : "";
    for (const char* keys : {"/**/private*/", "/inline/", "/*.creds"}) ignore(pki + keys);
  }
  return text == before ? std::nullopt : std::optional(path);
}

}  // namespace certledger::checkout
