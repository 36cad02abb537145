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
  certledger_gateways = [{ name = "vpn", resource_group_name = var.resource_group.name }]

  certledger_live_list = flatten([
    [for gateway in data.azurerm_vpn_server_configuration.certledger_virtual_wan : gateway.client_revoked_certificate],
  ])

  certledger_latest_lists = [for gateway in data.azurerm_vpn_server_configuration.certledger_virtual_wan_again : gateway.client_revoked_certificate]
}

# It is looked for first, since its data source fails before it exists.
data "azurerm_resources" "certledger_virtual_wan" {
  type = "Microsoft.Network/vpnServerConfigurations"
}

data "azurerm_vpn_server_configuration" "certledger_virtual_wan" {
  for_each = {
    for found in data.azurerm_resources.certledger_virtual_wan.resources : found.id => found.name
    if anytrue([
      for ours in local.certledger_gateways :
      endswith(lower(found.id), lower("/${ours.resource_group_name}/providers/Microsoft.Network/vpnServerConfigurations/${ours.name}"))
    ])
  }

  name                = each.value
  resource_group_name = split("/", each.key)[4]
}

# If its list is to change, timestamp() puts this read off until the apply.
data "azurerm_vpn_server_configuration" "certledger_virtual_wan_again" {
  for_each = data.azurerm_vpn_server_configuration.certledger_virtual_wan

  name = anytrue([
    length(each.value.client_root_certificate) == 0,
    join(" ", sort(each.value.client_revoked_certificate[*].thumbprint)) == module.revocations.planned_thumbprints,
  ]) ? each.value.name : "${each.value.name}${substr(timestamp(), 0, 0)}"
  resource_group_name = each.value.resource_group_name
}
