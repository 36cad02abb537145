"""Whenever the gate passes, no gateway accepts a certificate that is revoked or has departed.

The oracle knows nothing of certledger's rules. It knows how each world was made, and asks
`openssl verify` whether a root lets a certificate in. In half of the worlds the ledger has pruned
what expired and retired a root. A plan may trust that root again, upload an issuing CA, or have
another root sign one.
"""

import functools
import json
import os
import random

import pytest
from plans import (
    CLIENT,
    SERVER,
    authority,
    created,
    gate,
    gateway,
    held,
    in_key_vault,
    plan,
    root,
    shown,
    sync,
)

SEEDS = range(3 * int(os.environ.get("CERTLEDGER_TEST_SEEDS", "4")))
PLANS_PER_WORLD = 16


class Pki:
    def __init__(self, place, dice):
        self.place = place
        first, second = root("A"), root(dice.choice("AB"))
        self.roots = [first, second, root("C"), root("A", key=first.key)]
        self.intermediates = [
            parent.issue(f"Issuing {number}", ca=True)
            for number, parent in enumerate(dice.choices(self.roots, k=2))
        ]
        self.intermediates.append(self.intermediates[0].issue("Deep", ca=True))
        self.clients = [self.client(f"user{number}", dice) for number in range(9)]
        self.expired = [self.client(f"old{n}", dice, since=-90, days=-60) for n in range(2)]
        self.signed_again = {
            each: dice.choice(self.roots).issue(each.name, ca=True, key=each.key)
            for each in self.intermediates
        }

    def client(self, name, dice, **dates):
        uses = dice.choice([(CLIENT,), (CLIENT, SERVER), (), (SERVER,)])
        issuer = dice.choice(self.roots + self.intermediates)
        flagged = dice.random() < 0.2
        key_id = dice.random() < 0.8
        return issuer.issue(name, uses=uses, ca=flagged, signs=False, key_id=key_id, **dates)

    @functools.cache  # noqa: B019
    def let_in_by(self, anchor, signed_again=None):
        """A client may present either certificate of an issuing CA that was signed again."""
        chain = [self.signed_again[ca] if ca is signed_again else ca for ca in self.intermediates]
        self.place.write("untrusted.pem", "".join(each.pem for each in chain))
        files = {str(each.file(self.place)): each for each in self.clients + self.expired}
        words = ["-partial_chain", "-purpose", "sslclient", "-untrusted", "untrusted.pem"]
        trust = ["-trusted", anchor.file(self.place)]
        out = self.place.run("openssl", "verify", *trust, *words, *files, status=None).out
        found = {each for path, each in files.items() if f"{path}: OK" in out}
        return found | self.let_in_by(anchor) if signed_again else found


def top_of(cert):
    return top_of(cert.issuer) if cert.issuer else cert


def resources_of(cert, form):
    if form == "house":
        return [held(cert, f"house_cert.{cert.name}", "body")]
    address = f"tls_locally_signed_cert.{'other' if form == 'other' else 'vpn'}_{cert.name}"
    return [held(cert, address), *([in_key_vault(cert)] if form == "copied" else [])]


def random_change(resource, dice):
    """The planned resource, and whether it keeps its certificate."""
    roll = dice.random()
    if roll < 0.6:
        return resource, True
    if "key_vault" in resource.address and roll < 0.85:
        renewed = roll < 0.75
        news = {"certificate": [{"contents": "b"}]} if renewed else {"tags": {"team": "x"}}
        return resource.does("update", after=resource.before | news), not renewed
    return dice.choice([resource.does("delete"), resource.does("forget"), resource.renews()]), False


class Round:
    """One plan, with the truth about what is deployed after it."""

    def __init__(self, pki, forms, recorded, revoked, room, dice):
        self.pki, self.room, self.dice = pki, room, dice
        self.shut_out = set(revoked)
        self.gateways = []
        authorities = [each for each in pki.roots + pki.intermediates if dice.random() < 0.6]
        self.resources = [authority(each, f"ca{n}") for n, each in enumerate(authorities)]
        self.signed_again = dice.choice(pki.intermediates) if dice.random() < 0.4 else None
        if self.signed_again:
            self.sign_again(self.signed_again)
        for cert, form in forms.items():
            if cert not in recorded and (form == "house" or dice.random() < 0.7):
                continue  # Terraform has yet to issue it.
            # An earlier apply may have removed it already.
            present = resources_of(cert, form) if dice.random() < 0.85 else []
            changes = [random_change(each, dice) for each in present]
            self.resources += [resource for resource, _ in changes]
            if (present or cert in recorded) and not any(kept for _, kept in changes):
                self.shut_out.add(cert)
        for name in ("one", "two")[: dice.randint(1, 2)]:
            self.add_gateway(name)

    def sign_again(self, first):
        """An earlier apply did, or this plan does."""
        second, address = self.pki.signed_again[first], "tls_locally_signed_cert.again"
        values = {"cert_request_pem": second.request(), "ca_cert_pem": second.issuer.pem}
        values |= {"is_ca_certificate": True, "allowed_uses": ["cert_signing"]}
        planned = created(address, {"cert_pem": True}, **values)
        self.resources.append(self.dice.choice([held(second, address), planned]))
        # Only the state, or a retirement, can show that the CA has a first certificate too.
        if top_of(first) is not self.room.retired:
            self.resources.append(authority(first, "first"))

    def let_in_by(self, roots):
        return {cert for each in roots for cert in self.pki.let_in_by(each, self.signed_again)}

    def add_gateway(self, name):
        dice = self.dice
        anchors = self.pki.roots + self.pki.intermediates
        if dice.random() < 0.6:
            anchors = [each for each in anchors if not self.room.has_retired(each)]
        old_roots, roots = (dice.sample(anchors, dice.randint(1, 2)) for _ in range(2))
        types = dice.choice([["Certificate"]] * 3 + [["AAD", "Certificate"], [], ["AAD"]])
        # Mostly what it needs, so that many plans pass; and at times one fewer.
        needed = self.let_in_by(roots) & self.shut_out
        listed = [cert for cert in self.pki.clients if cert in self.shut_out - self.room.freed]
        listed = [cert for cert in listed if cert in needed or dice.random() < 0.7]
        if listed and dice.random() < 0.35:
            listed.remove(dice.choice(listed))
        shown_roots = [each if dice.random() < 0.9 else "unreadable" for each in roots]
        after = gateway(shown_roots, listed, name, types)
        if dice.random() < 0.15:
            self.resources.append(after.does("forget"))
        else:
            self.resources.append(gateway(old_roots, [], name).becomes(after))
        if types != ["AAD"]:
            self.gateways.append((roots, listed))

    def wrongly_accepted(self):
        return {
            cert
            for roots, listed in self.gateways
            for cert in self.let_in_by(roots) & self.shut_out
            if cert not in listed
        }


class Room:
    """What the ledger has taken off its list, and so no gateway lists any more."""

    def __init__(self):
        self.retired, self.freed = None, set()

    def has_retired(self, ca):
        return self.retired is not None and top_of(ca).key is self.retired.key

    def make(self, repo, pki, state, revoked, dice):
        """Returns all that is revoked afterwards."""
        repo.cl("add", *(each.file(pki.place) for each in pki.expired), "--allow-ca")
        repo.revoke(*(each.sha1 for each in pki.expired))
        repo.cl("prune", "--yes")
        assert repo.emitted() == {each.sha1 for each in revoked}

        # Were it chosen blindly, most retirements would free nothing.
        self.retired = top_of(max(revoked[:2], key=lambda cert: cert.issuer in pki.intermediates))
        trusted = [each for each in pki.roots if not self.has_retired(each)]
        seen = [each for each in pki.intermediates if dice.random() < 0.9]
        cas = [authority(each, f"ca{n}") for n, each in enumerate(pki.roots + seen)]
        proof = shown(*state, *cas, gateway(trusted))
        repo.cl(
            "retire",
            self.retired.file(pki.place),
            "--proof",
            "-",
            "--yes",
            "--allow-mass-revoke",
            stdin=proof,
        )
        known, active = repo.listed(), repo.listed("--status", "active")
        out = {each for each in pki.clients + pki.expired if each.sha1 in known.keys() - active}
        listed = repo.emitted()
        self.freed = {each for each in out if each.sha1 not in listed}
        assert not self.freed & {cert for each in trusted for cert in pki.let_in_by(each)}
        return out


def random_settings(dice):
    choices = {
        "match": [["tls_locally_signed_cert.vpn_*"], ["*user0*"], ["*"]],
        "attribute": [["house_cert.body"]] * 3,
        "gateway": [["*.one"], ["*"], ["*"]],
    }
    chosen = {key: dice.choice(each) for key, each in choices.items() if dice.random() < 0.45}
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in chosen.items())


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("makes_room", [False, True])
def test_a_plan_that_passes_shuts_everyone_out(repo, world, seed, makes_room):
    dice = random.Random(seed)
    pki = Pki(world.at("pki"), dice)
    kinds = ["plain"] * 4 + ["copied"] * 2 + ["other", "house"]
    forms = {cert: dice.choice(kinds) for cert in pki.clients}
    recorded = pki.clients[:7]
    state = [each for cert in recorded for each in resources_of(cert, forms[cert])]
    # One is known by its bare thumbprint.
    repo.cl("add", "--name", "bare", "--thumbprint", pki.clients[7].sha1)
    repo.revoke("bare")
    repo.cl("add", *(each.file(pki.place) for each in recorded), "--allow-ca")
    first = shown(*state, gateway(pki.roots[:1]))
    sync(repo, first, "--attribute", "house_cert.body")
    revoked = [*dice.sample(recorded, 2), pki.clients[7]]
    repo.revoke(*(each.sha1 for each in revoked[:2]))
    room = Room()
    if makes_room:
        revoked = room.make(repo, pki, state, revoked, dice)

    passed = refused_rightly = 0
    for number in range(10 * PLANS_PER_WORLD):
        if number >= PLANS_PER_WORLD and passed and refused_rightly:
            break
        played = Round(pki, forms, recorded, revoked, room, dice)
        settings = random_settings(dice)
        repo.write(".certledger.toml", settings)
        result = gate(repo, plan(*played.resources), "--allow-teardown")
        wrong = played.wrongly_accepted()
        if "match" in settings and '["*"]' not in settings.split("\n")[0]:
            # A setting may leave out what was never recorded, if nothing shows whose it is.
            unseen = {cert for cert in wrong if cert.issuer in pki.intermediates}
            wrong -= unseen - {*recorded, *revoked}
        assert result.status == 1 or not wrong, (number, settings, [c.name for c in wrong])
        passed += result.status == 0
        refused_rightly += bool(wrong)
    assert passed and refused_rightly
