# An OpenVPN server whose client certificates Terraform issues, and certledger remembers.
# Copy this directory, with its .certledger.toml, into a git repository, and run:
#
#   certledger init
#   terraform init
#   certledger apply --commit
#   terraform output -raw server_config > /etc/openvpn/server/vpn.conf
#
# Copy crl.pem beside that file, start the server, and name it:
#
#   certledger adopt --write --openvpn-server root@vpn.example.com:/etc/openvpn/server/vpn.conf
#
# From then on, `certledger apply` puts each new CRL there, and ends the sessions of those who leave.
#
# To take someone's access away, remove them from `users`, and apply again.
# The state holds the CA's and the clients' private keys: keep it in an encrypted backend.

terraform {
  required_version = ">= 1.10"

  required_providers {
    tls = {
      source  = "hashicorp/tls"
      version = "~> 4.0"
    }
  }
}

variable "server_name" {
  type    = string
  default = "vpn.example.com"
}

output "server_config" {
  sensitive = true
  value     = <<-EOT
    dev tun
    topology subnet
    server 10.8.0.0 255.255.255.0
    dh none
    remote-cert-tls client
    crl-verify crl.pem
    management /run/openvpn-server/vpn.sock unix
    <ca>
    ${tls_self_signed_cert.ca.cert_pem}</ca>
    <cert>
    ${tls_locally_signed_cert.server.cert_pem}</cert>
    <key>
    ${tls_private_key.server.private_key_pem}</key>
  EOT
}

output "profiles" {
  sensitive = true
  value = { for name, certificate in tls_locally_signed_cert.user : name => <<-EOT
    client
    dev tun
    remote ${var.server_name}
    remote-cert-tls server
    <ca>
    ${tls_self_signed_cert.ca.cert_pem}</ca>
    <cert>
    ${certificate.cert_pem}</cert>
    <key>
    ${tls_private_key.user[name].private_key_pem}</key>
  EOT
  }
}
