#include "terraform/module_view.hpp"

#include "terraform/address.hpp"
#include "terraform/resources.hpp"

namespace certledger::terraform {
namespace {

bool is_kept(const ResourceChange& change) { return !change.removes || change.creates; }

// The address of its module, with the dot that follows.
std::string module_prefix(const ResourceChange& change) {
  const auto& address = change.resource.address;
  return address.substr(0, address.find("terraform_data."));
}

}  // namespace

// Where a configuration calls it twice, the two count as one.
std::optional<ModuleView> read_module_view(const std::vector<ResourceChange>& changes) {
  std::map<std::string, std::map<std::string, std::vector<const ResourceChange*>>> modules;
  for (const auto& change : changes) {
    if (change.resource.type == "terraform_data" && is_kept(change))
      modules[module_prefix(change)][parse_address(change.resource.address).resource.name]
          .push_back(&change);
  }
  std::optional<ModuleView> view;
  for (auto& [prefix, resources] : modules) {
    if (prefix.empty() || !resources.contains("ledger_id") || !resources.contains("listed"))
      continue;
    if (!view) view.emplace();
    const auto& id = *resources["ledger_id"].front();
    view->is_new = view->is_new || (id.creates && !id.removes);
    for (const auto& [name, instances] : resources) {
      for (const auto* each : instances) {
        if (each->creates && !each->removes) ++view->new_resources;
      }
    }
    for (const auto* each : resources["recorded"]) {
      auto key = parse_address(each->resource.address).resource.key.value_or("");
      if (view->certificates.contains(key)) key = each->resource.address;
      view->certificates[key] = Thumbprint::parse(each->after["triggers_replace"].text());
    }
  }
  return view;
}

}  // namespace certledger::terraform
