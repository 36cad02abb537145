"""The code in docs/how-to.md, run as it is printed. Sections share a deployment, to save time."""

import json
import re
import shutil
from pathlib import Path

import openvpn
import pytest
from azure_mock import NETWORK, ZERO, offline
from deployment import CERTIFICATES, Deployment, OnAzure, thumbprint_of
from harness import ROOT, TFVARS
from transcript import QUESTION, blocks, type_in

pytestmark = pytest.mark.slow_terraform

PAGE = ROOT / "docs/how-to.md"
COUNTED = (
    CERTIFICATES.replace("map(number)", "list(string)")
    .replace("2048 + each.value", "2048")
    .replace("common_name = each.key", "common_name = var.users[count.index]")
    .replace("each.key", "count.index")
)
COUNTED = re.sub(r"for_each += var.users", "count = length(var.users)", COUNTED)
NEW_ROOT = """
    root_certificate {
      name             = "new"
      public_cert_data = replace(tls_self_signed_cert.new_ca.cert_pem, "/-----[A-Z ]+-----|\\\\s/", "")
    }
"""


def section(heading):
    return [text for _, text in blocks(PAGE, heading)]


def follow(place, script, questions=1):
    return type_in(place, script, QUESTION * questions)


def change(place, name, pattern, new):
    text, count = re.subn(pattern, lambda _: new, (place / name).read_text())
    assert count, text
    place.write(name, text)


def append(place, name, text):
    place.write(name, (place / name).read_text() + text)


def adopted(empty, azure, certificates, users):
    """A deployment that was applied without certledger, and that adopt has then wired."""
    vpn = OnAzure(empty, azure, module=False)
    place = vpn.place
    place.write("certificates.tf", certificates)
    change(place, "gateway.tf", r'(?s)\A.*?(?=resource ")', "")
    change(place, "gateway.tf", r'(?s)\n    dynamic "revoked_certificate".*?\n    }\n', "")
    vpn.set(users=users)
    vpn.apply()
    place.cl("adopt", "--write", "--yes")
    vpn.run("init")
    place.git("add", "-f", TFVARS)
    place.commit()
    assert TFVARS in place.git("ls-files").split()
    return vpn


def test_every_section_is_run():
    headings = re.findall(r"^## (.*)", PAGE.read_text(), re.MULTILINE)
    run = re.findall(r'section\(\s*"(.*)"', Path(__file__).read_text())
    assert sorted(headings) == sorted(run)


def test_a_joiner(repo, world):
    start, p12, profile = section("Hand a joiner their certificate")
    example = (ROOT / "examples/azure-vpn/certificates.tf").read_text()
    outputs = example[example.index('output "certificates"') :]
    shutil.copytree(ROOT / "examples/openvpn", repo.path, dirs_exist_ok=True)
    repo.write("outputs.tf", outputs)
    vpn = Deployment(offline(repo))
    vpn.set(users={"alice": 1, "bob": 1})
    vpn.run("init")
    vpn.place.cl("apply", "--yes")
    # Azure's download has these placeholders.
    download = vpn.run("output", "-json", "profiles").json["bob"].split("<cert>")[0]
    download += "<cert>\n$CLIENTCERTIFICATE\n</cert>\n<key>\n$PRIVATEKEY\n</key>"
    world.write("home/gateway.ovpn", download)

    before = repo.files()
    assert follow(vpn.place, start + p12 + profile, 0) == ""
    assert repo.files() == before
    handover = world.at("home/handover")
    assert {path.stat().st_mode & 0o077 for path in [handover.path, *handover.files()]} == {0}
    opened = "openssl pkcs12 -in alice.p12 -passin file:alice.password -nodes"
    certificate = handover.run("sh", "-c", f"{opened} | openssl x509").out
    assert thumbprint_of(certificate) == vpn.held()["alice"]
    public_key = handover.run("sh", "-c", f"{opened} | openssl pkey -pubout").out
    assert handover.run("openssl", "x509", "-noout", "-pubkey", stdin=certificate).out == public_key
    server = vpn.run("output", "-raw", "server_config").out
    answer = openvpn.answer(repo.path, server, (handover / "alice.ovpn").read_text())
    assert answer == openvpn.ADMITTED


def test_for_each_and_a_new_root(empty, azure):
    vpn = adopted(empty, azure, COUNTED, ["alice", "bob", "carol"])
    place, first = vpn.place, vpn.held()
    place.cl("apply", "--yes", "--commit")

    (move,) = section("Move from count to for_each")
    keyed = COUNTED.replace("count = length(var.users)", "for_each = toset(var.users)")
    keyed = keyed.replace("var.users[count.index]", "each.key").replace("count.index", "each.key")
    place.write("certificates.tf", keyed)
    follow(place, move)
    assert vpn.held() == {"alice": first[0], "bob": first[1], "carol": first[2]}
    assert azure.revoked() == [] and place.emitted() == set()
    (place / "moved.tf").unlink()

    # alice leaves as the others get a certificate from a second CA.
    wire, two_lists = section("Use two CAs")
    users = keyed[keyed.index('resource "tls_private_key" "user"') :]
    requests = users[: users.index('resource "tls_locally_signed_cert"')]
    variables, _, issuing = keyed.replace(requests, "").partition("resource ")
    renamed = re.sub(r'(?<=[."])ca(?=[."])', "new_ca", f"resource {issuing}")
    place.write("new.tf", renamed.replace('cert" "user"', 'cert" "new_user"'))
    change(place, "gateway.tf", r"\n(?=    root_certificate {)", NEW_ROOT)
    vpn.set(users=["bob", "carol"])
    follow(place, wire, 2)
    assert azure.revoked() == [first[0]]
    for file, name in {"staff-ca.pem": "ca", "guest-ca.pem": "new_ca"}.items():
        place.write(file, vpn.instances("tls_self_signed_cert", name)[0]["attributes"]["cert_pem"])
    follow(place, two_lists, 0)
    for name, expected in {"staff": [first[0]], "guest": []}.items():
        path = place / f"{name}.auto.tfvars.json"
        listed = json.loads(path.read_text())[f"{name}_revoked"]
        assert [each["thumbprint"] for each in listed] == expected
        path.unlink()

    retire, shrink = section("Rotate the root")
    change(place, "gateway.tf", r'(?s)    root_certificate {\n +name += "root".*?\n    }\n', "")
    follow(place, retire, 0)
    assert azure.revoked() == [first[0]]
    place.write("certificates.tf", variables + requests)
    change(place, "revocations.tf", r".*tls_locally_signed_cert\.user\b.*\n", "")
    follow(place, shrink)
    second = {
        each["index_key"]: thumbprint_of(each["attributes"]["cert_pem"])
        for each in vpn.instances("tls_locally_signed_cert", "new_user")
    }
    assert azure.revoked() == []
    assert set(place.listed("--status", "active")) == set(second.values())


def take_certledger_out(vpn, azure, carol):
    """Each workspace has a leaver of its own, and keeps just that one."""
    keep, kept_list, forget, remove = section("Take certledger out")
    place = vpn.place
    state = json.loads((place / "terraform.tfstate.d/staging/terraform.tfstate").read_text())
    (users,) = [each for each in state["resources"] if each["type"] == "tls_locally_signed_cert"]
    bob = thumbprint_of(users["instances"][1]["attributes"]["cert_pem"])
    workspaces = {
        "default": ("vpn", {"alice": 1, "bob": 1}, carol),
        "staging": ("staging", {"alice": 1}, bob),
    }

    def each_workspace():
        for workspace, (gateway, present, leaver) in workspaces.items():
            vpn.set(users=present)
            yield place.using(TF_WORKSPACE=workspace), gateway, leaver

    place.commit()
    place.cl("hook", "install")
    for there, gateway, _ in each_workspace():
        follow(there, keep, int(gateway == "staging"))
    append(place, "gateway.tf", kept_list)
    change(place, "gateway.tf", r"(?s)\n    postcondition {.*?\n    }\n", "")
    change(place, "gateway.tf", r"module\.revocations\.", "local.")
    for there, _, _ in each_workspace():
        follow(there, forget, 0)
    follow(place, remove, 0)
    assert not {"ledger.toml", "staging.toml", TFVARS} & set(place.git("ls-files").split())
    for there, gateway, leaver in each_workspace():
        there.run("terraform", "plan", "-detailed-exitcode")
        assert azure.revoked(f"{NETWORK}/virtualNetworkGateways/{gateway}") == [leaver]


def test_workspaces_renewal_lost_keys_and_the_way_out(empty, azure, world):
    vpn = adopted(empty, azure, CERTIFICATES, {"alice": 1, "bob": 1, "carol": 1})
    place, first = vpn.place, vpn.held()
    vpn.set(users={"alice": 1, "bob": 1})
    place.cl("apply", "--yes")
    start_commit = place.commit()

    settings, ledger_file, start = section("Use workspaces")
    append(place, ".certledger.toml", settings.replace("/ID/", f"/{ZERO}/"))
    change(place, "revocations.tf", "ledger_file .*\n", ledger_file)
    for name in ("gateway.tf", "revocations.tf"):
        change(
            place, name, r'\bname += "vpn"', 'name = replace(terraform.workspace, "default", "vpn")'
        )
    production = (place / "ledger.toml").read_bytes()
    follow(place, start)
    staging = f"{NETWORK}/virtualNetworkGateways/staging"
    assert azure.revoked(staging) == [] and azure.revoked() == [first["carol"]]
    issued = set(place.listed())
    assert len(issued) == 2 and not issued & set(first.values())
    assert (place / "ledger.toml").read_bytes() == production
    vpn.run("plan", status=1).says("another ledger")
    shutil.copytree(place.path, world / "copy", symlinks=True)
    first_key = shutil.copy(world / "home/.ssh/id_ed25519", world / "first-key")

    # These certificates last a day, so they are always due.
    early, overlap, renew, new_key = section("Renew certificates")
    change(place, "certificates.tf", r"(?=  validity_period_hours = var.hours)", early)
    change(place, ".certledger.toml", r"\A", overlap)
    follow(place, renew)
    assert len(place.listed("--status", "active")) == 4
    follow(place, new_key)
    assert len(place.listed("--status", "active")) == 6
    assert azure.revoked(staging) == [] and place.emitted() == set()

    place.run("terraform", "workspace", "select", "default")
    place.git("checkout", start_commit, "--", "*.tf")
    replace_signer, succeed, switch = section("Recover from a lost key")
    lost = place.admit("erin@example.com", "admin")
    new = world.key("erin-new")
    follow(place, replace_signer)
    place.refuses(1, "revoke", "bob", "--yes", "--key", lost)
    place.cl("revoke", "bob", "--yes", "--dry-run", "--key", new)
    place.commit()
    for path in (world / "home/.ssh").iterdir():
        path.unlink()
    world.key(".ssh/id_ed25519")
    old_id = place.ledger_id()
    follow(place, succeed.replace("OLD-ID", old_id))
    change(place, ".certledger.toml", r"\A", 'ledger = "ledger-2.toml"\n')
    change(place, "revocations.tf", "/ledger.toml", "/ledger-2.toml")
    follow(place, switch)
    assert place.ledger_id() != old_id
    assert azure.revoked() == sorted(place.emitted()) == [first["carol"]]

    copy = Deployment(place.at("../copy").using(CERTLEDGER_KEY=first_key))
    take_certledger_out(copy, azure, first["carol"])


def test_separate_states(empty, azure):
    start, apply = section("Keep the certificates and the gateway in separate states")
    place = azure.wire(empty.at("gateway"), network=False).at("..")
    certificates, gateway = Deployment(place.at("certificates")), Deployment(place.at("gateway"))
    root = 'output "root" { value = tls_self_signed_cert.ca.cert_pem }\n'
    certificates.place.write("main.tf", CERTIFICATES + root)
    gateway.place.write(
        "certificates.tf",
        'data "terraform_remote_state" "ca" {\n  backend = "local"\n'
        '  config = { path = "../certificates/terraform.tfstate" }\n}\n',
    )
    root = "data.terraform_remote_state.ca.outputs.root"
    change(gateway.place, "gateway.tf", r"tls_self_signed_cert\.ca\.cert_pem", root)
    for each in (certificates, gateway):
        each.run("init")
    certificates.set(users={"alice": 1, "bob": 1})
    follow(place, start + apply, 2)
    bob = certificates.held()["bob"]
    certificates.set(users={"alice": 1})
    follow(place, apply, 2)
    assert azure.revoked() == [bob]
