#include "live/ca_index_edit.hpp"

#include <fmt/format.h>

#include <map>

#include "base/text.hpp"

namespace certledger::live {
namespace {

constexpr Time last_index_time{253'402'300'799};  // The end of the year 9999.

// Two digits stand for the years 1950 to 2049.
std::string index_time(Time time) {
  auto text = time.text();
  std::erase_if(text, [](char c) { return !is_digit(c) && c != 'Z'; });
  return text >= "1950" && text < "2050" ? text.substr(2) : text;
}

// OpenSSL refuses the whole index for a reason that it does not know.
std::string revocation_field(const crypto::CrlEntry& entry) {
  using crypto::Reason;
  auto field = index_time(entry.revoked);
  if (entry.reason == Reason::ca_compromise) return field + ",CACompromise";
  if (entry.reason == Reason::unspecified || entry.reason > Reason::certificate_hold) return field;
  return fmt::format("{},{}", field, name_of(entry.reason));
}

std::string subject_field(std::string_view name) {
  std::string subject = "/CN=";
  for (const char c : name) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '/' && c != '\\';
    subject +=
        is_plain ? std::string(1, c) : fmt::format("\\x{:02X}", static_cast<unsigned char>(c));
  }
  return subject;
}

}  // namespace

std::string index_serial(std::string_view hex) {
  const auto digits = crypto::serial_key(hex);
  return digits.empty() ? "00" : std::string(digits.size() % 2, '0') + digits;
}

MarkedIndex mark_revoked(std::string_view index, const std::vector<IndexRevocation>& revocations) {
  std::map<std::string, const IndexRevocation*> unseen;
  for (const auto& each : revocations) unseen.emplace(index_serial(each.entry.serial), &each);
  MarkedIndex result;
  while (!index.empty()) {
    const auto line = take_line(index);
    const auto fields = split(line, '\t');
    const bool is_row = fields.size() >= 6 && !line.starts_with('#');
    const auto found =
        is_row ? unseen.extract(index_serial(fields[3])) : decltype(unseen)::node_type();
    if (!found || fields[0] == "R") {
      result.text += line;
      continue;
    }
    const auto before_serial = fields[0].size() + fields[1].size() + fields[2].size() + 2;
    result.text += fmt::format("R\t{}\t{}{}", fields[1], revocation_field(found.mapped()->entry),
                               line.substr(before_serial));
    result.marked.push_back(*found.mapped());
  }
  for (const auto& [serial, each] : unseen) {
    if (!result.text.empty() && !result.text.ends_with('\n')) result.text += '\n';
    result.text += fmt::format("R\t{}\t{}\t{}\tunknown\t{}\n",
                               index_time(each->expires.value_or(last_index_time)),
                               revocation_field(each->entry), serial, subject_field(each->name));
    result.marked.push_back(*each);
  }
  return result;
}

}  // namespace certledger::live
