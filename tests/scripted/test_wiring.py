"""adopt --write, on deployed configurations of many shapes, with the real azurerm provider."""

import json
import re
import shutil

from azure_mock import NETWORK, OVERRIDE, offline
from deployment import CERTIFICATES, Deployment, OnAzure, thumbprint_of
from harness import DATA, ROOT, TFVARS, conda_tool, sha1
from transcript import blocks

ROOT_DATA = 'replace(%s, "/-----[A-Z ]+-----|\\\\s/", "")'


def certificate(name, common_name, how_many="", ca="local.ca"):
    index = {"": "", "c": "[count.index]", "f": "[each.key]"}[how_many[:1]]
    return f"""
resource "tls_private_key" "{name}" {{
  {how_many}

  algorithm = "ED25519"
}}
resource "tls_cert_request" "{name}" {{
  {how_many}

  private_key_pem = tls_private_key.{name}{index}.private_key_pem
  subject {{ common_name = {common_name} }}
}}
resource "tls_locally_signed_cert" "{name}" {{
  {how_many}

  cert_request_pem      = tls_cert_request.{name}{index}.cert_request_pem
  ca_private_key_pem    = {ca}.key
  ca_cert_pem           = {ca}.pem
  validity_period_hours = {ca}.hours
  early_renewal_hours   = 36
  allowed_uses          = ["client_auth"]
}}
"""


def gateway(name, root, entries="", rest=""):
    return f"""
resource "azurerm_virtual_network_gateway" "this" {{
  name                = {name}
  location            = "westeurope"
  resource_group_name = "vpn"
  type                = "Vpn"
  sku                 = "VpnGw1AZ"
  ip_configuration {{
    public_ip_address_id = "{NETWORK}/publicIPAddresses/vpn"
    subnet_id            = "{NETWORK}/virtualNetworks/vpn/subnets/GatewaySubnet"
  }}
  vpn_client_configuration {{
    address_space        = ["172.16.0.0/24"]
    vpn_client_protocols = ["OpenVPN"]
    vpn_auth_types       = ["Certificate"]
    root_certificate {{
      name             = "root"
      public_cert_data = {ROOT_DATA % root}
    }}
{entries}
  }}
{rest}
}}
"""


def by_hand(number):
    return f'revoked_certificate {{\nname = "old{number}"\nthumbprint = "{sha1(number)}"\n}}\n'


AUTHORITY = CERTIFICATES[CERTIFICATES.index('resource "') :].split('resource "tls_private_key" "u')[
    0
]
EVERY_SHAPE = f"""
variable "staff" {{ default = ["s1", "s2"] }}
variable "guests" {{ default = ["g1", "g2"] }}
variable "users" {{ default = ["u1", "u2"] }}
variable "robots" {{ default = 2 }}
variable "hours" {{ default = 8000 }}
variable "tag" {{ default = 1 }}
{AUTHORITY}
locals {{
  ca = {{ key = tls_private_key.ca.private_key_pem, pem = tls_self_signed_cert.ca.cert_pem, hours = var.hours }}
}}
{certificate("staff", "each.key", "for_each = toset(var.staff)")}
{certificate("robot", '"r${count.index}"', "count = var.robots")}
{certificate("boss", '"boss"')}
module "guest" {{
  for_each = toset(var.guests)
  source   = "./modules/person"
  name     = each.key
  ca       = local.ca
}}
module "ana" {{
  source = "./modules/person"
  name   = "ana"
  ca     = local.ca
}}
module "ben" {{
  source = "./modules/person"
  name   = "ben"
  ca     = local.ca
}}
resource "terraform_data" "network" {{ input = var.tag }}
module "site" {{
  count      = var.tag > 0 ? 1 : 0
  source     = "./modules/site"
  users      = var.users
  ca         = local.ca
  providers  = {{ azurerm = azurerm.hub }}
  depends_on = [terraform_data.network]
}}
resource "azurerm_vpn_server_configuration" "wan" {{
  for_each                 = toset(["east"])
  name                     = "wan-${{each.key}}"
  resource_group_name      = "vpn"
  location                 = "westeurope"
  vpn_authentication_types = ["Certificate"]
  client_root_certificate {{
    name             = "root"
    public_cert_data = {ROOT_DATA % "local.ca.pem"}
  }}
}}
"""
NEEDS_AZURE = (
    'terraform {\n required_providers {\n azurerm = { source = "hashicorp/azurerm" }\n }\n}\n'
)
SITE = f"""{NEEDS_AZURE}
variable "users" {{}}
variable "ca" {{}}
{certificate("user", "each.key", "for_each = toset(var.users)", "var.ca")}
module "gateway" {{
  source = "../gateway"
  name   = "vpn"
  root   = var.ca.pem
}}
"""


def on_azure(place, azure):
    conda_tool("terraform")
    place.write("provider.tf", OVERRIDE)
    place.write(".gitignore", ".terraform*\n*.tfstate*\nplan.*\n")
    return Deployment(offline(place).using(**azure.environment()), "terraform")


def held(vpn):
    state = json.loads((vpn.place / "terraform.tfstate").read_text())
    return {
        thumbprint_of(instance["attributes"]["cert_pem"])
        for resource in state["resources"]
        if resource["type"] == "tls_locally_signed_cert"
        for instance in resource["instances"]
    }


def list_in_portal(azure, path, thumbprint):
    clients = azure.gateway(path)["properties"]["vpnClientConfiguration"]
    entry = {"name": f"portal-{thumbprint[:8]}", "properties": {"thumbprint": thumbprint}}
    clients["vpnClientRevokedCertificates"] = [
        *(clients.get("vpnClientRevokedCertificates") or []),
        entry,
    ]


def test_every_shape_at_once(empty, azure):
    vpn = on_azure(empty, azure)
    place = vpn.place
    place.write("main.tf", EVERY_SHAPE + OVERRIDE.replace("{\n", '{\n  alias = "hub"\n', 1))
    person = 'variable "name" {}\nvariable "ca" {}\n' + certificate("this", "var.name", ca="var.ca")
    place.at("modules/person").write("main.tf", person)
    place.at("modules/site").write("main.tf", SITE)
    entries = f"# Left in May.\n{by_hand(7)}\n{by_hand(8)}"
    lifecycle = "lifecycle { ignore_changes = [tags] }"
    variables = NEEDS_AZURE + 'variable "name" {}\nvariable "root" {}\n'
    edited = place.at("modules/gateway").write(
        "main.tf", variables + gateway("var.name", "var.root", entries, lifecycle)
    )
    vpn.run("fmt", "-recursive")
    edited.write_bytes(edited.read_bytes().replace(b"\n", b"\r\n"))
    place.write(".certledger.toml", "# Ours.\nlimit = 250 # Leave room.\n")
    vpn.run("init")
    vpn.apply()
    place.commit()

    before = place.files()
    place.cl("adopt", "--write", "--dry-run").says("+++ modules/site/revocations.tf", "CI's too")
    assert place.files() == before
    said = place.cl("adopt", "--write", "--yes", "--", "-var", "tag=1").says("overlap = 2").text
    assert "FILL_IN" not in said and "cannot be edited" not in said
    assert "A trial plan shows" in said and "first apply adds 14 resources" in said
    text = edited.read_bytes()
    assert b"# Left in May." in text and text.count(b"\n") == text.count(b"\r\n")
    assert sha1(7).encode() not in text and sha1(8).encode() not in text
    settings = (place / ".certledger.toml").read_text()
    assert "limit = 250 # Leave room.\n" in settings and settings.count("/subscriptions/") == 2
    vpn.run("fmt", "-check", "-diff", "-recursive")
    place.commit()
    place.cl("apply", "--yes", "--commit")
    place.cl("adopt", "--write").says("nothing changed")
    assert place.git("status", "--porcelain") == ""

    classic = f"{NETWORK}/virtualNetworkGateways/vpn"
    both = (classic, f"{NETWORK}/vpnServerConfigurations/wan-east")
    first = held(vpn)
    assert len(first) == 11
    vpn.apply("-destroy", '-target=tls_locally_signed_cert.staff["s1"]', status=1).says(
        "prevent_destroy"
    )

    # One of each kind leaves, while what the gateway's module waits for changes too.
    vpn.set(staff=["s1"], guests=["g1"], users=["u1"], robots=1, tag=2)
    main = (place / "main.tf").read_text()
    place.write("main.tf", re.sub(r'module "ben" \{.*?\n\}\n', "", main, flags=re.S))
    wiring = (place / "revocations.tf").read_text()
    place.write("revocations.tf", re.sub(r".*module\.ben\..*\n", "", wiring))
    list_in_portal(azure, classic, sha1(9))
    vpn.apply()
    expected = {sha1(7), sha1(8), sha1(9)} | (first - held(vpn))
    assert len(expected) == 8 and all(set(azure.revoked(path)) == expected for path in both)

    # Everyone renews, and none of them is taken for a leaver.
    vpn.set(hours=8001)
    vpn.apply()
    assert all(set(azure.revoked(path)) == expected | first for path in both)


def test_a_failure_leaves_every_file_and_a_terminal_gets_an_offer(empty, azure):
    vpn = on_azure(empty, azure)
    place = vpn.place
    place.write(
        "main.tf",
        CERTIFICATES.replace(
            '  allowed_uses          = ["cl', '  early_renewal_hours = 1\n  allowed_uses = ["cl'
        ),
    )
    root = "tls_self_signed_cert.ca.cert_pem"
    ignoring = "lifecycle {\n ignore_changes = [vpn_client_configuration]\n}"
    place.write("gateway.tf", gateway('"vpn"', root, by_hand(7), ignoring))
    vpn.set(users={"a": 1, "b": 1})
    vpn.run("init")
    vpn.apply()
    first = vpn.held()

    place.write("gateway.tf", gateway('"vpn"', root, by_hand(7) + by_hand(8), ignoring))
    place.refuses(1, "adopt", "--write", "--yes").finds("unimported-entry").says(
        "gateway.tf:", sha1(8)
    )
    place.write("gateway.tf", gateway('"vpn"', root, by_hand(7), ignoring))
    broken = place.write("broken.tf", 'output "x" { value = local.nothing }\n')
    place.refuses(1, "adopt", "--write", "--yes").finds("invalid-wiring").says(
        "every file is as it was", "local.nothing"
    )
    assert not (place / "revocations").exists()
    broken.unlink()
    place.refuses(2, "adopt", "--write").says("+++ revocations.tf", "--yes")

    place.cl("adopt", "--yes").says("`certledger adopt --write` wires it")
    assert not (place / "revocations.tf").exists()
    place.refuses(1, "adopt", "--write", "--yes").finds("wrong-wiring").says('"this"', "as it was")

    # Where Terraform cannot be asked, the first plan finds the same.
    no_plan = '#!/bin/sh\n[ "$1" = plan ] || exec terraform "$@"\necho No login >&2; exit 1\n'
    place.at("..").write("terraform", no_plan).chmod(0o755)
    answers = [(question, "y\n") for question in ("renew early", "See the changes", "Write them?")]
    adopt = ["certledger", "adopt", "--terraform", place / "../terraform"]
    status, screen = place.on_terminal(adopt, *answers)
    assert status == 0 and "ignored-list" in screen and "unproven-wiring" in screen, screen
    place.cl("plan", status=1).finds("wrong-wiring")
    assert "overlap = 1\n" in (place / ".certledger.toml").read_text()

    vpn.set(users={"a": 1})
    vpn.apply(status=1).says("would accept a certificate that certledger revokes")
    text = (place / "gateway.tf").read_text()
    place.write("gateway.tf", text.replace("[vpn_client_configuration]", "[]"))
    vpn.apply()
    assert azure.revoked() == sorted([sha1(7), first["b"]])

    # A block that is added later is noticed before it is applied.
    authority = f"{{ key = tls_private_key.ca.private_key_pem, pem = {root}, hours = 99 }}"
    place.write("guest.tf", certificate("guest", '"guest"') + f"locals {{ ca = {authority} }}\n")
    for command in ("plan", "check"):
        refusal = place.cl(command, status=None).finds("unwired-certificates")
        assert refusal.says("tls_locally_signed_cert.guest").status != 0
    place.cl("adopt", "--write", "--yes")
    assert "tls_locally_signed_cert.guest.cert_pem" in (place / "revocations.tf").read_text()


def test_a_module_from_elsewhere_and_an_old_terraform(empty, azure, world):
    source = world.at("source")
    entries = """dynamic "revoked_certificate" {
      for_each = var.blocked
      content {
        name       = revoked_certificate.key
        thumbprint = revoked_certificate.value
      }
    }"""
    variables = 'variable "root" {}\nvariable "blocked" {\n type = map(string)\n default = {}\n}\n'
    source.write("main.tf", variables + gateway('"vpn"', "var.root", entries))
    source.git("init", "-q")
    source.commit()
    vpn = on_azure(empty, azure)
    call = f'module "vpn" {{\n source = "git::file://{source.path}"\n'
    call += " root = tls_self_signed_cert.ca.cert_pem\n%s\n}\n"
    vpn.place.write("main.tf", CERTIFICATES)
    vpn.place.write("call.tf", call % "")
    vpn.set(users=dict.fromkeys("abc", 1))
    vpn.run("init")
    vpn.apply()
    first = vpn.held()

    old = world.write(
        "terraform",
        '#!/bin/sh\n[ "$1" = version ] || exec terraform "$@"\n'
        """echo Terraform v1.9.8\n""",
    )
    old.chmod(0o755)
    place = vpn.place
    said = (
        place.cl("adopt", "--write", "--yes", "--terraform", old)
        .finds("plain-list")
        .says("needs Terraform 1.10")
    )
    assert not (place / "revocations").exists()
    (line,) = re.findall(r"(?m)^    (blocked = .*)", said.says("call.tf:1").out)
    place.write("call.tf", call % line)
    vpn.set(users=dict.fromkeys("ab", 1))
    place.cl("apply", "--yes")
    assert azure.revoked() == [first["c"]]

    # With a newer Terraform, the plain list gives way to the module.
    assert "cannot be edited" not in place.cl("adopt", "--write", "--yes").text
    vpn.run("init")
    list_in_portal(azure, None, sha1(9))
    vpn.set(users={"a": 1})
    vpn.apply()
    assert azure.revoked() == sorted([first["b"], first["c"], sha1(9)])


FIRST_CALL = """variable "certledger" { type = any }
module "revocations" {
  source       = "./revocations"
  certledger   = var.certledger
  ledger_file  = "${path.root}/ledger.toml"
  certificates = { for name, c in tls_locally_signed_cert.user : name => c.cert_pem }
  depends_on   = [tls_self_signed_cert.ca]
}
"""


def test_the_first_module_is_upgraded_and_then_taken_out(repo, azure):
    vpn = OnAzure(repo, azure, "abc")
    place = vpn.place
    place.write(".gitignore", ".terraform*\n*.tfstate*\n")
    place.write("revocations.tf", FIRST_CALL)
    shutil.copy(DATA / "released/e03cb0c/checkout/revocations/main.tf", place / "revocations")
    text = (place / "gateway.tf").read_text()
    place.write("gateway.tf", text[: text.index("\n  lifecycle {")] + "}\n")
    place.cl("apply", "--yes")
    first = vpn.held()
    vpn.set(users={"a": 1, "b": 1})
    vpn.apply()
    assert azure.revoked() == [first["c"]]

    place.cl("adopt", "--yes").says("`certledger adopt --write` upgrades it")
    place.cl("adopt", "--write", "--yes").says("-  depends_on")
    module = (ROOT / "terraform/revocations/main.tf").read_text()
    assert (place / "revocations/main.tf").read_text() == module
    list_in_portal(azure, None, sha1(9))
    vpn.set(users={"a": 1})
    vpn.apply()
    revoked = sorted([first["b"], first["c"], sha1(9)])
    assert azure.revoked() == revoked

    # The way out, as the manual has it.
    place.cl("hook", "install")
    place.cl("apply", "--yes")
    place.commit()
    place.cl("plan", "--check")  # Recording the portal's entry has left nothing to apply.
    remote = place.at("../remote.git")
    remote.git("init", "-q", "--bare")
    remote.cl("hook", "install")
    place.git("push", "-q", remote.path, "main")
    commands = [text for _, text in blocks(ROOT / "docs/how-to.md", "Take certledger out")]
    keep, kept_list, forget, remove = commands
    place.run("sh", "-ec", keep)
    place.write("revoked.tf", kept_list)
    text = (place / "gateway.tf").read_text()
    place.write("gateway.tf", text.replace("module.revocations.", "local."))
    *removal, commit = remove.splitlines()
    place.run("sh", "-ec", forget + "\n".join(removal))

    kept = place / "kept/default/kept-revocations.auto.tfvars.json"
    whole = kept.read_text()
    kept.write_text(whole.replace(first["b"], sha1(3)))
    place.git("add", "-A")
    place.run("git", "commit", "-m", "Lose one", status=1).finds("deleted-ledger").says(
        "ledger.toml"
    )
    kept.write_text(whole)
    place.git("add", "-A")
    place.run("sh", "-ec", commit)
    place.git("push", "-q", remote.path, "main")
    assert not {"ledger.toml", TFVARS} & set(place.git("ls-files").split())
    vpn.apply()
    assert azure.revoked() == revoked
