"""A root module that issues certificates and takes its gateway's list from the revocations module."""

import hashlib
import json
import os
import re
import shutil
import ssl

from harness import conda_tool

# Set it to tofu to run with OpenTofu the tests that do not take both anyway.
TOOL = os.environ.get("CERTLEDGER_TEST_TERRAFORM", "terraform")

# Ed25519 keys take no time to make. Counting a user's number up renews the certificate.
CERTIFICATES = """
variable "users" { type = map(number) }
variable "hours" { default = 24 }
resource "tls_private_key" "ca" { algorithm = "ED25519" }
resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  is_ca_certificate     = true
  validity_period_hours = 1000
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
"""

STAND_IN = """
variable "certledger" { type = any }
variable "ledger_file" { default = "ledger.toml" }
variable "allow_mass_revoke" { default = false }
variable "live_list" { default = null }
variable "certificates" {
  type    = map(string)
  default = null
}
module "revocations" {
  source            = "./revocations"
  certledger        = var.certledger
  ledger_file       = var.ledger_file
  allow_mass_revoke = var.allow_mass_revoke
  live_list         = jsondecode(coalesce(var.live_list, "null"))
  latest_lists      = []
  certificates = sensitive(var.certificates != null ? var.certificates : tomap({
    for name, c in tls_locally_signed_cert.user : name => c.cert_pem
  }))
}
resource "terraform_data" "gateway" { input = module.revocations.revoked_certificates }
"""


def thumbprint_of(pem):
    return hashlib.sha1(ssl.PEM_cert_to_DER_cert(pem)).hexdigest().upper()


class Deployment:
    """Drives Terraform in `place`, and reads the state itself, with no help from certledger."""

    def __init__(self, place, tool=TOOL):
        conda_tool(tool)
        self.place, self.tool, self.variables = place, tool, {}

    def set(self, **variables):
        self.variables |= variables
        self.place.write("terraform.tfvars.json", json.dumps(self.variables))

    def run(self, command, *flags, status=0):
        result = self.place.run(self.tool, command, "-no-color", *flags, status=status)
        # Terraform wraps its messages.
        result.text = re.sub(r"\s+", " ", result.text)
        return result

    def apply(self, *flags, status=0):
        return self.run("apply", "-auto-approve", *flags, status=status)

    def tfvars(self, *flags):
        return self.place.cl("tfvars", "--shape", "module", *flags)

    def sync(self, *flags):
        self.place.cl("sync", "terraform.tfstate", "--yes", *flags)
        self.tfvars()

    def elsewhere(self, name, revision="HEAD"):
        """Moves to a new clone at `revision` that has the same state, and nothing else of this one."""
        clone = self.place.clone(name)
        clone.git("reset", "-q", "--hard", revision)
        clone.git("remote", "remove", "origin")
        clone.git("reflog", "expire", "--expire=now", "--all")
        shutil.copytree(self.place / ".terraform", clone / ".terraform", symlinks=True)
        for file in (".terraform.lock.hcl", "terraform.tfstate"):
            shutil.copy(self.place / file, clone.path)
        self.place = clone
        self.tfvars()

    def instances(self, kind, name):
        state = json.loads((self.place / "terraform.tfstate").read_text())
        return [
            instance
            for resource in state["resources"]
            if (resource["type"], resource["name"]) == (kind, name)
            for instance in resource["instances"]
        ]

    def held(self):
        return {
            instance["index_key"]: thumbprint_of(instance["attributes"]["cert_pem"])
            for instance in self.instances("tls_locally_signed_cert", "user")
        }


class OnAzure(Deployment):
    """The example's real gateway on the mock, with certificates that are quick to make."""

    def __init__(self, repo, azure, users="", tool="terraform", module=True):
        super().__init__(azure.wire(repo, network=False, module=module), tool)
        repo.write("certificates.tf", CERTIFICATES)
        self.set(users=dict.fromkeys(users, 1))
        self.run("init")
