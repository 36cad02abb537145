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
}

# After you add a block of certificates, run `certledger adopt --write`.
locals {
  certledger_certificates = { for key, c in tls_locally_signed_cert.user : "user.${key}" => c.cert_pem }

  # The gateway is named by strings, since a reference to its resource would be a cycle.
  certledger_gateways = [{ name = "vpn", resource_group_name = "vpn" }]

  certledger_live_list = flatten([
    [for gateway in data.azurerm_virtual_network_gateway.certledger_vpn : flatten(gateway.vpn_client_configuration[*].revoked_certificate)],
  ])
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
