#include "wiring/gateway_wiring.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace certledger::wiring {
namespace {

// The blocks that take entries. Of several, one without roots is for another way to sign in.
std::vector<Source> list_holders(const Source& gateway, const GatewayKind& kind) {
  if (*kind.holder == '\0') return {gateway};
  std::vector<Source> holders;
  for (const auto& each : gateway.nested(kind.holder)) {
    const auto holder = each->name == "dynamic" ? each.find("content") : each;
    if (holder) holders.push_back(holder);
  }
  const auto is_rootless = [&](const Source& each) { return each.nested(kind.roots).empty(); };
  if (!std::ranges::all_of(holders, is_rootless)) std::erase_if(holders, is_rootless);
  return holders;
}

// An entry may be in the configuration and not yet on the gateway, from where the rest is imported.
void check_imported(const Source& entry, const std::set<Thumbprint>& revoked, Findings& warnings) {
  const auto text = hcl::unquoted(entry->attribute("thumbprint"));
  const auto thumbprint = Thumbprint::parse(replace_all(replace_all(text, ":", ""), " ", ""));
  if (thumbprint && !revoked.contains(*thumbprint)) {
    throw refused("unimported-entry",
                  fmt::format("{} revokes {}, which is on neither the gateway nor the ledger, so "
                              "the wiring would lose it",
                              entry.where(), thumbprint->hex()),
                  "run `terraform apply` first, and then this command again");
  }
  const auto from = entry->attribute(entry->name == "dynamic" ? "for_each" : "thumbprint");
  if (thumbprint || hcl::compact(from) == "[]") return;
  warnings.push_back(warning(
      "replaced-entries",
      fmt::format("{} takes entries from {}, which the wiring no longer uses", entry.where(), from),
      "the ledger has all that the gateway lists; revoke any entry that was never applied with "
      "`certledger revoke`"));
}

// The module's own input for its list, with the value that suits its type.
std::string input_for_list(Sources& sources, const terraform::Address& gateway, const Path& folder,
                           const GatewayKind& kind, const std::string& list) {
  const auto block = sources.find(folder, "resource", {gateway.type, gateway.resource.name});
  for (const auto& holder : block ? list_holders(block, kind) : std::vector<Source>()) {
    const auto entries = holder.find("dynamic", {kind.entries});
    const auto from = entries ? hcl::compact(entries->attribute("for_each")) : "";
    if (!from.starts_with("var.")) continue;
    const auto variable = sources.find(folder, "variable", {from.substr(4)});
    if (!variable) continue;
    const auto type = hcl::compact(variable->attribute("type"));
    const auto* value = contains(type, "(string)") ? "c.thumbprint" : "c";
    return from.substr(4) + " = " +
           (type.starts_with("map(") ? fmt::format("{{ for c in {} : c.name => {} }}", list, value)
                                     : fmt::format("[for c in {} : {}]", list, value));
  }
  return "";
}

}  // namespace

Findings give_list(Sources& sources, const Source& gateway, const GatewayKind& kind,
                   const std::string& list, const std::set<Thumbprint>& revoked) {
  Findings warnings;
  for (const auto& holder : list_holders(gateway, kind)) {
    const auto old = holder.nested(kind.entries);
    auto ours = std::ranges::find_if(
        old, [&](const Source& each) { return hcl::compact(each->attribute("for_each")) == list; });
    for (auto entry = old.begin(); entry != old.end(); ++entry) {
      if (entry == ours) continue;
      check_imported(*entry, revoked, warnings);
      if (ours == old.end() && entry + 1 == old.end()) {
        sources.replace(*entry, entries_block(kind, list));
      } else {
        sources.remove(*entry);
      }
    }
    if (old.empty()) sources.add(holder, entries_block(kind, list));
  }
  const auto ignored = gateway.find("lifecycle").find("ignore_changes");
  for (hcl::Tokenizer tokens(ignored ? ignored->value : ""); !tokens.peek().text.empty();) {
    const auto word = tokens.take().text;
    if (word != "all" && !word.ends_with(kind.entries) &&
        (word != kind.holder || tokens.peek().is('[')))
      continue;
    warnings.push_back(warning("ignored-list",
                               ignored.where() + " ignores changes to the gateway's list, so every "
                                                 "plan with a new revocation will fail",
                               "take the list out of ignore_changes"));
  }
  return warnings;
}

void protect_gateway(Sources& sources, const Source& gateway, const GatewayKind& kind,
                     const std::string& list) {
  // The gateway depends on the certificates, so `destroy -target` of one would take it along.
  const auto check = list.empty() ? "" : postcondition_block(kind, list);
  const auto lifecycle = gateway.find("lifecycle");
  if (!lifecycle) {
    const auto rest = check.empty() ? "" : "\n\n  " + replace_all(check, "\n", "\n  ");
    sources.add(gateway, "lifecycle {\n  prevent_destroy = true" + rest + "\n}");
    return;
  }
  sources.set(lifecycle, "prevent_destroy", "true");
  if (check.empty()) return;
  for (const auto& each : lifecycle.nested("postcondition")) {
    if (!contains(each->attribute("error_message"), "that certledger revokes")) continue;
    sources.replace(each, check);
    return;
  }
  sources.add(lifecycle, check);
}

std::string gateway_names(Sources& sources, const Source& gateway) {
  auto names =
      fmt::format("{{ name = {}, resource_group_name = {} }}", sources.attribute(gateway, "name"),
                  sources.attribute(gateway, "resource_group_name"));
  if (const auto count = sources.attribute(gateway, "count"); !count.empty()) {
    return fmt::format("[for count_index in range({}) : {}]", count,
                       replace_all(names, "count.index", "count_index"));
  }
  const auto each = sources.attribute(gateway, "for_each");
  if (each.empty()) return "[" + names + "]";
  return fmt::format(
      "[for each_key, each_value in {} : {}]", each,
      replace_all(replace_all(names, "each.key", "each_key"), "each.value", "each_value"));
}

ManualStep wire_by_hand(Sources& sources, const terraform::Address& gateway, const Source& last,
                        const std::optional<Path>& installed, const std::string& list) {
  const auto* kind = gateway_kind(gateway.type);
  const auto entries = [&](const std::string& from) {
    return kind != nullptr ? entries_block(*kind, from) : azapi_entries(from);
  };
  std::string place = kind == nullptr ? "the body of " : "";
  if (kind != nullptr && *kind->holder != '\0') place = fmt::format("the {} of ", kind->holder);
  if (!last || last->name != "module" || sources.folder_of(last)) {
    return {
        fmt::format("Put this in {}{}, in place of any list that it has:", place, gateway.block()),
        entries(list)};
  }
  const auto source = sources.attribute(last, "source");
  const auto input =
      installed && kind != nullptr ? input_for_list(sources, gateway, *installed, *kind, list) : "";
  if (!input.empty())
    return {fmt::format("The module {} cannot be edited. Set this in its call, at {}:", source,
                        last.where()),
            input};
  return {fmt::format("The module {} cannot be edited, and no input for its list was found. Make "
                      "these three changes, in a copy of it if it is not yours:",
                      source),
          fmt::format("# In its call, at {}:\n{} = {}\n\n# In the module:\n{}\n# In {}{}:\n{}",
                      last.where(), passed_list_name, list, list_variable_block(passed_list_name),
                      place, gateway.block(), entries(std::string("var.") + passed_list_name))};
}

}  // namespace certledger::wiring
