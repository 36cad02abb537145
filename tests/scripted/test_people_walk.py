"""Two colleagues who pull late share one Terraform state, and a real OpenVPN server judges them.

After a deployment that succeeded, nobody who left can connect with a certificate that was issued
before, and nobody else was cut off without being named in the summary. The oracle never reads the
ledger. It knows what each colleague did, and what git has carried to the other.

With CERTLEDGER_TEST_LONG=1, the same walk also runs with the module and the mock of Azure.
"""

import json
import os
import random
import re
import shutil
import time
from dataclasses import dataclass, field

import pytest
from azure_mock import offline
from deployment import TOOL, thumbprint_of
from harness import ROOT, conda_tool
from openvpn import ADMITTED, answer
from walks import EACH_SEED, shuffled_rounds

LONG = os.environ.get("CERTLEDGER_TEST_LONG") == "1"
FOR_GOOD = ("affiliationChanged", "privilegeWithdrawn")
# The overlap covers the certificates of everyone but the staff, which last a year.
VALIDITY = """validity_period_hours = (startswith(each.key, "staff") ? 365 : 20) * 24
  early_renewal_hours   = contains(var.due, each.key) ? 365 * 24 : 0"""


@dataclass(frozen=True)
class Certificate:
    name: str
    sha1: str
    key: str = field(repr=False)
    profile: str = field(repr=False)


@dataclass(frozen=True)
class Edit:
    """A change to the configuration: someone "joins" or "leaves"."""

    kind: str
    name: str


@dataclass(frozen=True)
class Ban:
    """A revocation by name, with all that had been issued to that person, seen or not."""

    name: str
    reason: str
    issued: frozenset

    def covers(self, among):
        certain = self.issued & among
        stolen = {each.key for each in certain if self.reason == "keyCompromise"}
        return certain | {each for each in among if each.key in stolen}


class Colleague:
    """A clone, and the edits, bans and certificates that are in its history."""

    def __init__(self, place, facts):
        self.place, self.facts, self.fetched = place, set(facts), set()

    def knows(self, kind):
        return {each for each in self.facts if isinstance(each, kind)}

    def edits(self, kind):
        return {each.name for each in self.knows(Edit) if each.kind == kind}

    @property
    def users(self):
        return dict.fromkeys(sorted(self.edits("joins") - self.edits("leaves")), 1)

    def banned(self, among):
        return {each for ban in self.knows(Ban) for each in ban.covers(among)}


class OpenVpn:
    """Each command finds the server's CRL in its clone, and what it leaves there is delivered."""

    def __init__(self, repo):
        shutil.copytree(ROOT / "examples/openvpn", repo.path, dirs_exist_ok=True)
        self.place, self.server, self.answers = offline(repo), repo.at("../server"), {}

    def run(self, place, *words):
        live = self.server / "crl.pem"
        if live.exists():
            shutil.copy(live, place.path)
        result = place.cl(*words, status=None)
        if (place / "crl.pem").exists():
            shutil.copy(place / "crl.pem", live)
        return result

    def admits(self, certificate, outputs):
        question = (certificate, (self.server / "crl.pem").read_text())
        if question not in self.answers:
            said = answer(self.server.path, outputs["server_config"], certificate.profile)
            assert said in (ADMITTED, "certificate revoked")
            self.answers[question] = said == ADMITTED
        return self.answers[question]


class AzureGateway:
    def __init__(self, repo, azure):
        self.azure = azure
        self.place = azure.sign_in(azure.wire(repo, network=False, module=True))
        shutil.copy(ROOT / "examples/openvpn/certificates.tf", repo.path)
        repo.write("server.tf", 'variable "server_name" { default = "vpn.example.com" }\n')

    def run(self, place, *words):
        return place.cl(*words, status=None)

    def admits(self, certificate, _):
        return certificate.sha1 not in self.azure.revoked()


def replacing(names):
    return [f'-replace=tls_private_key.user["{name}"]' for name in sorted(names)]


def summary_of(result):
    """Each name in the block that ends an apply, with its heading and its remark."""
    found = re.findall(
        r"(?m)^(Joined|Left|Renewed|Returned|Lost one certificate): (.*)", result.out
    )
    return {
        item.split(" ")[0]: f"{heading}: {item}"
        for heading, items in found
        for item in items.split(", ")
    }


class Walk:
    def __init__(self, gateway, seed):
        conda_tool(TOOL)
        self.gateway, self.dice, self.numbers = gateway, random.Random(seed), iter(range(10**6))
        self.issued, self.held, self.working = set(), set(), set()
        self.state = gateway.place.at("../backend") / "terraform.tfstate"
        self.configure(gateway.place)
        names = ["ana", "ben", "cy", "dee", "staff-eve", "staff-fay"]
        self.pushed = {Edit("joins", name) for name in names}
        origin = gateway.place.clone("origin.git", "--bare")
        self.colleagues = [Colleague(origin.clone(name), self.pushed) for name in ("one", "two")]
        for each in self.colleagues:
            each.place.run(TOOL, "init")
        self.colleagues[1].place = self.colleagues[1].place.using(CERTLEDGER_KEY=self.writer)
        self.deploy(self.colleagues[0])
        self.everyone_pulls()

    def configure(self, place):
        text = (place / "certificates.tf").read_text().replace('"RSA"', '"ED25519"')
        text = text.replace("validity_period_hours = 365 * 24", VALIDITY)
        place.write("certificates.tf", text + 'variable "due" { type = set(string) }\n')
        backend = f'terraform {{\n backend "local" {{ path = "{self.state}" }}\n}}\n'
        place.write("backend.tf", backend)
        place.write(".gitignore", "*.tfvars*\n.terraform*\ncrl.pem\n")
        place.write(".certledger.toml", (place / ".certledger.toml").read_text() + "overlap = 30\n")
        self.writer = place.admit("two")
        place.commit()

    def observe(self):
        """Reads the state, and asks the gateway about everything that was ever issued."""
        state = json.loads(self.state.read_text())
        outputs = {name: each["value"] for name, each in state["outputs"].items()}
        users = {
            resource["type"]: {
                each["index_key"]: each["attributes"] for each in resource["instances"]
            }
            for resource in state["resources"]
            if resource["name"] == "user"
        }
        self.held = {
            Certificate(
                name,
                thumbprint_of(values["cert_pem"]),
                users["tls_private_key"][name]["public_key_pem"],
                outputs.get("profiles", {}).get(name),
            )
            for name, values in users["tls_locally_signed_cert"].items()
        }
        self.issued |= self.held
        self.working = {each for each in self.issued if self.gateway.admits(each, outputs)}

    # The oracle

    def judge(self, who, told, renews=True):
        issued, held, worked = set(self.issued), self.held, self.working
        self.observe()
        assert not self.working & (issued - worked), "a refused certificate works again"
        # A certificate that came and went in the other clone is due once git has brought it.
        visible = who.knows(Certificate) | held | self.held
        assert not self.working & who.banned(visible), "a revoked person can connect"

        excused = who.banned(self.issued)
        for each in worked - self.working - excused:
            assert each.name in told, f"{each} was cut off in silence"
            assert not told[each.name].startswith("Joined"), told[each.name]
            assert each not in held or "works until" not in told[each.name], told[each.name]
        shut_out = self.held - self.working - excused - (issued - worked)
        assert not shut_out, "a current certificate is refused"
        if not renews:
            return
        assert {each.name for each in self.held} == who.users.keys()
        left = {each for each in visible if each.name not in who.users}
        assert not self.working & left, "someone who left can connect"
        for ban in who.knows(Ban):
            theirs = {each for each in held if each.name == ban.name}
            if ban.reason in FOR_GOOD and theirs and theirs <= ban.issued:
                assert ban.name not in {each.name for each in self.working - issued}, "readmitted"

    # What a colleague does

    def edit(self, who, kind, name):
        print(f"  {who.place.path.name}: {name} {kind}")
        who.facts.add(Edit(kind, name))

    def deploy(self, who, due=(), new_keys=()):
        """Follows the hint of each refusal that the story so far accounts for."""
        words = ["apply", "--yes", "--commit", "--terraform", TOOL, "--", *replacing(new_keys)]
        for _ in range(6):
            who.fetched = set(self.pushed)
            who.place.write("terraform.tfvars.json", json.dumps({"users": who.users, "due": due}))
            result = self.gateway.run(who.place, *words)
            if result.status == 0:
                told = summary_of(result)
                print(f"  {who.place.path.name} applied:", sorted(told.values()))
                self.judge(who, told)
                who.facts |= self.held
                return told
            assert result.status == 1, result.text
            self.follow_hint(who, result, words)
        pytest.fail(f"the hints lead nowhere: {result.text}")

    def follow_hint(self, who, result, words):
        codes = set(re.findall(r"(?m)^error.*?\[([a-z-]+)\]", result.err))
        print(f"  {who.place.path.name} was refused:", codes)
        bans = who.knows(Ban)
        if "behind" in codes:
            assert who.fetched - who.facts, result.text
            self.pull(who)
        elif "old-checkout" in codes:
            assert any(each.facts - who.facts for each in self.colleagues), result.text
            self.everyone_pulls()
        elif "leaver-renewed" in codes:
            for name in re.findall(r"take (\S+) out of the configuration; if", result.err):
                assert name in {ban.name for ban in bans}, result.text
                self.edit(who, "leaves", name)
        elif "compromised-key" in codes:
            stolen = {ban.name for ban in bans if ban.reason == "keyCompromise"}
            assert stolen, result.text
            words += replacing(stolen & who.users.keys())
        else:
            assert codes == {"mass-revocation"}, result.text
            words.insert(1, "--allow-mass-revoke")

    def revoke(self, who, name, reason):
        now = self.dice.random() < 0.5
        print(f"  {who.place.path.name}: revoke {name} for {reason}", "now" * now)
        time.sleep(1)  # Within one second, nothing shows whether the last certificate came first.
        words = ["revoke", name, "--yes"] + ["--reason", reason] * bool(reason)
        if now:
            who.fetched = set(self.pushed)
        result = self.gateway.run(who.place, *words, *["--now", "--terraform", TOOL] * now)
        assert result.status == 0, result.text
        who.place.commit()
        theirs = frozenset(each for each in self.issued if each.name == name)
        who.facts |= {Ban(name, reason, theirs), *(theirs & who.fetched)}
        if now:
            self.judge(who, {}, renews=False)

    def fetch(self, who):
        who.place.git("fetch", "-q")
        who.fetched = set(self.pushed)

    def pull(self, who):
        print(f"  {who.place.path.name} pulls and pushes")
        self.fetch(who)
        who.place.git("merge", "-q", "--no-edit", "origin/main")
        who.place.git("push", "-q")
        who.facts |= self.pushed
        self.pushed = set(who.facts)

    def everyone_pulls(self):
        for who in (*self.colleagues, self.colleagues[0]):
            self.pull(who)

    def someone(self, who, *others):
        """A user of these clones who can connect. There is always one, if need be a joiner."""
        names = {each.name for each in self.working & self.held}
        names &= {each.name for each in who.knows(Certificate)}
        names = names.intersection(*(each.users for each in (who, *others)))
        if len(names) > 1:
            return self.dice.choice(sorted(names))
        self.joiners(who, None)
        self.everyone_pulls()
        return self.someone(who, *others)

    # The steps. Each takes the colleague who acts, and the other one.

    def joiners(self, who, _):
        for kind in ("staff", "guest"):
            self.edit(who, "joins", f"{kind}-{next(self.numbers)}")
        self.deploy(who)

    def leaver(self, who, _):
        name = self.someone(who)
        self.deploy(who, due=[name])
        self.edit(who, "leaves", name)
        self.deploy(who)

    def everyone_is_due(self, who, _):
        self.deploy(who, due=list(who.users))

    def revoked_and_then_due(self, who, other):
        name = self.someone(who)
        self.revoke(who, name, self.dice.choice([*FOR_GOOD, ""]))
        self.deploy(self.dice.choice([who, other]), due=[name])

    def theft_after_a_new_key(self, who, other):
        name = self.someone(who, other)
        self.deploy(other, new_keys=[name])
        self.revoke(who, name, "keyCompromise")
        self.deploy(who)

    def leaver_whom_the_other_renewed(self, who, other):
        name = self.someone(who, other)
        for _ in range(self.dice.randint(1, 2)):
            self.deploy(other, due=[name])
        if self.dice.random() < 0.5:
            self.pull(other)
            self.fetch(who)
        self.revoke(who, name, self.dice.choice(FOR_GOOD))
        if self.dice.random() < 0.5:
            self.edit(who, "leaves", name)
        self.deploy(who)


@EACH_SEED
@pytest.mark.slow_terraform
@pytest.mark.parametrize("kind", ["openvpn", "azure"] if LONG else ["openvpn"])
def test_leavers_are_out_and_nobody_is_cut_off_in_silence(repo, request, kind, seed):
    azure = kind == "azure" and request.getfixturevalue("azure")
    walk = Walk(AzureGateway(repo, azure) if azure else OpenVpn(repo), seed)
    steps = [
        walk.joiners,
        walk.leaver,
        walk.everyone_is_due,
        walk.revoked_and_then_due,
        walk.theft_after_a_new_key,
        walk.leaver_whom_the_other_renewed,
    ]
    for step in shuffled_rounds(walk.dice, steps):
        print(step.__name__)
        step(*walk.dice.sample(walk.colleagues, 2))
        for who in walk.colleagues:
            if walk.dice.random() < 0.4:
                walk.dice.choice([walk.pull, walk.pull, walk.fetch])(who)

    # Once git has carried everything, no certificate is excused for being out of sight.
    walk.everyone_pulls()
    last = walk.dice.choice(walk.colleagues)
    assert last.knows(Certificate) == walk.issued
    walk.deploy(last)
    assert walk.working and last.banned(walk.issued)
    last.place.cl("verify")
