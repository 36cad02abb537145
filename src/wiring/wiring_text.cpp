#include "wiring/wiring_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/json.hpp"

namespace certledger::wiring {
namespace {

constexpr std::array gateway_kinds{
    GatewayKind{"azurerm_virtual_network_gateway", "Microsoft.Network/virtualNetworkGateways",
                "vpn_client_configuration", "root_certificate", "revoked_certificate"},
    GatewayKind{"azurerm_vpn_server_configuration", "Microsoft.Network/vpnServerConfigurations", "",
                "client_root_certificate", "client_revoked_certificate"},
};

std::string blocks_of(const GatewayKind& kind, const char* gateway, const char* name) {
  return *kind.holder == '\0' ? fmt::format("{}.{}", gateway, name)
                              : fmt::format("flatten({}.{}[*].{})", gateway, kind.holder, name);
}

std::string one_level_in(const std::string& text) { return replace_all(text, "\n", "\n  "); }

// The gateway is named by strings, since a reference to its resource would be a cycle. And it is
// looked for first, since its data source fails before it exists.
std::string first_read_block(const GatewayKind& kind, const std::string& name,
                             const std::string& provider_line) {
  return fmt::format(R"(data "{0}" "{1}" {{
{2}  for_each = {{
    for found in data.azurerm_resources.{1}.resources : found.id => found.name
    if anytrue([
      for ours in local.{4} :
      endswith(lower(found.id), lower("/${{ours.resource_group_name}}/providers/{3}/${{ours.name}}"))
    ])
  }}

  name                = each.value
  resource_group_name = split("/", each.key)[4]
}}
)",
                     kind.type, name, provider_line, kind.azure_type, gateways_name);
}

// A read that always waited for the apply would leave no plan empty. A gateway without roots may
// never be given the list.
std::string second_read_block(const GatewayKind& kind, const std::string& name,
                              const std::string& provider_line, const std::string& call) {
  return fmt::format(R"(# If its list is to change, timestamp() puts this read off until the apply.
data "{0}" "{1}_again" {{
{2}  for_each = data.{0}.{1}

  name = anytrue([
    length({3}) == 0,
    join(" ", sort({4}[*].thumbprint)) == module.{5}.planned_thumbprints,
  ]) ? each.value.name : "${{each.value.name}}${{substr(timestamp(), 0, 0)}}"
  resource_group_name = each.value.resource_group_name
}}
)",
                     kind.type, name, provider_line, blocks_of(kind, "each.value", kind.roots),
                     blocks_of(kind, "each.value", kind.entries), call);
}

std::string entries_read_by(const GatewayKind& kind, const std::string& name) {
  return fmt::format("[for gateway in data.{}.{} : {}]", kind.type, name,
                     blocks_of(kind, "gateway", kind.entries));
}

}  // namespace

const GatewayKind* gateway_kind(std::string_view type) {
  const auto* const found = std::ranges::find(gateway_kinds, type, &GatewayKind::type);
  return found != gateway_kinds.end() ? found : nullptr;
}

std::string hcl_string(std::string_view text) {
  return replace_all(replace_all(trim(Json(text).text()), "${", "$${"), "%{", "%%{");
}

std::string combined(const char* function, const Strings& expressions, const char* none) {
  if (expressions.size() < 2) return expressions.empty() ? none : expressions.front();
  return fmt::format("{}(\n  {},\n)", function, join(expressions, ",\n  "));
}

std::string module_variable_block() {
  return R"(# It has no default on purpose: with one, a missing or empty file would let everyone in again.
variable "certledger" {
  description = "Written by `certledger apply`, or by `certledger tfvars`."
  type        = any
  nullable    = false
}
)";
}

std::string list_variable_block(const std::string& name) {
  return fmt::format(R"(variable "{}" {{
  description = "The certificates that the gateway must refuse. It has no default on purpose."
  type        = list(object({{ name = string, thumbprint = string }}))
  nullable    = false
}}
)",
                     name);
}

std::string module_call_block(const std::string& ledger_file, bool with_live_list) {
  std::string live;
  for (const auto& input : with_live_list ? live_inputs() : Strings())
    live += fmt::format("  {0:12} = local.certledger_{0}\n", input);
  return fmt::format(
      R"(module "revocations" {{
  source       = "./revocations"
  certledger   = var.certledger
  ledger_file  = {}
  certificates = local.{}
{}}}
)",
      ledger_file, certificates_name, live);
}

std::string output_block(const char* name, const char* description, const std::string& value) {
  return fmt::format("# {}\noutput \"{}\" {{\n  value = {}\n}}\n", description, name,
                     one_level_in(value));
}

std::string locals_block(const char* name, const char* comment, const std::string& value) {
  return fmt::format("# {}\nlocals {{\n  {} = {}\n}}\n", comment, name, one_level_in(value));
}

std::string entries_block(const GatewayKind& kind, const std::string& list) {
  return fmt::format(R"(dynamic "{0}" {{
  for_each = {1}
  content {{
    name       = {0}.value.name
    thumbprint = {0}.value.thumbprint
  }}
}})",
                     kind.entries, list);
}

std::string azapi_entries(const std::string& list) {
  return fmt::format(R"(vpnClientRevokedCertificates = [
  for c in {} : {{ name = c.name, properties = {{ thumbprint = c.thumbprint }} }}
])",
                     list);
}

std::string postcondition_block(const GatewayKind& kind, const std::string& list) {
  return fmt::format(R"(postcondition {{
  condition = length({}) == 0 || length(setsubtract(
    [for entry in {} : entry.thumbprint],
    [for entry in {} : upper(entry.thumbprint)],
  )) == 0
  error_message = "The gateway would accept a certificate that certledger revokes. Take its list out of ignore_changes and of any override file."
}})",
                     blocks_of(kind, "self", kind.roots), list,
                     blocks_of(kind, "self", kind.entries));
}

Strings live_inputs() { return {"live_list", "latest_lists"}; }

Strings live_blocks(const LiveReaders& readers, const std::string& call) {
  Strings blocks;
  Strings at_plan;
  Strings at_apply;
  for (const auto& [kind, provider] : readers) {
    const auto alias = provider.substr(std::min(provider.find('.'), provider.size()));
    const auto name = replace_all(
        fmt::format("certledger_{}{}", *kind->holder == '\0' ? "virtual_wan" : "vpn", alias), ".",
        "_");
    const auto choice = alias.empty() ? "" : "  provider = " + provider + "\n\n";
    blocks.push_back(fmt::format("data \"azurerm_resources\" \"{}\" {{\n{}  type = \"{}\"\n}}\n",
                                 name, choice, kind->azure_type));
    blocks.push_back(first_read_block(*kind, name, choice));
    blocks.push_back(second_read_block(*kind, name, choice, call));
    at_plan.push_back(entries_read_by(*kind, name));
    at_apply.push_back(entries_read_by(*kind, name + "_again"));
  }
  blocks.push_back(locals_block("certledger_live_list", "What they list now.",
                                "flatten([\n  " + join(at_plan, ",\n  ") + ",\n])"));
  blocks.push_back(locals_block("certledger_latest_lists",
                                "What they list just before Terraform writes to them.",
                                combined("concat", at_apply, "[]")));
  return blocks;
}

}  // namespace certledger::wiring
