# A point-to-site VPN whose client certificates Terraform issues, and certledger remembers.
# Copy this directory, with its .certledger.toml, into a git repository that ignores
# .terraform/ and *.tfstate*, and run:
#
#   mkdir revocations && certledger scaffold module > revocations/main.tf
#   certledger init
#   terraform init
#   certledger apply
#   certledger adopt --write    # saves the new gateway's id, for `certledger revoke NAME --now`
#   git add -A && git commit -m "Run a VPN"
#
# To take someone's access away, remove them from `users`, and apply again.
# The state holds the CA's and the clients' private keys: keep it in an encrypted backend.

terraform {
  required_version = ">= 1.10"

  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 4.0"
    }
    tls = {
      source  = "hashicorp/tls"
      version = "~> 4.0"
    }
  }
}

provider "azurerm" {
  features {}
}

variable "location" {
  type    = string
  default = "westeurope"
}

locals {
  resource_group_name = "vpn"
}

