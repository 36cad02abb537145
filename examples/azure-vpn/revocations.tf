# It has no default on purpose: with one, a missing or empty file would let everyone in again.
variable "certledger" {
  description = "Written by `certledger apply`, or by `certledger tfvars`."
  type        = any
  nullable    = false
}

module "revocations" {
  source       = "./revocations"
  certledger   = var.certledger
  ledger_file  = "${path.root}/ledger.toml"
  certificates = local.certledger_certificates
  live_list    = local.certledger_live_list
  latest_lists = local.certledger_latest_lists
}

# After you add a block of certificates, run `certledger adopt --write`.
locals {
  certledger_certificates = { for key, c in tls_locally_signed_cert.user : "user.${key}" => c.cert_pem }

  # The gateway is named by strings, since a reference to its resource would be a cycle.
  certledger_gateways = [{ name = "vpn", resource_group_name = local.resource_group_name }]

  certledger_live_list = flatten([
    [for gateway in data.azurerm_virtual_network_gateway.certledger_vpn : flatten(gateway.vpn_client_configuration[*].revoked_certificate)],
  ])

  certledger_latest_lists = [for gateway in data.azurerm_virtual_network_gateway.certledger_vpn_again : flatten(gateway.vpn_client_configuration[*].revoked_certificate)]
}

# It is looked for first, since its data source fails before it exists.
data "azurerm_resources" "certledger_vpn" {
  type = "Microsoft.Network/virtualNetworkGateways"
}

data "azurerm_virtual_network_gateway" "certledger_vpn" {
  for_each = {
    for found in data.azurerm_resources.certledger_vpn.resources : found.id => found.name
    if anytrue([
      for ours in local.certledger_gateways :
      endswith(lower(found.id), lower("/${ours.resource_group_name}/providers/Microsoft.Network/virtualNetworkGateways/${ours.name}"))
    ])
  }

  name                = each.value
  resource_group_name = split("/", each.key)[4]
}

# If its list is to change, timestamp() puts this read off until the apply.
data "azurerm_virtual_network_gateway" "certledger_vpn_again" {
  for_each = data.azurerm_virtual_network_gateway.certledger_vpn

  name = anytrue([
    length(flatten(each.value.vpn_client_configuration[*].root_certificate)) == 0,
    join(" ", sort(flatten(each.value.vpn_client_configuration[*].revoked_certificate)[*].thumbprint)) == module.revocations.planned_thumbprints,
  ]) ? each.value.name : "${each.value.name}${substr(timestamp(), 0, 0)}"
  resource_group_name = each.value.resource_group_name
}
