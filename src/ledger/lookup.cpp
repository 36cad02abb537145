#include "ledger/lookup.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <new>
#include <set>
#include <tuple>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "crypto/fingerprint.hpp"

namespace certledger::ledger {
namespace {

constexpr std::size_t shortest_prefix = 4;

std::string_view without_zeros(std::string_view hex) {
  return hex.substr(std::min(hex.find_first_not_of('0'), hex.size() - 1));
}

Error ambiguous(std::string_view what, const Records& candidates) {
  Strings lines;
  for (const auto* record : candidates) lines.push_back(describe(*record));
  return bad_input(fmt::format("'{}' is ambiguous: it could mean any of these", what),
                   "give the whole thumbprint", abridged(lines, 20));
}

Error unknown(const Inventory& inventory, std::string_view what, const std::string& digits) {
  if (digits.size() == 2 * Thumbprint::size) {
    return bad_input(
        fmt::format("the ledger has no certificate with the thumbprint {}", digits),
        fmt::format("record it first, with `certledger add --thumbprint {} --name NAME`", digits));
  }
  // Something this long was meant as a thumbprint, and its reader says what is wrong with it.
  if (std::ranges::count_if(what, [](char c) { return is_hex({&c, 1}); }) > 32) {
    if (digits.empty() || digits.size() > 2 * Thumbprint::size)
      std::ignore = crypto::parse_thumbprint(what);
  }
  Strings names;
  for (const auto& [thumbprint, record] : inventory.records) names.push_back(record.name);
  const auto near = nearest(what, names);
  return bad_input(fmt::format("no certificate or file is named '{}'", what),
                   near.empty() ? "`certledger list` shows the names"
                                : "did you mean " + join(near, ", ") + "?");
}

void free_folded(utf8proc_uint8_t* text) { std::free(text); }  // NOLINT(*-no-malloc)

}  // namespace

std::string person_key(std::string_view name) {
  if (std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; }))
    return lower(trim(name));
  const auto escaped = escape_unplain(name, "\\");
  const auto plain = trim_invisible(escaped);
  Handle<utf8proc_uint8_t, free_folded> folded;
  const auto size =
      utf8proc_map(as_bytes(plain), std::ssize(plain), Out(folded),
                   static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD));
  // The text is valid UTF-8 by now, so only memory can be lacking.
  if (size < 0) throw std::bad_alloc();
  return std::string(as_text(folded.get(), static_cast<std::size_t>(size)));
}

Lookup::Lookup(const Inventory& inventory) : inventory_(inventory) {
  for (const auto& [thumbprint, record] : inventory.records) {
    for (const auto& add : record.adds) {
      auto& named = by_name_[person_key(add->name())][add->name()];
      if (named.empty() || named.back() != &record) named.push_back(&record);
    }
    if (!record.cert.serial.empty())
      by_serial_[without_zeros(record.cert.serial)].push_back(&record);
    if (!record.cert.sha256.empty()) by_sha256_[record.cert.sha256].push_back(&record);
  }
}

Records Lookup::with_digits(const std::string& digits) const {
  if (const auto found = by_sha256_.find(lower(digits)); found != by_sha256_.end())
    return found->second;
  constexpr auto whole = 2 * Thumbprint::size;
  if (digits.size() < shortest_prefix || digits.size() > whole) return {};
  const auto lowest = Thumbprint::parse(digits + std::string(whole - digits.size(), '0'));
  Records found;
  for (auto at = inventory_.records.lower_bound(lowest.value_or(Thumbprint()));
       at != inventory_.records.end() && at->first.hex().starts_with(digits); ++at)
    found.push_back(&at->second);
  // A gateway's list and its log may show the twin's.
  const auto twin = inventory_.twin_of.find(lowest.value_or(Thumbprint()));
  if (found.empty() && digits.size() == whole && twin != inventory_.twin_of.end())
    found.push_back(inventory_.find(twin->second));
  return found;
}

// Letters alone are far more likely to be a misspelt name.
Records Lookup::with_serial(std::string_view typed) const {
  auto hex = upper(trim_invisible(typed));
  if (hex.starts_with("SERIAL=")) hex.erase(0, hex.find('=') + 1);
  if (hex.starts_with("0X")) hex.erase(0, 2);
  std::erase_if(hex, [](char c) { return c == ':' || c == ' '; });
  if (hex.empty() || std::ranges::none_of(typed, is_digit)) return {};
  const auto found = by_serial_.find(without_zeros(hex));
  return found == by_serial_.end() ? Records() : found->second;
}

Match Lookup::find(std::string_view what) const {
  const auto digits = crypto::fingerprint_digits(what).value_or("");
  std::map<std::string, Records> spellings;
  for (const auto& key : {person_key(what), person_key(trim_invisible(what))}) {
    if (const auto found = by_name_.find(key); found != by_name_.end())
      spellings.insert(found->second.begin(), found->second.end());
  }
  Records named;
  std::set<const Record*> is_named;
  for (const auto& [spelling, records] : spellings) {
    std::ranges::copy_if(records, std::back_inserter(named),
                         [&](const Record* record) { return is_named.insert(record).second; });
  }
  auto numbered = with_digits(digits);
  if (named.empty() && (numbered.empty() || digits.size() < 2 * Thumbprint::size)) {
    for (const auto* record : with_serial(what)) {
      if (std::ranges::count(numbered, record) == 0) numbered.push_back(record);
    }
  }
  std::erase_if(numbered, [&](const Record* record) { return is_named.contains(record); });
  // A whole thumbprint means that certificate, whatever another one has been named.
  if (numbered.size() == 1 && (named.empty() || digits.size() >= 2 * Thumbprint::size))
    return {numbered, false};
  if (numbered.empty() && !named.empty()) return {named, true, spellings};
  if (numbered.empty()) throw unknown(inventory_, what, digits);
  named.insert(named.end(), numbered.begin(), numbered.end());
  throw ambiguous(what, named);
}

std::string describe(const Record& record) {
  return fmt::format("{} ({}), {}{}", record.name, record.thumbprint.hex(),
                     name_of(record.standing),
                     record.expires ? ", expires " + record.expires->date() : "");
}

}  // namespace certledger::ledger
