#include "importers/gateways.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/unicode.hpp"
#include "crypto/fingerprint.hpp"
#include "importers/json_lists.hpp"
#include "importers/powershell.hpp"
#include "importers/records.hpp"
#include "terraform/input.hpp"
#include "terraform/tfvars.hpp"

namespace certledger::importers {
namespace {

using gateway::AzureGateway;
using terraform::Node;

constexpr const char* in_full = "in PowerShell, pipe the gateway to `ConvertTo-Json -Depth 10`";

// Beyond its depth, PowerShell prints an object as a name. That must not read as an empty list.
void refuse_shallow(Node resource) {
  const auto configuration = resource.any_case("vpnClientConfiguration");
  for (const auto part : {configuration, configuration.any_case("vpnClientRevokedCertificates"),
                          resource.any_case("vpnClientRevokedCertificates")}) {
    if (!part.text().empty() || part.first().kind() == Node::Kind::text)
      throw bad_input("its revoked certificates are cut short, or shown without their thumbprints",
                      in_full);
  }
}

void gather_azure(Node node, std::vector<AzureGateway>& gateways) {
  if (node.kind() == Node::Kind::array) {
    for (const auto& item : node.items("resources")) gather_azure(item, gateways);
    return;
  }
  refuse_shallow(node);
  if (auto gateway = terraform::read_azure_gateway(node)) {
    gateways.push_back(std::move(*gateway));
  } else if (node.kind() == Node::Kind::object) {
    for (const char* key : {"value", "resources"}) gather_azure(node[key], gateways);
  }
}

// A list without headings has a thumbprint on each line, and perhaps a name.
AzureGateway gateway_listing(const Table& table) {
  AzureGateway gateway;
  const auto place = [&](const CsvRow& row, std::string_view heading) {
    if (table.headings.empty()) {
      const bool wants_thumbprint = heading == "thumbprint";
      return std::ranges::find(row.cells, wants_thumbprint, looks_like_data) - row.cells.begin();
    }
    return std::ranges::find(table.headings, heading, key_of) - table.headings.begin();
  };
  for (const auto& row : table.rows) {
    const auto cell = [&](std::string_view heading) {
      const auto index = static_cast<std::size_t>(place(row, heading));
      return index < row.cells.size() ? row.cells[index] : std::string();
    };
    const auto text = cell("thumbprint");
    gateway.entries.push_back({cell("name"), text, Thumbprint::parse(text)});
    if (!table.headings.empty())
      gateway.health = std::max(gateway.health, terraform::health_of(cell("provisioningstate")));
  }
  return gateway;
}

std::vector<AzureGateway> gateways_in_json(std::string json) {
  const auto document = terraform::read_json(std::move(json));
  const auto root = document.root();
  if (is_from_terraform(root)) return gateways_in(terraform::read_snapshot(root, {}));
  auto gateways = gateways_in(root);
  if (!gateways.empty()) return gateways;
  if (root.kind() == Node::Kind::array && !root.first().exists()) return {AzureGateway()};
  const auto table = table_of(root);
  if (table && has_gateway_columns(*table)) gateways.push_back(gateway_listing(*table));
  return gateways;
}

std::vector<AzureGateway> gateways_in_text(std::string bytes) {
  const auto text = decode_legacy_text(std::move(bytes));
  if (auto json = property_list_as_json(text)) return gateways_in_json(std::move(*json));
  if (contains(text, "-----BEGIN")) return {};
  const auto table = read_table(text, {});
  const bool bare =
      table.headings.empty() &&
      std::ranges::all_of(table.rows, [](const CsvRow& row) { return row.cells.size() <= 2; });
  if (table.rows.empty() || (!bare && !has_gateway_columns(table))) return {};
  return {gateway_listing(table)};
}

Row row_of(const gateway::Listed& listed) {
  if (listed.misplaced) {
    throw bad_input(
        "its thumbprint is not under properties, where Azure looks, so it revokes nothing",
        "correct the gateway; to revoke it, use `certledger add --thumbprint HEX` and `certledger "
        "revoke`");
  }
  const auto thumbprint = crypto::parse_thumbprint(listed.text);
  const auto name = terraform::name_without_suffix(escape_unplain(listed.name, "\\"), thumbprint);
  return {{name.empty() ? thumbprint.brief() : name, thumbprint}, Revocation(), {}};
}

}  // namespace

bool is_from_terraform(Node root) {
  return root["format_version"].exists() || root["lineage"].exists() ||
         root["encrypted_data"].exists();
}

std::vector<AzureGateway> gateways_in(Node root) {
  std::vector<AzureGateway> gateways;
  gather_azure(root, gateways);
  return gateways;
}

std::vector<AzureGateway> gateways_in(const terraform::Snapshot& snapshot) {
  std::vector<AzureGateway> gateways;
  for (const auto& [address, gateway] : snapshot.gateways) {
    if (const auto* azure = dynamic_cast<const AzureGateway*>(gateway.before.get()))
      gateways.push_back(*azure);
  }
  return gateways;
}

std::vector<AzureGateway> read_gateways(std::string bytes) {
  bytes = unwrapped(std::move(bytes));
  if (trim(bytes).empty())
    throw bad_input(
        "it is empty",
        "check the step that should have written it; for an empty list, give the whole gateway");
  auto gateways = looks_like_json(bytes) || terraform::looks_like_terraform(bytes)
                      ? gateways_in_json(std::move(bytes))
                      : gateways_in_text(std::move(bytes));
  if (!gateways.empty()) return gateways;
  throw bad_input(
      "it shows neither a gateway with a point-to-site configuration nor a gateway's list",
      std::string("give the output of `az network vnet-gateway show`, or ") + in_full);
}

Rows revocations_in(const std::vector<AzureGateway>& gateways, bool external) {
  Rows rows;
  Problems problems;
  for (const auto& gateway : gateways) {
    for (const auto& listed : gateway.entries) {
      problems.attempt(
          fmt::format("entry {} ('{}')", &listed - gateway.entries.data() + 1, listed.name), [&] {
            rows.push_back(row_of(listed));
            rows.back().addition.external = external;
          });
    }
  }
  problems.raise();
  return rows;
}

}  // namespace certledger::importers
