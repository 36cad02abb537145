#include "system/filtered_run.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <string>

#include "system/files.hpp"

namespace certledger::sys {

Outcome run_filtered(const Program& program, const Path& scratch,
                     const std::function<bool(std::string_view line)>& hides) {
  const Descriptor file(
      open(scratch.c_str(), O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600));
  // Showing too much is better than not running at all.
  if (!file) return run(program);
  remove_file(scratch);

  const int ours = program.output == Stream::inherit ? STDOUT_FILENO : STDERR_FILENO;
  off_t taken = 0;
  std::string unfinished;
  const auto show_new_lines = [&] {
    std::array<char, 16384> block{};
    for (ssize_t count = 0; (count = pread(file.get(), block.data(), block.size(), taken)) > 0;
         taken += count)
      unfinished.append(block.data(), static_cast<std::size_t>(count));
    std::string_view rest = unfinished;
    while (contains(rest, "\n")) {
      if (const auto line = take_line(rest); !hides(line)) write_all(ours, line);
    }
    unfinished.erase(0, unfinished.size() - rest.size());
  };
  auto outcome = run_into(program, file.get(), show_new_lines);
  show_new_lines();
  write_all(ours, unfinished);
  return outcome;
}

}  // namespace certledger::sys
