
variable "users" { type = map(number) }
variable "hours" { default = 800000 }
resource "tls_private_key" "ca" { algorithm = "ED25519" }
resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  is_ca_certificate     = true
  validity_period_hours = 800000
  allowed_uses          = ["cert_signing"]
  subject { common_name = "Root" }
}
resource "tls_private_key" "user" {
  for_each  = var.users
  algorithm = "ED25519"
  rsa_bits  = 2048 + each.value
}
resource "tls_cert_request" "user" {
  for_each        = var.users
  private_key_pem = tls_private_key.user[each.key].private_key_pem
  subject { common_name = each.key }
}
resource "tls_locally_signed_cert" "user" {
  for_each              = var.users
  cert_request_pem      = tls_cert_request.user[each.key].cert_request_pem
  ca_private_key_pem    = tls_private_key.ca.private_key_pem
  ca_cert_pem           = tls_self_signed_cert.ca.cert_pem
  validity_period_hours = var.hours
  allowed_uses          = ["client_auth"]
}
