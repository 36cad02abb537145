// Changes several of the user's files together, and can take that back.
//
// All that needs room on the disk is done first, in .certledger-adopt/ in the current directory:
//
//   N.journal  the path, the old text and the new text of each file, for the Nth attempt
//   N.I.new    the new text of file I, with the owner and the mode of the old
//   N.I.old    the old file itself, under a second name
//
// After that, both the change and its undoing are only renames. No file system renames several
// files at once, so the journal is what lets the next run finish for one that was killed.
#pragma once

#include <string>
#include <vector>

#include "system/files.hpp"
#include "wiring/sources.hpp"

namespace certledger::checkout {

// What killed runs meant to write, whether or not they did.
wiring::FileChanges journaled_changes();
// Those that a killed run left out, of a change that it had begun to put in place.
wiring::FileChanges unfinished_changes();

// The caller holds sys::HeldInterrupts for as long as this lives.
class FileTransaction {
 public:
  FileTransaction();  // Refuses while there is another in this directory.
  FileTransaction(const FileTransaction&) = delete;
  FileTransaction& operator=(const FileTransaction&) = delete;
  ~FileTransaction();  // Undoes what was not kept.

  [[nodiscard]] bool follows_a_killed_one() const { return attempt_ > 0; }
  void write(const wiring::FileChanges& changes);
  // A file that another program may change, and that is to be put back with the rest.
  void watch(const Path& path);
  // Refuses if someone has saved one of the files since.
  void require_untouched() const;
  void keep();
  // What someone has saved meanwhile is merged into the old text, or else is kept beside it. The
  // warnings say where, and what could not be put back.
  Findings undo();

 private:
  [[nodiscard]] Path staged(std::size_t index, const char* ending) const;
  void stage(std::size_t index);
  void put_back(std::size_t index, Findings& findings) const;

  sys::DirectoryLock lock_;
  std::size_t attempt_ = 0;
  wiring::FileChanges changes_;
  std::size_t placed_ = 0;
  wiring::FileChanges watched_;
  std::vector<Path> new_folders_;
  bool is_over_ = false;
};

}  // namespace certledger::checkout
