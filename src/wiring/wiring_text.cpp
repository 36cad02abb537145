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
  return fmt::format(
      R"(module "revocations" {{
  source       = "./revocations"
  certledger   = var.certledger
  ledger_file  = {}
  certificates = local.{}
{}}}
)",
      ledger_file, certificates_name,
      with_live_list ? fmt::format("  live_list    = local.{}\n", live_list_name) : "");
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

// The gateway is named by strings, since a reference to its resource would be a cycle. And it is
// looked for first, since its data source fails before it exists.
LiveReaders live_readers(const GatewayKind& kind, const std::string& provider) {
  const auto alias = provider.substr(std::min(provider.find('.'), provider.size()));
  const auto name = replace_all(
      fmt::format("certledger_{}{}", *kind.holder == '\0' ? "virtual_wan" : "vpn", alias), ".",
      "_");
  const auto choice = alias.empty() ? "" : "  provider = " + provider + "\n\n";
  return {{fmt::format("data \"azurerm_resources\" \"{}\" {{\n{}  type = \"{}\"\n}}\n", name,
                       choice, kind.azure_type),
           fmt::format(R"(data "{0}" "{1}" {{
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
                       kind.type, name, choice, kind.azure_type, gateways_name)},
          fmt::format("[for gateway in data.{}.{} : {}]", kind.type, name,
                      blocks_of(kind, "gateway", kind.entries))};
}

}  // namespace certledger::wiring
