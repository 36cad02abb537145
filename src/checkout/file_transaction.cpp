#include "checkout/file_transaction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "git/text_merge.hpp"

namespace certledger::checkout {
namespace {

using wiring::FileChange;
using wiring::FileChanges;

const char* const staging_folder = ".certledger-adopt";

Path journal_path(std::size_t attempt) {
  return Path(staging_folder) / fmt::format("{}.journal", attempt);
}

Path made_staging_folder() {
  if (sys::real_path(staging_folder) != sys::absolute_path(staging_folder))
    throw bad_input(fmt::format("{} is a link", staging_folder), "delete it");
  sys::make_directories(staging_folder);
  return staging_folder;
}

// A link in its place must not be followed.
void write_own_file(const Path& path, std::string_view bytes) {
  sys::remove_file(path);
  sys::replace_file(path, bytes);
}

std::optional<std::string> text_on_disk(const Path& path) {
  return sys::read_file_if_exists(path, limits::input_bytes);
}

std::string journal_text(const FileChanges& changes) {
  std::string bytes;
  for (const auto& change : changes) {
    put_string(bytes, change.path.native());
    put_number(bytes, change.before ? 1 : 0);
    put_string(bytes, change.before.value_or(""));
    put_string(bytes, change.after);
  }
  return bytes;
}

FileChanges read_journal(const std::string& bytes) try {
  FileChanges changes;
  for (Cursor in(bytes); !in.at_end();) {
    auto& change = changes.emplace_back(FileChange{in.string()});
    const bool existed = in.number() != 0;
    if (const auto before = in.string(); existed) change.before = before;
    change.after = in.string();
  }
  return changes;
} catch (const Truncated&) {
  throw bad_input(fmt::format("a journal in {} is damaged", staging_folder),
                  "delete that directory, and run this command again");
}

std::vector<FileChanges> read_journals() {
  std::vector<FileChanges> journals;
  while (const auto bytes = text_on_disk(journal_path(journals.size())))
    journals.push_back(read_journal(*bytes));
  return journals;
}

void throw_if_failed(const std::error_code& error, const char* step, const Path& path) {
  if (!error) return;
  throw Error(Status::cannot_check,
              {failure("write-failed",
                       fmt::format("cannot {} {}: {}", step, path.string(), error.message()),
                       "check the free space and the permissions, and try again")});
}

void move_file(const Path& from, const Path& to) {
  std::error_code error;
  std::filesystem::rename(from, to, error);
  throw_if_failed(error, "replace", to);
}

// Not every file system has hard links.
void link_or_copy(const Path& file, const Path& name) {
  std::error_code error;
  std::filesystem::create_hard_link(file, name, error);
  if (error) std::filesystem::copy_file(file, name, error);
  throw_if_failed(error, "keep a copy of", file);
}

Error changed_meanwhile(const Path& path) {
  return refused("changed-meanwhile", path.string() + " has changed while this command ran",
                 "run the command again");
}

// Terraform loads no file with such a name.
Path unused_name_beside(const Path& path) {
  Path name = path.native() + ".saved";
  for (int number = 2; sys::exists(name); ++number)
    name = fmt::format("{}.saved-{}", path.native(), number);
  return name;
}

bool merge_back(const FileChange& change, const std::string& saved) try {
  const auto merged =
      change.before ? git::merged_text(change.after, saved, *change.before) : std::nullopt;
  if (merged) sys::replace_file(change.path, *merged);
  return merged.has_value();
} catch (const Error&) {
  return false;  // Keeping both takes no room on the disk.
}

}  // namespace

FileChanges journaled_changes() {
  FileChanges all;
  for (auto& journal : read_journals()) std::ranges::move(journal, std::back_inserter(all));
  return all;
}

FileChanges unfinished_changes() {
  FileChanges pending;
  const auto is_placed = [](const FileChange& each) {
    return text_on_disk(each.path) == each.after;
  };
  for (auto& journal : read_journals()) {
    if (std::ranges::none_of(journal, is_placed)) continue;
    for (auto& change : journal) {
      if (text_on_disk(change.path) == change.before) pending.push_back(std::move(change));
    }
  }
  return pending;
}

FileTransaction::FileTransaction() : lock_(made_staging_folder()) {
  if (!lock_.try_acquire()) {
    throw refused("adopt-running", "another `certledger adopt` is changing the files here",
                  "let it finish, and then run this command again if it has not done the job");
  }
  while (sys::exists(journal_path(attempt_))) ++attempt_;
}

FileTransaction::~FileTransaction() {
  try {
    undo();
  } catch (const std::exception&) {
    return;  // The journal stays, for the next run.
  }
}

Path FileTransaction::staged(std::size_t index, const char* ending) const {
  return Path(staging_folder) / fmt::format("{}.{}.{}", attempt_, index, ending);
}

void FileTransaction::stage(std::size_t index) {
  const auto& change = changes_[index];
  if (text_on_disk(change.path) != change.before) throw changed_meanwhile(change.path);
  for (const char* ending : {"old", "new"}) {
    sys::remove_file(staged(index, ending));
    if (change.before) link_or_copy(change.path, staged(index, ending));
  }
  sys::replace_file(staged(index, "new"), change.after);
  const auto folder = sys::absolute_path(change.path).parent_path();
  if (!sys::exists(folder)) new_folders_.push_back(folder);
  sys::make_directories(folder);
}

void FileTransaction::write(const FileChanges& changes) {
  if (changes.empty()) return;
  changes_ = changes;
  write_own_file(Path(staging_folder) / ".gitignore", "*\n");
  for (std::size_t i = 0; i < changes_.size(); ++i) stage(i);
  write_own_file(journal_path(attempt_), journal_text(changes_));
  for (const auto& change : changes_) {
    if (text_on_disk(change.path) != change.before) throw changed_meanwhile(change.path);
  }
  for (; placed_ < changes_.size(); ++placed_)
    move_file(staged(placed_, "new"), changes_[placed_].path);
}

void FileTransaction::watch(const Path& path) { watched_.push_back({path, text_on_disk(path)}); }

// An editor that had the old file open writes to it, and that is now the staged one.
void FileTransaction::require_untouched() const {
  for (std::size_t i = 0; i < placed_; ++i) {
    const auto& change = changes_[i];
    if (text_on_disk(change.path) != change.after ||
        text_on_disk(staged(i, "old")) != change.before)
      throw changed_meanwhile(change.path);
  }
}

void FileTransaction::keep() {
  is_over_ = true;
  std::error_code ignored;
  std::filesystem::remove_all(staging_folder, ignored);
}

void FileTransaction::put_back(std::size_t index, Findings& findings) const {
  const auto& change = changes_[index];
  const auto now = text_on_disk(change.path);
  if (now == change.before) return;
  if (now && now != change.after) {
    if (merge_back(change, *now)) return;
    const auto saved = unused_name_beside(change.path);
    move_file(change.path, saved);
    findings.push_back(
        warning("saved-meanwhile",
                fmt::format("{} was saved while it held the new wiring, and that version is now {}",
                            change.path.string(), saved.string()),
                "copy your own changes from there, and delete it"));
  }
  if (change.before) {
    move_file(staged(index, "old"), change.path);
  } else {
    sys::remove_file(change.path);
  }
}

Findings FileTransaction::undo() {
  if (is_over_) return {};
  is_over_ = true;
  Findings findings;
  bool is_whole = true;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      is_whole = false;
      append(findings, as_warnings(error.in("not every file is as it was").findings()));
    }
  };
  for (auto i = placed_; i > 0; --i) attempt([&] { put_back(i - 1, findings); });
  for (const auto& file : watched_) {
    attempt([&] {
      if (!file.before) sys::remove_file(file.path);
      if (file.before && text_on_disk(file.path) != file.before)
        sys::replace_file(file.path, *file.before);
    });
  }
  std::error_code ignored;
  for (const auto& folder : new_folders_) std::filesystem::remove(folder, ignored);
  if (is_whole) std::filesystem::remove(journal_path(attempt_), ignored);
  if (is_whole && attempt_ == 0) std::filesystem::remove_all(staging_folder, ignored);
  return findings;
}

}  // namespace certledger::checkout
