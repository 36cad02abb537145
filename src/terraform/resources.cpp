#include "terraform/resources.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "terraform/input.hpp"

namespace certledger::terraform {
namespace {

std::string_view required_text(Node resource, std::string_view key) {
  const auto text = resource[key].text();
  if (text.empty()) throw bad_input(fmt::format("a resource in it has no {}", key), how_to_export);
  return text;
}

bool is_managed(Node resource) {
  const auto mode = required_text(resource, "mode");
  if (mode == "managed" || mode == "data" || mode == "ephemeral") return mode == "managed";
  throw bad_input("a resource in it has a mode that this certledger does not know",
                  "export it again, unedited, or upgrade certledger");
}

void gather(Node module, std::vector<Resource>& resources) {
  if (!module.is_null() && module.kind() != Node::Kind::object)
    throw bad_input("a module in it is not an object", how_to_export);
  for (const auto& resource : module["resources"].items("resources")) {
    if (!is_managed(resource)) continue;
    resources.push_back({std::string(required_text(resource, "address")),
                         required_text(resource, "type"),
                         std::string(resource["deposed_key"].text()), resource["values"],
                         resource["tainted"].is_true()});
  }
  for (const auto& child : module["child_modules"].items("child_modules")) gather(child, resources);
}

void gather_configured(Node module, const std::string& prefix, Configuration& found) {
  for (const auto& resource : module["resources"].items("resources"))
    found.emplace(prefix + std::string(resource["address"].text()), resource["expressions"]);
  for (const auto& [name, call] : module["module_calls"].fields())
    gather_configured(call["module"], fmt::format("{}module.{}.", prefix, name), found);
}

// As Terraform spells an instance key in an address.
std::string index_of(Node key) {
  if (const auto number = key.integer()) return fmt::format("[{}]", *number);
  if (key.is_null()) return "";
  auto text = replace_all(replace_all(key.text(), "\\", "\\\\"), "\"", "\\\"");
  return "[\"" + replace_all(replace_all(text, "${", "$${"), "%{", "%%{") + "\"]";
}

}  // namespace

std::vector<Resource> shown_resources(Node values) {
  std::vector<Resource> resources;
  gather(values["root_module"], resources);
  return resources;
}

std::vector<Resource> raw_resources(Node resources) {
  std::vector<Resource> found;
  for (const auto& resource : resources.items("resources")) {
    if (!is_managed(resource)) continue;
    const auto module = resource["module"].text();
    const auto type = required_text(resource, "type");
    const auto address = fmt::format("{}{}{}.{}", module, module.empty() ? "" : ".", type,
                                     required_text(resource, "name"));
    for (const auto& instance : resource["instances"].items("instances")) {
      found.push_back({address + index_of(instance["index_key"]), type,
                       std::string(instance["deposed"].text()), instance["attributes"],
                       instance["status"].text() == "tainted"});
    }
  }
  return found;
}

std::vector<ResourceChange> resource_changes(Node changes) {
  std::vector<ResourceChange> found;
  for (const auto& item : changes.items("resource_changes")) {
    if (!is_managed(item)) continue;
    const auto change = item["change"];
    ResourceChange each{{std::string(required_text(item, "address")), required_text(item, "type"),
                         std::string(item["deposed"].text()), change["before"]},
                        change["after"],
                        change["after_unknown"],
                        change["replace_paths"],
                        item["previous_address"].text()};
    each.has_effect = change["importing"].exists() || item["previous_address"].exists();
    each.requested = item["action_reason"].text() == "replace_by_request";
    const auto actions = change["actions"].items("actions");
    if (actions.empty())
      throw bad_input("the change of " + each.resource.address + " has no action", how_to_export);
    for (const auto& node : actions) {
      const auto action = node.text();
      if (action == "no-op" || action == "read") continue;
      each.has_effect = true;
      if (action == "create") {
        each.creates = true;
      } else if (action == "delete" || action == "forget") {
        each.removes = true;
        each.forgets = action == "forget";
      } else if (action == "update") {
        each.updates = true;
      } else {
        throw bad_input("the change of " + each.resource.address +
                            " has an action that this certledger does not know",
                        "upgrade certledger");
      }
    }
    each.runs_destroy_provisioners = each.creates && actions.front().text() == "delete" &&
                                     item["action_reason"].text() != "replace_because_tainted";
    found.push_back(std::move(each));
  }
  return found;
}

Configuration configured_resources(Node configuration) {
  Configuration found;
  gather_configured(configuration["root_module"], "", found);
  return found;
}

std::string without_keys(std::string_view address) {
  std::string bare;
  bool in_key = false;
  bool in_text = false;
  for (std::size_t at = 0; at < address.size(); ++at) {
    const char c = address[at];
    if (in_text && c == '\\') ++at;
    if (c == '"') in_text = !in_text;
    if (!in_key && c != '[') bare += c;
    if (!in_text && (c == '[' || c == ']')) in_key = c == '[';
  }
  return bare;
}

std::string type_in(std::string_view address) {
  const auto bare = without_keys(address);
  const auto parts = split(bare, '.');
  return parts.size() < 2 ? "" : std::string(parts[parts.size() - 2]);
}

}  // namespace certledger::terraform
