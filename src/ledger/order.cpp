#include "ledger/order.hpp"

#include <algorithm>
#include <unordered_set>
#include <vector>

#include "base/text.hpp"
#include "ledger/schema.hpp"

namespace certledger::ledger {
namespace {

constexpr std::string_view kept_by_id = "# Entries stand in the order of their ids";

// The length of the comments that open the file, which stay at its top. They end at a blank line.
std::size_t heading_length(std::string_view text) {
  std::size_t length = 0;
  if (text.starts_with("\xEF\xBB\xBF")) length = 3;
  text.remove_prefix(length);
  while (trim(text.substr(0, text.find('\n'))).starts_with('#')) length += take_line(text).size();
  return length;
}

struct Placed {
  EntryId id;
  std::string_view text;
};

// A clean document, cut so that its entries can be told apart from what surrounds them.
struct Layout {
  std::string_view heading;
  std::vector<Placed> entries;
  std::string_view ending;

  explicit Layout(const Document& document) {
    const std::string_view text = *document.text;
    heading = text.substr(0, heading_length(text));
    auto begin = heading.size();
    std::size_t end = 0;
    for (const auto& passage : document.passages) {
      end += passage.text.size();
      if (!passage.entry) continue;
      entries.push_back({passage.entry->id, text.substr(begin, end - begin)});
      begin = end;
    }
    ending = text.substr(begin);
  }
};

// Joins pieces of a file, each on a new line, and gives new ones the file's line ends.
class Joiner {
 public:
  explicit Joiner(const Layout& layout, std::string_view whole) : text_(layout.heading) {
    crlf_ = take_line(whole).ends_with("\r\n");
    opening_ = text_.size();
  }
  void copy(std::string_view piece) {
    if (!piece.empty() && text_.size() > opening_ && !text_.ends_with('\n'))
      text_ += crlf_ ? "\r\n" : "\n";
    text_ += piece;
  }
  void write(const Entry& entry) {
    const auto piece = entry_text(entry.payload, entry.signature);
    copy(crlf_ ? replace_all(piece, "\n", "\r\n") : piece);
  }
  std::string finish(std::string_view ending) && {
    copy(ending);
    return std::move(text_);
  }

 private:
  std::string text_;
  std::size_t opening_ = 0;
  bool crlf_ = false;
};

std::unordered_set<EntryId> ids_in_conflict(const Document& document) {
  std::unordered_set<EntryId> ids;
  bool inside = false;
  for (const auto& passage : document.passages) {
    for (auto rest = passage.text; !rest.empty();) {
      const auto line = take_line(rest);
      if (line.starts_with("<<<<<<<")) inside = true;
      if (line.starts_with(">>>>>>>")) inside = false;
      if (inside && passage.entry && line.starts_with('[')) ids.insert(passage.entry->id);
    }
  }
  return ids;
}

}  // namespace

std::string new_heading(Order order) {
  std::string heading =
      "# A certledger ledger. Change it only with certledger: see certledger-ledger(5).\n";
  if (order == Order::id) heading += std::string(kept_by_id) + ", so that branches merge.\n";
  return heading;
}

Order order_of(std::string_view text) {
  return contains(text.substr(0, heading_length(text)), kept_by_id) ? Order::id : Order::append;
}

std::string with_entries(const Document& document, Entries fresh, std::optional<Order> order) {
  // Where a formatter has laid the file out anew, only the end is a safe place.
  if (order.value_or(order_of(*document.text)) == Order::append || !document.all_clean()) {
    std::string addition;
    for (const auto& entry : fresh) addition += entry_text(entry->payload, entry->signature);
    auto text = *document.text;
    append_text(text, addition);
    return text;
  }
  const Layout layout(document);
  auto sorted = layout.entries;
  std::ranges::sort(sorted, {}, &Placed::id);
  std::ranges::sort(fresh, {}, &Entry::id);
  Joiner joiner(layout, *document.text);
  auto next = fresh.begin();
  for (std::size_t place = 0; place < sorted.size(); ++place) {
    for (; next != fresh.end() && (*next)->id < sorted[place].id; ++next) joiner.write(**next);
    joiner.copy(layout.entries[place].text);
  }
  for (; next != fresh.end(); ++next) joiner.write(**next);
  return std::move(joiner).finish(layout.ending);
}

std::string in_id_order(const Document& old, const Rebuilt& rebuilt) {
  const auto document = read_document(rebuilt.text);
  if (!document.all_clean()) return rebuilt.text;
  Layout layout(document);
  auto loose = ids_in_conflict(old);
  for (const auto& entry : rebuilt.restored) loose.insert(entry->id);
  auto settled = layout.entries;
  std::erase_if(settled, [&](const Placed& each) { return loose.contains(each.id); });
  if (!std::ranges::is_sorted(settled, {}, &Placed::id)) return rebuilt.text;
  std::ranges::sort(layout.entries, {}, &Placed::id);
  Joiner joiner(layout, rebuilt.text);
  for (const auto& each : layout.entries) joiner.copy(each.text);
  return std::move(joiner).finish(layout.ending);
}

}  // namespace certledger::ledger
