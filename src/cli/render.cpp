#include "cli/render.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/unicode.hpp"
#include "cli/escape.hpp"

namespace certledger::cli {
namespace {

constexpr std::size_t most_findings_shown = 50;
constexpr std::size_t widest_column = 48;
// GitHub takes 65,536 characters in a comment. Bytes are never fewer.
constexpr std::size_t markdown_budget = 60'000;
constexpr std::size_t longest_markdown_line = 600;

std::string painted(std::string_view text, const char* code, bool colour) {
  return colour ? fmt::format("\x1B[{}m{}\x1B[0m", code, text) : std::string(text);
}

const char* label_of(const Finding& finding) {
  return finding.severity == Severity::error ? "error" : "warning";
}

std::string placed_message(const Finding& finding) {
  if (finding.file.empty() || (finding.line == 0 && contains(finding.message, finding.file)))
    return finding.message;
  if (finding.message.starts_with(finding.file + " ")) {
    return fmt::format("{}:{}{}", finding.file, finding.line,
                       finding.message.substr(finding.file.size()));
  }
  return fmt::format("{}{}: {}", finding.file,
                     finding.line == 0 ? "" : fmt::format(":{}", finding.line), finding.message);
}

Findings errors_first(Findings findings) {
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

std::string shortened(std::string_view text) {
  auto rest = text;
  while (!rest.empty() && text.size() - rest.size() < longest_markdown_line) take_character(rest);
  return std::string(text.substr(0, text.size() - rest.size())) + (rest.empty() ? "" : " (cut)");
}

// Each block of lines gets a share of what room is left, so that a long one hides no other.
class Page {
 public:
  explicit Page(std::size_t blocks) : blocks_left_(blocks) {}
  void block(const std::string& heading, const Strings& items, const char* margin = "") {
    const auto end = text_.size() + ((markdown_budget - std::min(markdown_budget, text_.size())) /
                                     std::max<std::size_t>(blocks_left_--, 1));
    text_ += heading;
    std::size_t shown = 0;
    for (; shown < items.size() && text_.size() + items[shown].size() + 4 < end; ++shown)
      text_ += fmt::format("{}- {}\n", margin, items[shown]);
    if (shown < items.size())
      text_ += fmt::format(
          "{}- **and {} more, which do not fit here: run the command to see them all**\n", margin,
          items.size() - shown);
    text_ += "\n";
  }
  std::string text() && { return std::move(text_); }

 private:
  std::string text_;
  std::size_t blocks_left_;
};

std::string annotation(const char* level, const std::string& title, const std::string& file,
                       std::size_t line, const Strings& lines) {
  std::string properties;
  if (!file.empty()) properties += "file=" + for_workflow(file, true) + ",";
  if (!file.empty() && line != 0) properties += fmt::format("line={},", line);
  Strings safe;
  for (const auto& each : lines) safe.push_back(for_workflow(each));
  return fmt::format("::{} {}title={}::{}\n", level, properties, for_workflow(title, true),
                     join(safe, "%0A"));
}

}  // namespace

std::string findings_as_text(const Findings& findings, bool colour) {
  const auto sorted = errors_first(findings);
  const auto shown = std::min(sorted.size(), most_findings_shown);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) {
    const auto& finding = sorted[i];
    const bool coded = finding.code != "bad-input" && finding.code != "cannot-check";
    text += fmt::format(
        "{}: {}{}\n",
        painted(label_of(finding), finding.severity == Severity::error ? "1;31" : "1;33", colour),
        for_terminal(placed_message(finding)), coded ? " [" + finding.code + "]" : "");
    for (const auto& detail : finding.details) text += "  " + for_terminal(detail) + "\n";
    if (i + 1 == shown || sorted[i + 1].hint != finding.hint)
      text += fmt::format("{}: {}\n", painted("hint", "36", colour), for_terminal(finding.hint));
  }
  if (shown < sorted.size())
    text += fmt::format("and {} more; --format json has them all\n", sorted.size() - shown);
  return text;
}

std::string table_as_text(const std::vector<Strings>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], std::min(count_characters(row[i]), widest_column));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line +=
          row[i] + std::string(widths[i] - std::min(widths[i], count_characters(row[i])) + 2, ' ');
    text += for_terminal(line.substr(0, line.find_last_not_of(' ') + 1)) + "\n";
  }
  return text;
}

std::string report_as_text(const Report& report, bool colour) {
  auto text = report.title.empty() ? "" : for_terminal(report.title) + "\n";
  for (const auto& section : report.sections) {
    text += "\n" +
            painted(section.stands_out ? "!! " + upper(section.heading) : section.heading,
                    section.stands_out ? "1;33" : "1", colour) +
            "\n";
    for (const auto& item : section.items) text += "  " + for_terminal(item.text) + "\n";
  }
  return text;
}

std::string report_as_json(Report report) {
  auto findings = Json::array();
  for (const auto& finding : errors_first(report.findings)) {
    auto item = Json::object();
    auto lines = finding.details;
    lines.insert(lines.begin(), finding.message);
    // The message stands alone, for a script that prints nothing else.
    lines.push_back("hint: " + finding.hint);
    item.set("code", finding.code)
        .set("severity", label_of(finding))
        .set("message", join(lines, "\n"))
        .set("hint", finding.hint);
    item.set_unless_empty("file", finding.file);
    if (finding.line != 0) item.set("line", finding.line);
    findings.push(std::move(item));
  }
  return report.facts.set("ok", !has_errors(report.findings))
      .set("findings", std::move(findings))
      .text();
}

std::string report_as_markdown(const Report& report) {
  Strings findings;
  for (const auto& finding : errors_first(report.findings)) {
    auto text = fmt::format("**{}** (`{}`): {}", label_of(finding), finding.code,
                            for_markdown(shortened(placed_message(finding))));
    for (const auto& detail : abridged(finding.details, 12))
      text += "\n  - " + for_markdown(shortened(detail));
    findings.push_back(text + "\n  - *Way out:* " + for_markdown(shortened(finding.hint), true));
  }
  Page page(report.sections.size() + (findings.empty() ? 0 : 1));
  if (!findings.empty()) page.block("", findings);
  for (const auto& section : report.sections) {
    Strings items;
    for (const auto& item : section.items) items.push_back(for_markdown(shortened(item.text)));
    if (section.stands_out) {
      page.block(fmt::format("> ### \u26A0\uFE0F {}\n>\n", section.heading), items, "> ");
    } else {
      page.block(fmt::format("### {}\n\n", section.heading), items);
    }
  }
  const auto* passed = report.is_partial ? "\u2139\uFE0F" : "\u2705";
  return fmt::format("## {} {}\n\n{}", has_errors(report.findings) ? "\u274C" : passed,
                     for_markdown(shortened(report.title)), std::move(page).text());
}

std::string report_as_annotations(const Report& report) {
  std::string text;
  for (const auto& finding : errors_first(report.findings)) {
    auto lines = finding.details;
    lines.insert(lines.begin(), finding.message);
    lines.push_back("hint: " + finding.hint);
    text += annotation(label_of(finding), finding.code, finding.file, finding.line, lines);
  }
  for (const auto& section : report.sections) {
    for (const auto& item : section.items)
      text += annotation(section.stands_out ? "warning" : "notice", section.heading, item.file,
                         item.line, {item.text});
  }
  return text + annotation("notice", "certledger", "", 0, {report.title});
}

}  // namespace certledger::cli
