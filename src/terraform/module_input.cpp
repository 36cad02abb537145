#include "terraform/module_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "terraform/address.hpp"

namespace certledger::terraform {
namespace {

constexpr int module_format = 1;

std::string_view status_name(ModuleStatus status) {
  constexpr std::array names{"active", "revoked", "listed",  "elsewhere",
                             "off",    "spared",  "runs_out"};
  return names.at(static_cast<std::size_t>(status));
}

// A string for JSON and HCL alike. The escapes also keep a name from starting a template or a CI
// runner's command, and leave no quote inside it.
std::string string_literal(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    result += contains("\"\\$%#", {&c, 1}) ? fmt::format("\\u{:04x}", c) : std::string(1, c);
  }
  return result + '"';
}

std::string list_literal(const std::set<Thumbprint>& thumbprints) {
  Strings items;
  for (const auto& each : thumbprints) items.push_back(string_literal(each.hex()));
  return "[" + join(items, ", ") + "]";
}

// Json is not used here, since its objects take quadratic time to fill.
class ObjectWriter {
 public:
  // In HCL, keys are padded to `key_width`, as `terraform fmt` aligns them.
  ObjectWriter(bool hcl, std::size_t depth, std::size_t key_width = 0)
      : hcl_(hcl), indent_(2 * (hcl ? depth : depth + 1), ' '), key_width_(key_width) {}

  ObjectWriter& set(std::string_view key, std::string_view value) {
    const bool is_block = contains(value, "\n");
    const auto name = hcl_ && !Thumbprint::parse(key) ? std::string(key) : string_literal(key);
    lines_.push_back(fmt::format("{}{}  {:{}}{} {}", std::exchange(gap_, {}), indent_, name,
                                 hcl_ && !is_block ? key_width_ : 0, hcl_ ? " =" : ":", value));
    return *this;
  }

  ObjectWriter& set(std::string_view key, const EntryCount& entries) {
    set(key, std::to_string(entries.count));
    return entries.count == 0 ? *this : set("mark", fmt::format("\"{:08x}\"", entries.mark));
  }

  // Before the next key.
  void skip_lines(std::size_t count) { gap_.assign(count, '\n'); }

  [[nodiscard]] std::string text() const {
    if (lines_.empty()) return "{}";
    return "{\n" + join(lines_, hcl_ ? "\n" : ",\n") + "\n" + indent_ + "}";
  }

 private:
  bool hcl_;
  std::string indent_;
  std::size_t key_width_;
  Strings lines_;
  std::string gap_;
};

// The name comes last, so that the lines which change stand between two that are unique. Otherwise
// git can take one certificate's lines for its neighbour's, and see a conflict.
std::string record_text(const ModuleRecord& record, bool hcl) {
  ObjectWriter fields(hcl, 2, std::string_view("entries").size());
  fields.set("status", string_literal(status_name(record.status)))
      .set("key", string_literal(record.key));
  if (!record.path.empty()) fields.set("path", string_literal(record.path));
  if (!record.twins.empty()) fields.set("twins", list_literal(record.twins));
  return fields.set("entries", record.entries)
      .set("expires", string_literal(record.expires ? record.expires->text() : ""))
      .set("name", string_literal(record.name))
      .text();
}

std::string certificates_text(const ModuleInput& input, bool hcl) {
  constexpr std::size_t last_place = 256;
  ObjectWriter all(hcl, 1);
  std::size_t skipped = 0;
  const auto write = [&](const Thumbprint& thumbprint, std::size_t place) {
    all.skip_lines(place - skipped);
    skipped = place;
    all.set(thumbprint.hex(), record_text(input.certificates.at(thumbprint), hcl));
  };
  for (const auto& [thumbprint, record] : input.certificates) {
    // Without a last one to follow them, new ones must conflict rather than lack a comma.
    const auto place = input.first ? static_cast<unsigned char>(thumbprint.bytes().front()) : 0U;
    if (thumbprint != input.first) write(thumbprint, place);
  }
  if (input.first) write(*input.first, last_place);
  return all.text();
}

std::string value_text(const ModuleInput& input, bool hcl) {
  const std::string_view widest = input.certificates.empty() ? "certificates" : "retirements";
  ObjectWriter value(hcl, 0, widest.size());
  value.set("format", std::to_string(module_format))
      .set("ledger_id", string_literal(input.ledger_id.hex()))
      .set("limit", std::to_string(input.options.limit));
  if (input.options.allow_mass_revoke) value.set("allow_mass_revoke", "true");
  if (input.options.records_new) value.set("records_new", "true");
  if (!input.options.permit.empty()) {
    value.set("unlist", list_literal(input.options.unlist))
        .set("permit", string_literal(input.options.permit));
  }
  return value.set("retirements", input.retirements)
      .set("certificates", certificates_text(input, hcl))
      .text();
}

// No configuration passes its CA to the module as a client's certificate. Every add must say so,
// or a writer could take a leaver off the list by a later one.
bool is_authority(const ledger::Record& record) {
  return std::ranges::none_of(record.adds, [](const ledger::EntryPtr& add) {
    return add->as<ledger::Add>()->cert.ski.empty();
  });
}

ModuleStatus unlisted_status_of(const ledger::Record& record) {
  if (record.standing == ledger::Standing::pruned) return ModuleStatus::off;
  if (!record.is_active()) return ModuleStatus::spared;
  if (record.external || record.cert.from.empty() || is_authority(record))
    return ModuleStatus::elsewhere;
  return record.runs_out ? ModuleStatus::runs_out : ModuleStatus::active;
}

}  // namespace

void EntryCount::add(const EntryId& id) {
  ++count;
  std::uint32_t start = 0;
  for (const char byte : id.bytes().substr(0, sizeof start))
    start = (start << 8U) | static_cast<unsigned char>(byte);
  mark ^= start;
}

std::string instance_key(std::string_view address) {
  const auto parsed = parse_address(address);
  auto key = parsed.resource.key;
  for (auto step = parsed.modules.rbegin(); !key && step != parsed.modules.rend(); ++step)
    key = step->key;
  return parsed.resource.name + (key ? "." + *key : "");
}

std::string instance_path(std::string_view address) {
  auto parsed = parse_address(address);
  parsed.modules.push_back(parsed.resource);
  Strings parts;
  for (const auto& step : parsed.modules)
    parts.push_back(step.name + (step.key ? "." + *step.key : ""));
  return join(parts, ".");
}

ModuleInput module_input(const ledger::Entries& on_disk, const ledger::Inventory& inventory,
                         const RevokedList& list, const ModuleOptions& options) {
  ModuleInput input{.options = options};
  RevokedList all;
  for (const auto& [thumbprint, record] : inventory.records) {
    all.push_back({record.name, thumbprint});
    auto& each = input.certificates[thumbprint];
    each.status = unlisted_status_of(record);
    const auto& address = record.cert.from.address;
    each.key = instance_key(address);
    if (address.starts_with("module.")) each.path = instance_path(address);
    each.twins = record.twins;
    if (record.expiry.vouched) each.expires = record.expires;
  }
  for (auto& [name, thumbprint] : with_gateway_names(std::move(all)))
    input.certificates[thumbprint].name = std::move(name);
  for (const auto& [name, thumbprint] : list) {
    const auto* record = inventory.find_listed(thumbprint);
    // The module lists a twin with its certificate.
    if (record != nullptr && record->thumbprint != thumbprint) continue;
    const bool will_be_signed = options.records_new && record != nullptr && record->revocation;
    input.certificates[thumbprint].name = name;
    input.certificates[thumbprint].status =
        will_be_signed ? ModuleStatus::revoked : ModuleStatus::listed;
  }
  for (const auto& entry : on_disk) {
    if (entry->action() == ledger::Action::init) input.ledger_id = entry->id;
    if (entry->action() == ledger::Action::retire) input.retirements.add(entry->id);
    const auto thumbprint = entry->certificate();
    if (!thumbprint) continue;
    auto& each = input.certificates.at(*thumbprint);
    each.entries.add(entry->id);
    if (!input.first) input.first = thumbprint;
    if (entry->action() == ledger::Action::revoke && each.status == ModuleStatus::listed)
      each.status = ModuleStatus::revoked;
  }
  return input;
}

std::string json_tfvars(const ModuleInput& input, const std::string& variable) {
  return fmt::format("{{\n  \"{}\": {}\n}}\n", variable, value_text(input, false));
}

std::string hcl_tfvars(const ModuleInput& input, const std::string& variable) {
  return fmt::format("{}{} = {}\n", hcl_heading, variable, value_text(input, true));
}

bool is_listed_status(std::string_view name) {
  return name == status_name(ModuleStatus::revoked) || name == status_name(ModuleStatus::listed);
}

}  // namespace certledger::terraform
