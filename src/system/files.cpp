#include "system/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <thread>
#include <utility>

#include "base/limits.hpp"
#include "system/paths.hpp"
#include "system/process.hpp"

namespace certledger::sys {
namespace {

// On macOS, fsync leaves the bytes in the drive's cache. Network file systems there have only
// fsync.
bool flush_to_disk(int descriptor) {
#ifdef F_FULLFSYNC
  if (fcntl(descriptor, F_FULLFSYNC) == 0) return true;
  if (errno != ENOTSUP && errno != ENOTTY && errno != EINVAL) return false;
#endif
  return fsync(descriptor) == 0;
}

constexpr std::size_t spare_capacity = 128;

Error too_large(const std::string& name, std::size_t limit) {
  return bad_input(fmt::format("{} is over the limit of {} MiB", name, limit / limits::mebibyte),
                   "check that it is the right input; certledger(1) lists the limits");
}

Error write_failure(const std::string& step, const Path& path) {
  const auto cause = last_error();
  return {
      Status::cannot_check,
      {failure("write-failed", fmt::format("cannot {} {}: {}", step, display_path(path), cause),
               "the file is as it was; check the free space and the permissions, and try again")}};
}

// Terraform loads every *.auto.tfvars.json, hidden or not, so the random part goes last.
std::string temporary_prefix(const Path& path) { return "." + path.filename().string() + ".tmp-"; }

// The new bytes of a file, until they take its place.
class Draft {
 public:
  Draft(Path target, std::string_view bytes)
      : target_(std::move(target)),
        path_(target_.parent_path() / (temporary_prefix(target_) + "XXXXXX")),
        file_(mkstemp(path_.data())) {
    if (!file_) throw write_failure("create a file beside", target_);
    if (!write_all(file_.get(), bytes)) {
      const int cause = errno;
      unlink(path_.c_str());
      errno = cause;
      throw write_failure("write", target_);
    }
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (!path_.empty()) unlink(path_.c_str());
  }

  void copy_access(std::optional<unsigned> new_mode) const {
    struct stat old{};
    if (stat(target_.c_str(), &old) == 0) {
      // Only root may give a file away. Others can still keep its group, if they are in it.
      [[maybe_unused]] const bool kept = fchown(file_.get(), old.st_uid, old.st_gid) == 0 ||
                                         fchown(file_.get(), geteuid(), old.st_gid) == 0;
    } else {
      const mode_t mask = umask(0);
      umask(mask);
      old.st_mode = static_cast<mode_t>(new_mode.value_or(0666U & ~mask));
    }
    // File systems without modes refuse this, and then there is nothing to keep.
    if (fchmod(file_.get(), old.st_mode & 07777U) != 0 && errno != EPERM && errno != ENOTSUP) {
      throw write_failure("set the mode of", target_);
    }
  }
  void flush() const {
    if (!flush_to_disk(file_.get())) throw write_failure("flush", target_);
  }
  void publish() {
    if (rename(path_.c_str(), target_.c_str()) != 0) throw write_failure("replace", target_);
    path_.clear();
  }

 private:
  Path target_;
  std::string path_;
  Descriptor file_;
};

Descriptor open_directory(const Path& path) {
  Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory) {
    const auto cause = last_error();
    throw bad_input(fmt::format("cannot open the directory {}: {}", display_path(path), cause),
                    "check that it exists and that you may read it");
  }
  return directory;
}

}  // namespace

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string last_error() { return std::generic_category().message(errno); }

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

std::string read_all(int descriptor, const std::string& name, std::size_t limit) try {
  struct stat info{};
  const bool sized = fstat(descriptor, &info) == 0 && S_ISREG(info.st_mode);
  const auto expected = sized ? static_cast<std::size_t>(info.st_size) : 0;
  if (expected > limit) throw too_large(name, limit);

  // A stream is gathered in blocks: one growing string would need three times the limit.
  Strings blocks;
  std::size_t total = 0;
  std::size_t filled = 0;
  blocks.emplace_back(expected + spare_capacity, '\0');
  while (true) {
    if (filled == blocks.back().size()) {
      blocks.emplace_back(std::min(total, 16 * limits::mebibyte), '\0');
      filled = 0;
    }
    const auto count = read(descriptor, &blocks.back()[filled], blocks.back().size() - filled);
    if (count == 0) break;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) {
      const auto cause = last_error();
      throw bad_input(fmt::format("cannot read {}: {}", name, cause), "give a readable file");
    }
    filled += static_cast<std::size_t>(count);
    total += static_cast<std::size_t>(count);
    if (total > limit) throw too_large(name, limit);
  }
  blocks.back().resize(filled);
  auto bytes = std::move(blocks.front());
  bytes.reserve(total + spare_capacity);
  for (std::size_t i = 1; i < blocks.size(); ++i) bytes += std::exchange(blocks[i], {});
  return bytes;
} catch (const std::bad_alloc&) {
  throw bad_input(name + " is too large for the memory that this process may use",
                  "check that it is the right input, or raise the memory limit");
}

std::optional<std::string> read_file_if_exists(const Path& path, std::size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file) return read_all(file.get(), display_path(path), limit);
  if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  const auto cause = last_error();
  throw bad_input(fmt::format("cannot open {}: {}", display_path(path), cause),
                  "check the path and its permissions");
}

std::string read_file(const Path& path, std::size_t limit) {
  auto bytes = read_file_if_exists(path, limit);
  if (!bytes) throw bad_input(display_path(path) + " does not exist", "check the path");
  return std::move(*bytes);
}

std::string read_input(const std::string& path, std::size_t limit) {
  if (path != "-") return read_file(path, limit);
  static bool consumed = false;
  if (std::exchange(consumed, true)) {
    throw bad_input("standard input can be read only once", "give - once, and files for the rest");
  }
  return read_all(STDIN_FILENO, input_name(path), limit);
}

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

void replace_file(const Path& path, std::string_view bytes, std::optional<unsigned> new_mode) {
  if (sys::exists(path) && !is_file(path)) {
    // A pipe or a device cannot be replaced, only written to.
    const Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream)
      throw bad_input(display_path(path) + " is not a file that can be written",
                      "name a file to write");
    if (!write_all(stream.get(), bytes)) throw write_failure("write", path);
    return;
  }
  const auto target = real_path(path);
  const auto directory = open_directory(target.parent_path());
  const HeldInterrupts held;
  Draft draft(target, bytes);
  draft.copy_access(new_mode);
  draft.flush();
  draft.publish();
  // EINVAL: this file system has no way to flush a directory.
  if (!flush_to_disk(directory.get()) && errno != EINVAL) {
    const auto cause = last_error();
    throw cannot_check(
        fmt::format("{} is written, but may not survive a crash: cannot flush its directory: {}",
                    display_path(path), cause),
        "check the disk, then run the command again");
  }
}

bool write_scratch_file(const Path& path, std::string_view bytes) {
  try {
    make_directories(absolute_path(path).parent_path());
    Draft draft(path, bytes);
    draft.copy_access(std::nullopt);
    draft.publish();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void remove_file(const Path& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) throw write_failure("remove", path);
}

void remove_leftovers(const Path& path) {
  const auto directory = absolute_path(path).parent_path();
  for (const auto& name : list_directory(directory)) {
    if (name.starts_with(temporary_prefix(path))) unlink((directory / name).c_str());
  }
}

void make_directories(const Path& path, bool public_access) {
  if (sys::is_directory(path)) return;
  const auto parent = absolute_path(path).parent_path();
  if (!sys::exists(parent)) make_directories(parent, public_access);
  if (mkdir(path.c_str(), 0777) == 0) {
    if (public_access) let_everyone_read(path);
  } else if (!sys::is_directory(path)) {
    throw write_failure("create", path);
  }
}

bool is_private(const Path& directory) {
  struct stat info{};
  return stat(directory.c_str(), &info) == 0 && info.st_uid == geteuid() &&
         (info.st_mode & 0011U) == 0;
}

void let_everyone_read(const Path& path) {
  const unsigned wanted = sys::is_directory(path) ? 0555U : 0444U;
  struct stat info{};
  if (stat(path.c_str(), &info) != 0 ||
      ((info.st_mode & wanted) != wanted &&
       chmod(path.c_str(), static_cast<mode_t>((info.st_mode & 07777U) | wanted)) != 0)) {
    throw write_failure("let everyone read", path);
  }
}

DirectoryLock::DirectoryLock(const Path& directory)
    : path_(directory), directory_(open_directory(directory)) {}

void DirectoryLock::acquire() {
  while (!try_acquire()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    stop_if_interrupted();
  }
}

bool DirectoryLock::try_acquire() {
  while (flock(directory_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return false;
    if (errno == EINTR) continue;
    const auto cause = last_error();
    throw cannot_check(fmt::format("cannot lock {}: {}", path_.string(), cause),
                       "work in a clone on a local file system");
  }
  return true;
}

TemporaryDirectory::TemporaryDirectory() {
  const auto parent = absolute_path(environment("TMPDIR").value_or("/tmp"));
  auto pattern = (parent / "certledger-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) {
    const auto cause = last_error();
    throw cannot_check(fmt::format("cannot create a directory in {}: {}", parent.string(), cause),
                       "set TMPDIR to a writable directory");
  }
  path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void TemporaryDirectory::write(const std::string& name, std::string_view bytes) const {
  const auto path = path_ / name;
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file || !write_all(file.get(), bytes)) throw write_failure("write", path);
}

}  // namespace certledger::sys
