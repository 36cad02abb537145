#include "terraform/tfvars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"

namespace certledger::terraform {
namespace {

constexpr std::size_t longest_name = 80;
constexpr std::size_t short_suffix = 12;
constexpr std::size_t long_suffix = 2 * Thumbprint::size;

// Only letters, digits and "_.-" remain, so there is nothing to escape in JSON or HCL: "${" in a
// certificate's name cannot start an expression.
std::string azure_name(std::string_view name, const Thumbprint& thumbprint, std::size_t digits) {
  std::string stem;
  for (const char c : name) {
    if (is_alphanumeric(c) || (!stem.empty() && (c == '_' || c == '.' || c == '-'))) {
      stem += c;
    } else if (!stem.empty() && stem.back() != '-') {
      stem += '-';
    }
  }
  stem.resize(std::min(stem.size(), longest_name - 1 - digits));
  while (!stem.empty() && !is_alphanumeric(stem.back())) stem.pop_back();
  return (stem.empty() ? "cert" : stem) + "-" + thumbprint.hex().substr(0, digits);
}

Strings sorted_thumbprints(const RevokedList& list) {
  Strings thumbprints;
  for (const auto& each : list) thumbprints.push_back(each.thumbprint.hex());
  std::ranges::sort(thumbprints);
  return thumbprints;
}

}  // namespace

Strings shape_names() { return {"list", "map", "thumbprints", "module"}; }

RevokedList revoked_list(const ledger::Inventory& inventory) {
  RevokedList list;
  for (const auto& [thumbprint, record] : inventory.to_list())
    list.push_back({record->name, thumbprint});
  return with_gateway_names(std::move(list));
}

RevokedList with_gateway_names(RevokedList list) {
  // Azure compares names without case. Thumbprints that start alike are spelt out in full.
  std::map<std::string, int> uses;
  for (const auto& each : list) ++uses[lower(azure_name(each.name, each.thumbprint, short_suffix))];
  for (auto& each : list) {
    const auto name = azure_name(each.name, each.thumbprint, short_suffix);
    each.name = uses[lower(name)] == 1 ? name : azure_name(each.name, each.thumbprint, long_suffix);
  }
  std::ranges::sort(list, {}, &Revoked::name);
  return list;
}

std::string name_without_suffix(const std::string& name, const Thumbprint& thumbprint) {
  for (const auto digits : {short_suffix, long_suffix}) {
    const auto suffix = "-" + thumbprint.hex().substr(0, digits);
    if (name.size() > suffix.size() && name.ends_with(suffix))
      return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

Json as_json(const RevokedList& list, Shape shape) {
  if (shape == Shape::thumbprints) return sorted_thumbprints(list);
  auto value = shape == Shape::map ? Json::object() : Json::array();
  for (const auto& each : list) {
    auto item = Json::object();
    item.set("name", each.name).set("thumbprint", each.thumbprint.hex());
    if (shape == Shape::map) {
      value.set(each.name, std::move(item));
    } else {
      value.push(std::move(item));
    }
  }
  return value;
}

std::string json_tfvars(const RevokedList& list, const std::string& variable, Shape shape) {
  return Json::object().set(variable, as_json(list, shape)).text();
}

std::string hcl_tfvars(const RevokedList& list, const std::string& variable, Shape shape) {
  std::string items = list.empty() ? "" : "\n";
  if (shape == Shape::thumbprints) {
    for (const auto& thumbprint : sorted_thumbprints(list))
      items += fmt::format("  \"{}\",\n", thumbprint);
  } else {
    for (const auto& each : list) {
      const auto object = fmt::format("{{\n    name       = \"{}\"\n    thumbprint = \"{}\"\n  }}",
                                      each.name, each.thumbprint.hex());
      items += shape == Shape::map ? fmt::format("  \"{}\" = {}\n", each.name, object)
                                   : fmt::format("  {},\n", object);
    }
  }
  return hcl_heading + variable + " = " +
         (shape == Shape::map ? "{" + items + "}\n" : "[" + items + "]\n");
}

bool is_variable_name(std::string_view name) {
  return !name.empty() && (is_letter(name.front()) || name.front() == '_') &&
         std::ranges::all_of(name,
                             [](char c) { return is_alphanumeric(c) || c == '_' || c == '-'; });
}

void require_variable_name(std::string_view name) {
  if (is_variable_name(name)) return;
  throw bad_input(fmt::format("'{}' is not a name that a Terraform variable can have", name),
                  "use letters, digits, _ and -, starting with a letter");
}

}  // namespace certledger::terraform
