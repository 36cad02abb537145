resource "azurerm_virtual_network_gateway" "vpn" {
  name                = "vpn"
  location            = azurerm_resource_group.vpn.location
  resource_group_name = azurerm_resource_group.vpn.name
  type                = "Vpn"
  vpn_type            = "RouteBased"
  sku                 = "VpnGw1AZ"

  ip_configuration {
    public_ip_address_id = azurerm_public_ip.gateway.id
    subnet_id            = azurerm_subnet.gateway.id
  }

  vpn_client_configuration {
    address_space        = ["172.16.0.0/24"]
    vpn_client_protocols = ["OpenVPN"]
    vpn_auth_types       = ["Certificate"]

    root_certificate {
      name             = "root"
      public_cert_data = replace(tls_self_signed_cert.ca.cert_pem, "/-----[A-Z ]+-----|\\s/", "")
    }

    dynamic "revoked_certificate" {
      for_each = module.revocations.revoked_certificates
      content {
        name       = revoked_certificate.value.name
        thumbprint = revoked_certificate.value.thumbprint
      }
    }
  }

  # An update that outlasts its timeout goes on in Azure, while Terraform reports a failure.
  timeouts {
    create = "2h"
    update = "2h"
  }

  lifecycle {
    # Without this, `terraform destroy -target` of one certificate would take the gateway along.
    prevent_destroy = true

    postcondition {
      condition = length(flatten(self.vpn_client_configuration[*].root_certificate)) == 0 || length(setsubtract(
        [for entry in module.revocations.revoked_certificates : entry.thumbprint],
        [for entry in flatten(self.vpn_client_configuration[*].revoked_certificate) : upper(entry.thumbprint)],
      )) == 0
      error_message = "The gateway would accept a certificate that certledger revokes. Take its list out of ignore_changes and of any override file."
    }
  }
}
