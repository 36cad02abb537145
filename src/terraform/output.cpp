#include "terraform/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "terraform/input.hpp"

namespace certledger::terraform {
namespace {

std::string without_colour(std::string_view line) {
  std::string plain;
  for (auto escape = line.find('\x1B'); escape != std::string_view::npos;
       escape = line.find('\x1B')) {
    plain += line.substr(0, escape);
    line.remove_prefix(std::min(line.find('m', escape), line.size() - 1) + 1);
  }
  return plain += line;
}

// The key of an instance may hold any text.
std::string_view after_instance_key(std::string_view text) {
  if (!text.starts_with('[')) return text;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ']' && !quoted) return text.substr(i + 1);
    if (text[i] == '"') quoted = !quoted;
    if (text[i] == '\\') ++i;
  }
  return text;
}

bool starts_legend(std::string_view line) {
  const auto plain = without_colour(line);
  return plain.starts_with("Terraform used the selected providers") ||
         plain.starts_with("OpenTofu used the selected providers");
}

bool is_progress(std::string_view after_address) {
  constexpr std::array steps{": Refreshing state...",
                             ": Reading...",
                             ": Read complete",
                             ": Creating...",
                             ": Creation complete",
                             ": Modifying...",
                             ": Modifications complete",
                             ": Destroying...",
                             ": Destruction complete",
                             ": Provisioning with",
                             " (local-exec): local-exec: Executing: Suppressed"};
  return std::ranges::any_of(steps,
                             [&](const char* step) { return after_address.starts_with(step); });
}

}  // namespace

std::optional<std::string> document_in(std::string output, std::string_view key) {
  const auto quoted = "\"" + std::string(key) + "\"";
  if (!contains(output, quoted)) return std::nullopt;
  std::vector<std::string_view> found;
  for (std::string_view rest = output; !rest.empty(); take_line(rest)) {
    if (!rest.starts_with('{') || !trim(rest.substr(1, 16)).starts_with('"')) continue;
    const auto value = rest.substr(0, first_value_end(rest).second);
    if (contains(value, quoted)) found.push_back(value);
    rest.remove_prefix(value.size());
  }
  if (found.size() != 1) return output;
  const auto start = static_cast<std::size_t>(found.front().data() - output.data());
  output.resize(start + found.front().size());
  output.erase(0, start);
  return output;
}

Strings failed_addresses(std::string_view errors) {
  constexpr std::string_view mark = "  with ";
  std::set<std::string> addresses;
  while (!errors.empty()) {
    const auto line = take_line(errors);
    const auto at = line.find(mark);
    if (at == std::string_view::npos) continue;
    auto address = line.substr(at + mark.size());
    address = trim(address.substr(0, address.find('\x1B')));
    if (address.ends_with(',')) addresses.emplace(address.substr(0, address.size() - 1));
  }
  return {addresses.begin(), addresses.end()};
}

std::set<std::string> replaced_addresses(std::string_view plan) {
  constexpr std::string_view mark = "  # ";
  std::set<std::string> addresses;
  while (!plan.empty()) {
    auto line = take_line(plan);
    if (!contains(line, mark) || !contains(line, "replaced")) continue;
    line.remove_prefix(line.find(mark) + mark.size());
    addresses.emplace(line.substr(
        0, std::min({line.find('\x1B'), line.find(" must be "), line.find(" will be ")})));
  }
  return addresses;
}

std::optional<std::string> protected_address(std::string_view errors) {
  // The sentence is wrapped, and each of its lines may start with a margin or a log's prefix.
  std::optional<std::string> address;
  for (auto word : words(errors)) {
    word = word.substr(0, word.find('\x1B'));
    if (word == "lifecycle.prevent_destroy" && address) return address;
    if (word.ends_with(':') || !contains(word, "_") || !contains(word, ".")) continue;
    address = word;
  }
  return std::nullopt;
}

std::string module_call_in(Node plan) {
  for (const auto& [name, call] : plan["configuration"]["root_module"]["module_calls"].fields()) {
    if (call["expressions"]["certledger"].exists() && call["expressions"]["ledger_file"].exists())
      return std::string(name);
  }
  return "";
}

OwnLines::OwnLines(const std::string& module_call) {
  if (module_call.empty()) return;
  for (const char* resource :
       {"data.tls_certificate.held", "terraform_data.recorded", "terraform_data.listed",
        "terraform_data.ledger_id", "terraform_data.first_held"})
    resources_.push_back(fmt::format("module.{}.{}", module_call, resource));
}

std::optional<std::string_view> OwnLines::after_own_address(std::string_view line) const {
  const auto address = line.substr(0, line.find_first_of("[: "));
  const bool is_read = !resources_.empty() && address.starts_with("data.azurerm_") &&
                       contains(address, ".certledger_");
  if (!is_read && std::ranges::find(resources_, address) == resources_.end()) return std::nullopt;
  return after_instance_key(line.substr(address.size()));
}

bool OwnLines::hides(std::string_view line) {
  constexpr std::string_view heading = "  # ";
  const auto plain = without_colour(line);
  const auto before = std::exchange(place_, Place::outside);
  const bool is_blank = trim(plain).empty();
  if (before == Place::after_block && is_blank) return true;
  if (before == Place::in_block) {
    // Whatever is inside a resource stands further in than the brace that closes it.
    const bool closes = plain.starts_with("    }");
    if (closes || is_blank || plain.starts_with("      ") || plain.starts_with("  # (") ||
        contains(plain, " resource \"terraform_data\" ") || plain.starts_with(" <= data ")) {
      place_ = closes ? Place::after_block : Place::in_block;
      return true;
    }
  }
  if (!plain.starts_with(heading)) {
    const auto rest = after_own_address(plain);
    return rest && is_progress(*rest);
  }
  const auto rest = after_own_address(std::string_view(plain).substr(heading.size()));
  if (!rest) return false;
  place_ = Place::in_block;
  if (!rest->starts_with(" will be read")) ++hidden_changes_;
  return true;
}

std::string without_own_lines(std::string_view plan, const std::string& module_call) {
  OwnLines own(module_call);
  std::string text;
  // The legend would announce replacements that are not shown, and each heading has its own words.
  bool in_legend = false;
  while (!plan.empty()) {
    const auto line = take_line(plan);
    const bool is_legend = in_legend || (!module_call.empty() && starts_legend(line));
    in_legend = is_legend && !trim(without_colour(line)).empty();
    if (own.hides(line) || is_legend) continue;
    text += line;
    if (own.hidden_changes() > 0 && without_colour(line).starts_with("Plan: ")) {
      text += fmt::format("That counts {} of module.{}, which --verbose shows.\n",
                          counted(own.hidden_changes(), "resource"), module_call);
    }
  }
  return text;
}

Version parse_version(std::string_view number, bool is_tofu) {
  const auto parts = split(number, '.');
  if (parts.size() < 2) return {is_tofu};
  return {is_tofu, parse_integer(parts[0]).value_or(0), parse_integer(parts[1]).value_or(0)};
}

std::optional<Version> version_in(std::string_view output) {
  while (!output.empty()) {
    const auto line = words(take_line(output));
    if (line.size() == 2 && (line[0] == "Terraform" || line[0] == "OpenTofu") &&
        line[1].starts_with('v'))
      return parse_version(line[1].substr(1), line[0] == "OpenTofu");
  }
  return std::nullopt;
}

}  // namespace certledger::terraform
