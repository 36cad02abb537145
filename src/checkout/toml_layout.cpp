#include "checkout/toml_layout.hpp"

#include <algorithm>

#include "ledger/toml.hpp"

namespace certledger::checkout {
namespace {

class TomlScanner {
 public:
  TomlScanner(std::string_view text, TomlLayout& layout) : text_(text), layout_(layout) {}

  void scan() {
    Strings table;
    for (pass_space(); at_ < text_.size(); pass_space()) {
      line_begin_ = text_.substr(0, at_).rfind('\n') + 1;
      const auto begin = at_;
      if (!take('[')) {
        assignment(table, false);
        continue;
      }
      table = key();
      take(']');
      layout_.entries.push_back({table, table.size(), false, line_begin_, {begin, at_}});
    }
  }

 private:
  bool take(char mark) {
    const bool found = at_ < text_.size() && text_[at_] == mark;
    if (found) ++at_;
    return found;
  }

  void pass_until(std::string_view marks) {
    at_ = std::min(text_.find_first_of(marks, at_), text_.size());
  }

  void pass_space() {
    while (at_ < text_.size() && (is_space(text_[at_]) || text_[at_] == '#')) {
      const auto begin = at_++;
      if (text_[begin] != '#') continue;
      pass_until("\r\n");
      layout_.comments.push_back({begin, at_});
    }
  }

  // Up to two more quotes before the closing three belong to the text.
  void pass_string() {
    const char quote = text_[at_];
    const std::string three(3, quote);
    const auto closer = three.substr(0, text_.substr(at_).starts_with(three) ? 3 : 1);
    for (at_ += closer.size(); at_ < text_.size() && !text_.substr(at_).starts_with(closer);)
      at_ += quote == '"' && text_[at_] == '\\' ? 2U : 1U;
    at_ = std::min(at_ + closer.size(), text_.size());
    while (closer == three && take(quote)) continue;
  }

  void pass_word(std::string_view ends) {
    if (at_ == text_.size()) return;
    if (text_[at_] == '"' || text_[at_] == '\'') {
      pass_string();
    } else {
      ++at_;
      pass_until(ends);
    }
  }

  Strings key() {
    Strings parts;
    for (bool more = true; more; more = take('.')) {
      pass_space();
      const auto begin = at_;
      pass_word(" \t.=]");
      const std::string spelt(text_.substr(begin, at_ - begin));
      parts.push_back(ledger::parse_table(spelt + " = 0").at(0).key);
      pass_space();
    }
    return parts;
  }

  TomlLayout::Span assignment(const Strings& table, bool is_inline) {
    TomlLayout::Entry entry{table, table.size(), is_inline, line_begin_};
    for (auto& part : key()) entry.path.push_back(std::move(part));
    take('=');
    value(entry);
    return layout_.entries.emplace_back(std::move(entry)).value;
  }

  void value(TomlLayout::Entry& entry) {
    pass_space();
    entry.value.begin = at_;
    const bool is_table = take('{');
    if (!is_table && !take('[')) {
      pass_word(" \t\r\n,]}#");
      entry.value.end = at_;
      return;
    }
    for (pass_space(); at_ < text_.size() && !take(is_table ? '}' : ']'); pass_space()) {
      if (take(',')) continue;
      TomlLayout::Entry element;
      if (!is_table) value(element);
      entry.members.push_back(is_table ? assignment(entry.path, true) : element.value);
    }
    entry.value.end = at_;
  }

  std::string_view text_;
  TomlLayout& layout_;
  std::size_t at_ = 0;
  std::size_t line_begin_ = 0;
};

}  // namespace

TomlLayout::TomlLayout(std::string_view text) { TomlScanner(text, *this).scan(); }

}  // namespace certledger::checkout
