#include "live/configuration.hpp"

#include <set>

#include "gateway/capacity.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "wiring/wiring.hpp"

namespace certledger::live {
namespace {

std::map<Path, std::string> read_module(const Path& root, const Path& folder) {
  std::map<Path, std::string> texts;
  const auto place = (root / folder).lexically_normal();
  for (const auto& name : sys::is_directory(place) ? sys::list_directory(place) : Strings()) {
    if (!wiring::is_configuration_file(name) || !sys::is_file(place / name)) continue;
    const auto path = (folder / name).lexically_normal();
    const auto& text = texts[path] =
        sys::read_file((place / name).lexically_normal(), wiring::hcl::most_bytes);
    // Whoever parses it later would not know its name.
    if (text.size() > wiring::hcl::most_items && path.extension() != ".json")
      reading(path, [&] { return wiring::hcl::parse(text); });
  }
  return texts;
}

std::optional<std::string> line_of(const wiring::Source& source) {
  return source ? std::optional(source.where()) : std::nullopt;
}

}  // namespace

Strings read_configuration(const Path& folder) {
  Strings texts;
  for (auto& [path, text] : read_module(folder, ".")) texts.push_back(std::move(text));
  return texts;
}

wiring::Sources open_sources(const Path& root, bool is_tofu, const wiring::FileChanges& pending) {
  const auto load = [root, pending](const Path& folder) {
    auto texts = read_module(root, folder);
    for (const auto& change : pending) {
      const auto name = change.path.filename();
      if (wiring::is_configuration_file(name) && (folder / name).lexically_normal() == change.path)
        texts[change.path] = change.after;
    }
    return texts;
  };
  return wiring::Sources(load, is_tofu);
}

std::optional<std::string> prevent_destroy_line(const std::string& address) {
  auto sources = open_sources();
  const auto way = sources.way_to(terraform::parse_address(address));
  if (way.empty()) return std::nullopt;
  const auto line = way.back().find("lifecycle").find("prevent_destroy");
  return line && line->value == "true" ? line_of(line) : std::nullopt;
}

std::optional<std::string> module_depends_on_line() {
  auto sources = open_sources();
  return line_of(wiring::find_module_call(sources).find("depends_on"));
}

// A module from elsewhere, or a resource of azapi, could be a gateway of either kind.
std::size_t default_limit(const Path& root) {
  auto sources = open_sources(root);
  bool has_virtual_wan = false;
  std::set<Path> seen{"."};
  for (std::vector<Path> folders{"."}; !folders.empty();) {
    const auto folder = folders.back();
    folders.pop_back();
    for (const auto& block : sources.all(folder, "resource")) {
      const auto type = block->labels.empty() ? "" : block->labels.front();
      has_virtual_wan = has_virtual_wan || type == "azurerm_vpn_server_configuration";
      if (!block.nested("vpn_client_configuration").empty() ||
          contains(block->attribute("type"), "/virtualNetworkGateways"))
        return gateway::azure_limit;
    }
    for (const auto& call : sources.all(folder, "module")) {
      const auto child = sources.folder_of(call);
      if (!child && !call.find("ledger_file")) return gateway::azure_limit;
      if (child && seen.insert(*child).second) folders.push_back(*child);
    }
  }
  return has_virtual_wan ? 0 : gateway::azure_limit;
}

bool has_terraform(const Path& folder) {
  return std::ranges::any_of(sys::list_directory(folder), [](const std::string& name) {
    return selected_by(
        {"*.tf", "*.tf.json", "*.tofu", "*.tofu.json", "*.tfstate", "terragrunt.hcl*"}, name);
  });
}

Path terraform_data_folder() { return sys::environment("TF_DATA_DIR").value_or(".terraform"); }

}  // namespace certledger::live
