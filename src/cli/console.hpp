// The process's streams: results to standard output, and diagnostics to standard error. Commands
// hand over plain text, which is made safe here for wherever it goes.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "checkout/prompter.hpp"
#include "cli/report.hpp"

namespace certledger::cli {

struct Command;

class Console final : public checkout::Prompter {
 public:
  Console();
  void serve(const Command& command, const std::string& format);
  Status fail(const Error& error);
  // Output that did not arrive is a failure, unless files were changed: that must not look undone.
  Status finish(Status status);

  // A line of the result. It goes to standard error when the format is not text.
  void say(std::string_view line);
  // The lines under a heading, or nothing if there are none.
  void list(std::string_view heading, const Strings& lines);
  void table(const std::vector<Strings>& rows);
  void data(std::string_view bytes);  // To standard output, as it is.
  void note(std::string_view line);   // To standard error, from any thread.
  void show(const Findings& findings);
  Status report(Report report);
  // A report as text, whatever the format, for someone who is about to be asked.
  void preview(const Report& report);
  // What another program wrote for people, as it is. It goes where `say` does.
  void relay(std::string_view text) { result(text); }
  [[nodiscard]] bool results_have_colour() const;
  // From here on, a failure to print must not make the command look undone.
  void mark_written() { written_ = true; }
  [[nodiscard]] bool has_written() const { return written_; }

  std::optional<std::string> ask(std::string_view question, bool secret) override;
  Progress progress() override;
  void waiting_for_lock(const Path& directory) override;

 private:
  void result(std::string_view text);
  void diagnose(std::string_view text);
  void clear_progress();

  std::string format_ = "text";
  bool results_are_data_ = false;  // Standard output is for a program, so lines go elsewhere.
  bool reports_ = false;
  bool written_ = false;
  int output_error_ = 0;
  std::mutex progress_mutex_;
  std::mutex note_mutex_;
  std::int64_t next_progress_;
  bool progress_shown_ = false;
};

}  // namespace certledger::cli
