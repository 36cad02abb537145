#include "cli/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "cli/command.hpp"
#include "cli/escape.hpp"
#include "cli/render.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "system/terminal.hpp"

namespace certledger::cli {
namespace {

constexpr std::int64_t first_progress_microseconds = 1'000'000;
constexpr std::int64_t progress_interval_microseconds = 100'000;

bool is_capable(int descriptor) {
  return sys::is_terminal(descriptor) && sys::environment("TERM") != "dumb";
}
bool has_colour(int descriptor) { return is_capable(descriptor) && !sys::environment("NO_COLOR"); }

}  // namespace

Console::Console() : next_progress_(sys::now_in_microseconds() + first_progress_microseconds) {}

void Console::serve(const Command& command, const std::string& format) {
  format_ = format;
  // For tfvars and crl, the format is that of the file that they write.
  results_are_data_ = format != "text" && command.formats.front() == "text";
  reports_ = format != "text" && command.reports;
}

void Console::clear_progress() {
  if (std::exchange(progress_shown_, false)) sys::write_all(STDERR_FILENO, "\r\x1B[K");
}

void Console::diagnose(std::string_view text) {
  clear_progress();
  sys::write_all(STDERR_FILENO, text);
}

void Console::data(std::string_view bytes) {
  clear_progress();
  if (output_error_ == 0 && !sys::write_all(STDOUT_FILENO, bytes)) output_error_ = errno;
}

void Console::result(std::string_view text) { results_are_data_ ? diagnose(text) : data(text); }
void Console::say(std::string_view line) { result(for_terminal(line) + "\n"); }
void Console::list(std::string_view heading, const Strings& lines) {
  if (!lines.empty()) say(heading);
  for (const auto& line : lines) say("  " + line);
}
void Console::table(const std::vector<Strings>& rows) { result(table_as_text(rows)); }
void Console::note(std::string_view line) {
  const std::scoped_lock lock(note_mutex_);
  diagnose("note: " + for_terminal(line) + "\n");
}
void Console::show(const Findings& findings) {
  diagnose(findings_as_text(findings, has_colour(STDERR_FILENO)));
}

bool Console::results_have_colour() const {
  return has_colour(results_are_data_ ? STDERR_FILENO : STDOUT_FILENO);
}

void Console::preview(const Report& report) {
  result(report_as_text(report, results_have_colour()));
  show(report.findings);
}

Status Console::report(Report report) {
  const auto status = has_errors(report.findings) ? Status::check_failed : Status::fine;
  if (format_ == "json") {
    data(report_as_json(std::move(report)));
  } else if (format_ == "markdown") {
    data(report_as_markdown(report));
  } else if (format_ == "github") {
    data(report_as_annotations(report));
  } else {
    preview(report);
  }
  return status;
}

Status Console::fail(const Error& error) {
  show(error.findings());
  // A script or a pull request that expects a report gets one, whatever went wrong.
  if (reports_)
    report({error.status() == Status::check_failed ? "The check failed"
                                                   : "The check could not be made",
            {},
            error.findings()});
  return error.status();
}

std::optional<std::string> Console::ask(std::string_view question, bool secret) {
  clear_progress();
  if (!secret && !sys::is_terminal(STDIN_FILENO) && !sys::is_terminal(STDERR_FILENO))
    return std::nullopt;
  return sys::ask(for_terminal(question), secret);
}

void Console::waiting_for_lock(const Path& directory) {
  note("waiting for another certledger to finish in " + directory.string());
}

Progress Console::progress() {
  if (!is_capable(STDERR_FILENO)) return {};
  // A quick step shows none, however long the command has been waiting for something else.
  if (const std::scoped_lock lock(progress_mutex_); !progress_shown_)
    next_progress_ = sys::now_in_microseconds() + first_progress_microseconds;
  return [this](std::string_view what, std::size_t done, std::size_t total) {
    const std::scoped_lock lock(progress_mutex_);
    const auto now = sys::now_in_microseconds();
    if (now < next_progress_) return;
    next_progress_ = now + progress_interval_microseconds;
    diagnose(total == 0 ? fmt::format("{}: {}", what, done)
                        : fmt::format("{}: {} of {}", what, done, total));
    progress_shown_ = true;
  };
}

Status Console::finish(Status status) {
  clear_progress();
  if (output_error_ == 0) return status;
  // A reader that has seen enough, like head, needs no complaint.
  if (output_error_ != EPIPE) {
    auto finding = failure(
        "write-failed",
        "cannot write to standard output: " + std::generic_category().message(output_error_),
        written_ ? "the command itself is done" : "check where the output goes, and run it again");
    if (written_) finding.severity = Severity::warning;
    show({finding});
  }
  return written_ || status != Status::fine ? status : Status::cannot_check;
}

}  // namespace certledger::cli
