"""Plain applies from any wired commit, under Terraform and OpenTofu, with the real azurerm provider.

The gateway's list loses no entry, except one that was made in the portal after a plan was saved
that changes the gateway's clients, and not its list.
A whole apply that succeeds lists what its commit revokes, and what it recorded that has gone since.
No apply that succeeds lists a certificate that stays, and each failure is one that the manual has.
"""

import json
import random
import re
from dataclasses import dataclass

import pytest
from azure_api import client_configuration
from deployment import OnAzure, thumbprint_of
from harness import sha1
from test_wiring import list_in_portal
from walks import EACH_SEED, shuffled_rounds

# With it, Terraform skips the module's provisioners, and only the live list is left.
DOWNSTREAM = """resource "terraform_data" "profile" {
  input = azurerm_virtual_network_gateway.vpn.id
  lifecycle { create_before_destroy = true }
}
"""
REFUSALS = (
    "An earlier apply listed",
    "so destroying it would not revoke it",
    "This would revoke",
    "since this plan was made",
)


@dataclass
class Commit:
    id: str
    recorded: set
    revoked: set


class Walk:
    def __init__(self, repo, azure, tool, seed):
        self.dice, self.azure = random.Random(f"{tool} {seed}"), azure
        self.vpn = OnAzure(repo, azure, "abcde", tool)
        self.place, self.users = self.vpn.place, self.vpn.variables["users"]
        self.place.write(".gitignore", ".terraform*\n*.tfstate*\nplan.*\n")
        self.commits, self.listed, self.revoked = [], set(), set()
        self.numbers = iter(range(1, 10**4))
        if (seed + (tool == "tofu")) % 2:
            self.place.write("profile.tf", DOWNSTREAM)
        self.place.cl("apply", "--yes", "--terraform", tool)
        self.recorded = self.held()
        self.commit()
        self.leave()
        self.catch_up()

    def certificates(self, deposed=False):
        """A failed replacement under create_before_destroy leaves the old one deposed."""
        return [
            (each["index_key"], thumbprint_of(each["attributes"]["cert_pem"]))
            for each in self.vpn.instances("tls_locally_signed_cert", "user")
            if deposed or "deposed" not in each
        ]

    def held(self, deposed=False):
        return {thumbprint for _, thumbprint in self.certificates(deposed)}

    def commit(self):
        self.vpn.set(users=self.users)
        self.vpn.tfvars()
        self.commits.append(Commit(self.place.commit(), set(self.recorded), set(self.revoked)))

    # What happens between the applies

    def someone(self):
        return self.dice.choice(sorted(self.users))

    def join(self):
        self.users[f"new-{next(self.numbers)}"] = 1

    def leave(self):
        del self.users[self.someone()]
        if len(self.users) < 4:
            self.join()

    def renew(self):
        self.users[self.someone()] += 1

    def revoke(self):
        self.sync()
        # Thumbprints differ from run to run, so the choice is by name.
        thumbprint = self.dice.choice(sorted(self.certificates()))[1]
        self.place.revoke(thumbprint)
        self.revoked.add(thumbprint)

    def sync(self):
        self.vpn.sync("--allow-mass-revoke")
        self.revoked |= self.recorded - self.held(deposed=True)
        self.recorded |= self.held()

    def portal(self):
        """It also edits the address pool, so that the next apply has to write the gateway."""
        pool = client_configuration(self.azure.gateway())["vpnClientAddressPool"]
        pool["addressPrefixes"] = ["172.17.0.0/24"]
        thumbprint = sha1(next(self.numbers))
        list_in_portal(self.azure, None, thumbprint)
        self.listed.add(thumbprint)
        return thumbprint

    def change(self):
        for change in self.dice.sample([self.join, self.leave, self.renew, self.revoke], 2):
            print("  " + change.__name__)
            change()
        if self.dice.random() < 0.7:
            self.sync()
        self.commit()

    # The oracle

    def may_cycle(self, words=()):
        """A plan with -target does not see the downstream lifecycle, and stores that."""
        as_configured = all(
            each.get("create_before_destroy")
            for kind in ("tls_private_key", "tls_cert_request", "tls_locally_signed_cert")
            for each in self.vpn.instances(kind, "user")
        )
        targeted = any(word.startswith("-target") for word in words)
        return (self.place / "profile.tf").exists() and (targeted or not as_configured)

    def terraform(self, *words, may_say=(), may_lose=()):
        """Whether it succeeded."""
        if self.may_cycle(words):
            may_say = (*may_say, "Error: Cycle")
        result = self.last = self.vpn.run(*words, status=None)
        said = [each for each in (*may_say, *REFUSALS) if each in result.text]
        print(f"  {' '.join(words)}: {result.status}", said if result.status else "")
        assert result.status == 0 or said, result.err
        now = set(self.azure.revoked())
        assert not self.listed - now - set(may_lose), "the list has lost an entry"
        in_use = self.held() - self.revoked - self.listed
        assert result.status != 0 or not now & in_use, "a certificate that is in use was listed"
        self.listed = now
        return result.status == 0

    def apply(self, *flags, **allowed):
        return self.terraform("apply", "-auto-approve", *flags, **allowed)

    # The steps. Each runs in a checkout of the commit that it is given.

    def whole(self, commit):
        succeeded = self.apply()
        if succeeded:
            assert self.listed >= commit.revoked | (commit.recorded - self.held())
        return succeeded

    def after_a_portal_edit(self, commit):
        self.portal()
        self.whole(commit)

    def only_the_gateway(self, _):
        self.portal()
        self.apply("-target=azurerm_virtual_network_gateway.vpn")

    def only_a_certificate(self, _):
        name = self.dice.choice(sorted(self.vpn.held()))
        target = f'-target=tls_locally_signed_cert.user["{name}"]'
        self.apply(target, *self.dice.choice([[], ["-destroy"]]), may_say=["prevent_destroy"])

    def failing(self, _):
        self.portal()
        if self.dice.random() < 0.5:
            self.azure.server.may_update = lambda: False
        else:
            self.azure.failures = 1
        assert not self.apply(may_say=["GatewayUpdateFailed", "InternalServerError"])
        self.azure.server.may_update, self.azure.failures = lambda: True, 0

    def saved(self, _):
        self.portal()
        if not self.terraform("plan", "-out=plan.bin"):
            return
        changes_list = re.search("[-+~] revoked_certificate", self.last.text)
        late = [self.portal()] if self.dice.random() < 0.5 else []
        if self.dice.random() < 0.5:
            self.place.git("checkout", "-q", "main")
        # OpenTofu refuses a saved plan if a variables file has changed.
        self.apply(
            "plan.bin",
            may_lose=[] if changes_list else late,
            may_say=["Mismatch between input and plan variable"],
        )

    def take(self, step, age):
        print(f"{step.__name__}, {age} commits back, with {len(self.listed)} listed")
        self.place.git("checkout", "-q", self.commits[-1 - age].id)
        result = step(self.commits[-1 - age])
        self.place.git("checkout", "-q", "main")
        return result

    def catch_up(self):
        """Whatever has happened, the manual and the hints lead to a whole apply that succeeds."""
        self.sync()
        self.commit()
        if self.may_cycle():
            keys = self.vpn.instances("tls_private_key", "user")
            same = dict.fromkeys(self.vpn.held(), 1)
            same |= {each["index_key"]: each["attributes"]["rsa_bits"] - 2048 for each in keys}
            assert self.apply("-var", f"users={json.dumps(same)}")
            self.sync()
            self.commit()
        if not self.take(self.whole, 0):
            self.last.says("This would revoke", "certledger apply --allow-mass-revoke")
            self.place.cl("apply", "--yes", "--allow-mass-revoke", "--terraform", self.vpn.tool)
            self.sync()
            self.commit()
            assert self.take(self.whole, 0)


@EACH_SEED
@pytest.mark.parametrize("tool", ["terraform", "tofu"])
def test_the_list_never_loses_an_entry(repo, azure, tool, seed):
    walk = Walk(repo, azure, tool, seed)
    steps = [
        walk.whole,
        walk.after_a_portal_edit,
        walk.only_the_gateway,
        walk.only_a_certificate,
        walk.failing,
        walk.saved,
    ]
    for step in shuffled_rounds(walk.dice, steps):
        walk.change()
        # Half of the applies are from the newest commit, so that there is something to lose.
        walk.take(step, walk.dice.choice([0, walk.dice.randrange(1, len(walk.commits))]))
    walk.catch_up()
    assert walk.revoked
    walk.take(walk.after_a_portal_edit, len(walk.commits) - 1)
