"""`apply` and `enforce` keep a CRL current. Real Terraform issues, and a real OpenVPN judges."""

import json
import os
import random
import re
import shutil
import time

import pytest
from aws_mock import with_providers
from azure_mock import offline
from deployment import Deployment
from harness import ROOT
from openvpn import ADMITTED, answer

REVOKED = "certificate revoked"
LONG = os.environ.get("CERTLEDGER_TEST_LONG") == "1"
CARRIER = """
variable "crl" { type = string }
resource "local_file" "crl" {
  filename = "crl.pem"
  content  = var.crl
}
"""
COPIER = """
variable "crl" { type = string }
resource "terraform_data" "copy" {
  triggers_replace = var.crl
  provisioner "local-exec" {
    command     = "printenv CRL > server/crl.pem"
    environment = { CRL = var.crl }
  }
}
"""


class Example(Deployment):
    """A copy of an example, with keys that are quick to make."""

    def __init__(self, place, example, users):
        super().__init__(with_providers(offline(place)))
        shutil.copytree(ROOT / "examples" / example, place.path, dirs_exist_ok=True)
        self.edit("certificates.tf", '"RSA"', '"ECDSA"\n  ecdsa_curve = "P256"')
        self.set(users=dict.fromkeys(users, 1))

    def edit(self, file, old, new):
        text = (self.place / file).read_text()
        assert old in text
        self.place.write(file, text.replace(old, new))

    def users(self, **changes):
        users = self.variables["users"] | changes
        self.set(users={name: number for name, number in users.items() if number})

    def deploy(self, *flags, status=0):
        return self.place.cl("apply", "--yes", *flags, status=status)

    def output(self, name):
        return json.loads((self.place / "terraform.tfstate").read_text())["outputs"][name]["value"]


class OpenVpn(Example):
    def __init__(self, place, users):
        super().__init__(place, "openvpn", users)
        self.run("init")

    def answers(self, profiles, server=None):
        server = server or self.output("server_config")
        return {name: answer(self.place.path, server, each) for name, each in profiles.items()}

    def refused(self, profiles, server=None):
        answers = self.answers(profiles, server)
        assert set(answers.values()) <= {ADMITTED, REVOKED}, answers
        return {name for name in answers if answers[name] == REVOKED}

    @property
    def crl(self):
        return (self.place / "crl.pem").read_text()


def test_a_file(repo):
    vpn = OpenVpn(repo, ["alice", "bob", "carol", "dave"])
    place = vpn.place
    assert "warning" not in vpn.deploy("--commit").text.lower()
    assert place.git("ls-files", "crl.pem") == "crl.pem"
    profiles = vpn.output("profiles")
    assert vpn.refused(profiles) == set()

    vpn.users(bob=0)
    place.refuses(1, "plan", "--check")
    assert "deployed" not in vpn.deploy("--commit").says("crl.pem: written", "kill NAME").text
    assert vpn.refused(profiles) == {"bob"}
    signed = vpn.crl
    place.cl("plan", "--check")
    assert place.cl("check").err == ""
    assert place.cl("status", "--format", "json").codes("warning") == {"single-admin"}
    assert "warning" not in place.cl("enforce").text + vpn.deploy().err
    assert vpn.crl == signed
    assert not list(place.path.glob("*.auto.tfvars*"))

    # A plain apply signs nothing, and the nightly check says so.
    vpn.users(carol=0)
    vpn.apply()
    assert vpn.refused(profiles) == {"bob"}
    place.refuses(1, "plan", "--check").finds("crl-stale", "not-applied").says("carol")
    assert place.errors("check") == place.errors("check-gateway") == {"unrevoked-removal"}
    vpn.deploy()
    assert vpn.refused(profiles) == {"bob", "carol"}

    # An old file comes back, and then the configuration breaks.
    place.write("crl.pem", signed)
    place.cl("status", status=None).finds("crl-stale").says("crl.pem", "carol")
    place.refuses(1, "plan", "--check").finds("crl-stale").says("crl.pem")
    assert (
        "tfvars"
        not in place.refuses(1, "check-gateway").finds("missing-revocation").says("carol").text
    )
    place.write("broken.tf", 'output "x" { value = var.nothing }')
    time.sleep(1)  # In one second, nothing could show which came first.
    place.cl("revoke", "dave", "--now", "--yes").says("crl.pem now refuses:\n  dave")
    assert vpn.refused(profiles) == {"bob", "carol", "dave"}
    place.cl("log", "dave").says("with all that was issued to them", "crl.pem refuses 1")
    losses, reports = place.cl("diff").out.split("Reported of the gateways")
    assert "every certificate issued to dave so far" in losses and "revoked already" not in losses
    assert "crl.pem refuses 1" in reports
    assert "PRIVATE KEY" not in vpn.crl + place.ledger


def test_a_ca_that_may_not_sign_is_reissued_and_then_replaced(repo):
    vpn = OpenVpn(repo, ["alice", "bob"])
    place = vpn.place
    (place / ".certledger.toml").unlink()
    vpn.edit("certificates.tf", '"cert_signing", "crl_signing"', '"cert_signing"')
    vpn.apply()
    first = vpn.output("profiles")
    result = place.cl("adopt", "--write", "--yes").finds("crl-sign").says("plain `terraform apply`")
    assert not re.search("thumbprint|ECDSA|tfvars|Azure", result.text), result.text
    assert 'crl = "crl.pem"' in (place / ".certledger.toml").read_text()
    place.commit()

    vpn.users(bob=0)
    place.refuses(1, "apply", "--yes").finds("crl-sign").says("crl_signing")
    vpn.edit("certificates.tf", '"cert_signing"', '"cert_signing", "crl_signing"')
    vpn.deploy("--allow-mass-revoke")
    second = {"alice 2": vpn.output("profiles")["alice"]}
    old_server = vpn.output("server_config")
    assert vpn.refused(first | second) == {"alice", "bob"}

    # The new CA has the old one's name, and the server goes on trusting the old one.
    vpn.deploy("--allow-mass-revoke", "--", "-replace=tls_private_key.ca")
    assert vpn.crl.count("BEGIN X509 CRL") == 2
    assert vpn.refused(first | second, old_server) == {"alice", "bob", "alice 2"}
    assert vpn.refused(vpn.output("profiles")) == set()
    place.cl("plan", "--check")
    place.cl("crl", "--check", "crl.pem")

    place.commit()
    (place / "crl.pem").unlink()
    place.refuses(1, "apply", "--yes").finds("crl-missing-issuer").says(
        "--ca-key", "certledger retire"
    )
    place.write("old.pem", re.search(r"<ca>\n(.*)</ca>", old_server, re.DOTALL)[1])
    place.cl("retire", "old.pem", "--proof", "terraform.tfstate", "--yes")
    vpn.deploy()
    assert vpn.refused(vpn.output("profiles")) == set()


def test_a_variable(repo):
    vpn = OpenVpn(repo, ["alice", "bob", "carol"])
    place = vpn.place
    place.write(".certledger.toml", 'crl-variable = "crl"\n')
    place.refuses(1, "apply", "--yes").finds("crl-not-carried").says("var.crl", "not declared")
    place.write("crl.tf", CARRIER.replace("type = string", 'default = ""'))
    vpn.run("init")
    place.refuses(1, "apply", "--yes").finds("crl-default")
    place.write("crl.tf", CARRIER)
    vpn.deploy(status=1).finds("crl-missing").says("var.crl", "certledger apply")
    assert "warning" not in vpn.deploy().err
    profiles = vpn.output("profiles")
    assert vpn.refused(profiles) == set()

    vpn.users(bob=0)
    vpn.apply(status=1).says("No value for required variable")
    place.refuses(1, "apply", "--yes", "--", "-target=tls_locally_signed_cert.user").finds(
        "unrevoked-removal", "missing-revocation"
    ).says("bob")
    vpn.edit("crl.tf", "var.crl\n", "var.crl\n  lifecycle { ignore_changes = [content] }\n")
    place.refuses(1, "apply", "--yes").finds("unrevoked-removal", "missing-revocation").says(
        "local_file.crl", "bob"
    )
    place.write("crl.tf", CARRIER)
    vpn.deploy()
    assert vpn.refused(profiles) == {"bob"}
    place.cl("plan", "--check")
    assert not [path for path in place.path.glob("*.tfvars*") if "CRL" in path.read_text()]

    place.cl("revoke", "carol", "--now", "--yes", status=1).finds("missing-revocation").says(
        "only `certledger apply`"
    )
    place.refuses(1, "check-gateway").finds("missing-revocation").says("carol")
    vpn.users(carol=0)
    place.cl("plan", "--out", "plan.saved")
    vpn.deploy("plan.saved")
    assert vpn.refused(profiles) == {"bob", "carol"}

    place.write("crl.tf", CARRIER.split("resource")[0])
    place.refuses(1, "apply", "--yes").finds("gateway-removed", "list-shrinks").says(
        "local_file.crl"
    )


def test_a_copy_that_failed_is_not_taken_for_delivered(repo):
    vpn = OpenVpn(repo, ["alice", "bob"])
    place = vpn.place
    place.write(".certledger.toml", 'crl-variable = "crl"\n')
    place.write("crl.tf", COPIER)
    vpn.apply("-var=crl=", "-target=tls_locally_signed_cert.user")
    (place / "server").mkdir()
    vpn.deploy()

    vpn.users(bob=0)
    (place / "server").rename(place / "down")
    vpn.deploy(status=1)
    (place / "down").rename(place / "server")
    place.refuses(1, "check-gateway").finds("crl-missing-issuer", "missing-revocation").says(
        "terraform_data.copy", "bob"
    )
    vpn.deploy()
    place.cl("check-gateway")


@pytest.mark.parametrize("seed", range(6 if LONG else 1))
def test_a_random_walk(repo, seed):
    """After each apply, OpenVPN admits the certificates that Terraform holds, and no other."""
    chance = random.Random(seed)
    names = (f"user{number}" for number in range(1000))
    vpn = OpenVpn(repo, [next(names) for _ in range(3)])
    place, issued, files = vpn.place, set(), []
    vpn.deploy()

    def held():
        profiles = set(vpn.output("profiles").values())
        issued.update(profiles)
        return profiles

    def someone():
        return chance.choice(sorted(vpn.variables["users"]))

    def renew(name):
        vpn.users(**{name: vpn.variables["users"][name] + 1})

    def join():
        vpn.users(**{next(names): 1})

    def leave():
        vpn.users(**{someone(): 0, next(names): 1})

    def plain_apply():
        leave()
        vpn.apply()
        held()

    def steal():
        name = someone()
        place.cl("revoke", name, "--now", "--reason", "keyCompromise", "--yes")
        assert vpn.refused({name: vpn.output("profiles")[name]}) == {name}
        vpn.users(**{name: 0, next(names): 1})

    def fail_half_way():
        leave()
        script = 'provisioner "local-exec" { command = "false" }'
        place.write("fails.tf", f'resource "terraform_data" "fails" {{\n{script}\n}}\n')
        vpn.deploy(status=1)
        (place / "fails.tf").unlink()

    steps = [
        *(join, leave, plain_apply, steal, fail_half_way),
        lambda: renew(someone()),
        lambda: place.write("crl.pem", chance.choice(files)),
        lambda: (place / "crl.pem").unlink(),
    ]
    walk = chance.sample(steps, len(steps)) + chance.choices(steps, k=8 if LONG else 0)
    for step in walk:
        held()
        files.append(vpn.crl)
        step()
        vpn.deploy("--commit")
        staying = held()
        assert vpn.refused({each: each for each in issued}) == issued - staying
    place.cl("plan", "--check")
