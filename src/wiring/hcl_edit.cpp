#include "wiring/hcl_edit.hpp"

#include <algorithm>
#include <set>

namespace certledger::wiring {

std::string with_line_ends_of(std::string_view model, std::string_view text) {
  auto plain = replace_all(text, "\r\n", "\n");
  return take_line(model).ends_with("\r\n") ? replace_all(plain, "\n", "\r\n") : plain;
}

namespace hcl {
namespace {

// All lines but the first, and but empty ones.
std::string indented(std::string_view text, const std::string& indentation) {
  std::string result;
  for (auto rest = trim(text); !rest.empty();) {
    const auto line = take_line(rest);
    if (!result.empty() && !trim(line).empty()) result += indentation;
    result += line;
  }
  return result;
}

void trim_end(std::string& text) { text.erase(text.find_last_not_of(" \t\r\n") + 1); }

// The comments of `before` that `after` lacks.
Strings lost_comments(std::string_view before, std::string_view after) {
  const auto plain = [](const Token& comment) { return replace_all(trim(comment.text), "\r", ""); };
  std::multiset<std::string> kept;
  for (const auto& comment : comments_in(after)) kept.insert(plain(comment));
  Strings lost;
  for (const auto& comment : comments_in(before)) {
    if (!kept.extract(plain(comment))) lost.emplace_back(comment.text);
  }
  return lost;
}

const Edit& edit_of(const Edits& edits, const Item& item) {
  static const Edit none;
  const auto found = edits.find(&item);
  return found != edits.end() ? found->second : none;
}

class Writer {
 public:
  Writer(const File& file, const Edits& edits, std::string_view model)
      : text_(file.value), edits_(edits), line_end_(with_line_ends_of(model, "\n")) {}

  std::string file(const File& file) && {
    write_items(file, 0);
    for (const auto& addition : edit_of(edits_, file).additions) {
      if (!out_.empty()) out_ += out_.ends_with('\n') ? line_end_ : line_end_ + line_end_;
      out_ += laid_out(addition, "") + line_end_;
    }
    return std::move(out_);
  }

 private:
  [[nodiscard]] std::string_view between(std::size_t begin, std::size_t end) const {
    return text_.substr(begin, end - begin);
  }

  [[nodiscard]] std::string indentation_of(const Item& item) const {
    const auto line = text_.substr(text_.substr(0, item.begin).rfind('\n') + 1);
    return std::string(line.substr(0, line.find_first_not_of(" \t")));
  }

  [[nodiscard]] std::string laid_out(std::string_view text, const std::string& indentation) const {
    return with_line_ends_of(line_end_, indented(text, indentation));
  }

  // The space before it goes with it, unless a comment follows on its last line.
  std::size_t remove(const Item& item, const std::string& indentation) {
    auto rest = text_.substr(item.end);
    const auto line = take_line(rest);
    const bool ends_line = trim(line).empty();
    const auto comments = lost_comments(between(item.begin, item.end), "");
    out_ += join(comments, line_end_ + indentation);
    if (!comments.empty()) {
      if (!ends_line) out_ += line_end_ + indentation;
    } else if (line.ends_with('\n') && ends_line) {
      trim_end(out_);
      if (out_.empty()) return item.end + line.size();
    }
    return item.end;
  }

  // Returns where the old text goes on.
  std::size_t write_item(const Item& item, const std::string& indentation) {
    const auto& edit = edit_of(edits_, item);
    if (edit.whole && edit.whole->empty()) return remove(item, indentation);
    std::string fresh;
    if (edit.whole) {
      fresh = laid_out(*edit.whole, indentation);
    } else if (edit.value) {
      fresh = between(item.begin, item.value_offset);
      fresh += edit.is_laid_out ? *edit.value : laid_out(*edit.value, indentation);
    }
    for (const auto& comment : lost_comments(between(item.begin, item.end), fresh))
      out_.append(comment).append(line_end_).append(indentation);
    out_ += fresh;
    return item.end;
  }

  // A block on one line can hold only one attribute, and no comment that ends a line.
  void write_block(const Item& block) {
    out_ += between(block.begin, block.value_offset);
    const auto& additions = edit_of(edits_, block).additions;
    const bool opens =
        block.is_one_line &&
        (!additions.empty() || (!block.items.empty() && edits_.contains(&block.items.front())));
    if (!opens && additions.empty()) {
      write_items(block, block.value_offset);
      out_ += '}';
      return;
    }
    const auto outer = indentation_of(block);
    const auto inner = inside(outer);
    auto from = block.value_offset;
    if (opens) {
      out_ += line_end_ + inner;
      from = text_.find_first_not_of(" \t", from);
    }
    write_items(block, from);
    trim_end(out_);
    // Each addition follows an empty line, so that `terraform fmt` has nothing to align.
    for (const auto& addition : additions) {
      if (!out_.ends_with('{')) out_ += line_end_;
      out_ += line_end_ + inner + laid_out(addition, inner);
    }
    out_ += line_end_ + outer + '}';
  }

  static std::string inside(const std::string& outer) {
    return outer + (outer.starts_with('\t') ? "\t" : "  ");
  }

  void write_items(const Item& block, std::size_t from) {
    for (const auto& item : block.items) {
      out_ += between(from, item.begin);
      from = item.end;
      const auto& edit = edit_of(edits_, item);
      if (edit.whole || edit.value) {
        const auto indentation = indentation_of(item);
        from = write_item(item, block.is_one_line ? inside(indentation) : indentation);
      } else if (item.is_block) {
        write_block(item);
      } else {
        out_ += between(item.begin, item.end);
      }
    }
    out_ += between(from, block.value_offset + block.value.size());
  }

  std::string_view text_;
  const Edits& edits_;
  std::string line_end_;
  std::string out_;
};

// What a block says once it is edited, without any layout. It is made from the items alone, so it
// shares no mistake with the Writer.
void outline(const Item& block, const Edits& edits, std::string& out) {
  for (const auto& item : block.items) {
    const auto& edit = edit_of(edits, item);
    if (edit.whole) {
      outline(parse(*edit.whole), {}, out);
      continue;
    }
    out.append(item.name).append(" ").append(join(item.labels, "\""));
    if (item.is_block) {
      out += "{\n";
      outline(item, edits, out);
      out += "}\n";
    } else {
      out += "=" + compact(edit.value ? std::string_view(*edit.value) : item.value) + "\n";
    }
  }
  for (const auto& addition : edit_of(edits, block).additions) outline(parse(addition), {}, out);
}

}  // namespace

std::string edited(const File& file, const Edits& edits, std::string_view model) {
  return Writer(file, edits, model).file(file);
}

bool reads_as_intended(const File& file, const Edits& edits, std::string_view after) {
  const auto again = parse(after);
  std::string intended;
  std::string found;
  outline(file, edits, intended);
  outline(again, {}, found);
  return !again.problem && found == intended && lost_comments(file.value, after).empty();
}

std::string with_reference(std::string_view expression, std::string_view from,
                           std::string_view to) {
  std::string result;
  std::size_t done = 0;
  walk(expression, [&](const Token& token) {
    if (!token.text.starts_with(from) ||
        (token.text.size() > from.size() && token.text[from.size()] != '.'))
      return;
    result.append(expression.substr(done, token.offset - done)).append(to);
    done = token.offset + from.size();
  });
  return result.append(expression.substr(done));
}

}  // namespace hcl
}  // namespace certledger::wiring
