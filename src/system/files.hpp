// Files are read within a limit and replaced whole: a reader sees the old bytes or the new.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/text.hpp"
#include "system/paths.hpp"

namespace certledger::sys {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();
  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

std::string last_error();  // errno, in words.
bool write_all(int descriptor, std::string_view bytes);
std::string read_all(int descriptor, const std::string& name, std::size_t limit);

// The result has some spare capacity, so that a JSON parser can use it without a copy.
std::string read_file(const Path& path, std::size_t limit);
std::optional<std::string> read_file_if_exists(const Path& path, std::size_t limit);
// "-" is standard input.
std::string read_input(const std::string& path, std::size_t limit);
std::string input_name(const std::string& path);

// Temporary file, fsync, rename and directory fsync. A symbolic link is followed, and an existing
// file keeps its mode. A new file gets `new_mode` if there is one, whatever the umask.
void replace_file(const Path& path, std::string_view bytes,
                  std::optional<unsigned> new_mode = std::nullopt);
// For files that can be made again: no fsync, and a failure is only reported.
bool write_scratch_file(const Path& path, std::string_view bytes);
void remove_file(const Path& path);
// Removes what a killed replace_file left beside `path`. The caller holds the directory's lock.
void remove_leftovers(const Path& path);
// Makes the directory and its parents. With `public_access` everyone may enter and list those
// that it made. One that was there keeps its mode, since it may hold a state or a key.
void make_directories(const Path& path, bool public_access = false);
void let_everyone_read(const Path& path);
bool is_private(const Path& directory);  // Only this user may enter it.

// An exclusive lock on a directory. The kernel drops it when the process ends, however it ends,
// so there is no lock file to go stale.
class DirectoryLock {
 public:
  explicit DirectoryLock(const Path& directory);
  bool try_acquire();
  void acquire();  // An interrupt ends the wait, also one that is held.

 private:
  Path path_;
  Descriptor directory_;
};

// A new private directory, removed with its contents.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();
  [[nodiscard]] const Path& path() const { return path_; }
  void write(const std::string& name, std::string_view bytes) const;

 private:
  Path path_;
};

}  // namespace certledger::sys
