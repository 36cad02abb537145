"""Making room on the list: leaving out another gateway's CA, and retiring a root."""

import json

import pytest
from harness import sha1
from plans import authority, created, gate, gateway, held, plan, pulled, root, shown, sync

OLD, NEW = root("Root", since=-9), root("Root")
ISSUING = OLD.issue("Issuing", ca=True)
GONE, DEEP, STILL = OLD.issue("gone"), ISSUING.issue("deep"), OLD.issue("still")
LEFT, FRESH = NEW.issue("left"), NEW.issue("fresh")
HELD = (held(STILL), held(FRESH), authority(ISSUING, "issuing"))


@pytest.fixture
def rotating(repo):
    repo.cl("add", *(each.file(repo) for each in (GONE, DEEP, LEFT)))
    repo.add("bare", 1)
    repo.revoke("gone", "deep", "left", "bare")
    sync(repo, pulled(*HELD, gateway([OLD, NEW]), serial=5))
    return repo


def retire(place, proof, *flags, status=0):
    words = ("retire", OLD.file(place), "--proof", "-", "--yes", *flags)
    return place.refuses(status, *words, stdin=proof) if status else place.cl(*words, stdin=proof)


def test_without_root_leaves_out_only_what_that_ca_issued(rotating):
    option = ("--without-root", OLD.file(rotating))
    kept = [DEEP, LEFT, sha1(1)]
    assert rotating.emitted(*option) == {DEEP.sha1, LEFT.sha1, sha1(1)}
    assert rotating.emitted(*option, "--without-root", ISSUING.file(rotating)) == {
        LEFT.sha1,
        sha1(1),
    }
    rotating.refuses(1, "tfvars", "--limit", "3").finds("over-limit").says("--without-root")
    rotating.cl("tfvars", "--limit", "3", *option)
    assert gate(rotating, plan(*HELD, gateway([NEW], kept))).codes() == {"missing-revocation"}
    assert not gate(rotating, plan(*HELD, gateway([NEW], kept)), *option).codes()
    assert gate(rotating, plan(*HELD, gateway([OLD], kept)), *option).codes() == {
        "missing-revocation"
    }
    rotating.write(".certledger.toml", 'without-root = ["old.pem"]')
    rotating.refuses(2, "tfvars")


def test_a_name_alone_does_not_tell_two_cas_apart(repo):
    other = root("Other")
    plain, namesake = (each.issue("user", key_id=False) for each in (OLD, NEW))
    repo.cl("add", plain.file(repo), namesake.file(repo))
    repo.revoke("user")
    repo.cl("tfvars", "--without-root", OLD.file(repo)).finds("stays-listed").says(
        "2 revoked", "may have that name"
    )
    theirs = other.issue("theirs", key_id=False)
    repo.revoke(theirs.file(repo))
    assert repo.emitted("--without-root", other.file(repo)) == {plain.sha1, namesake.sha1}
    retire(repo, shown(gateway([NEW]))).finds("stays-listed").says("stay on the list")
    assert len(repo.emitted()) == 3


def test_a_writers_late_issuer_shortens_nothing(repo):
    writer = repo.using(CERTLEDGER_KEY=repo.admit("bot"))
    repo.cl("add", "--name", "gone", "--thumbprint", GONE.sha1)
    repo.revoke("gone")
    writer.cl("add", GONE.file(repo))
    option, proof = ("--without-root", OLD.file(repo)), shown(gateway([NEW]))
    assert repo.emitted(*option) == {GONE.sha1}
    assert gate(repo, plan(gateway([NEW]), authority(OLD))).codes() == {"missing-revocation"}
    retire(writer, proof, status=1).finds("not-permitted")
    retire(repo, proof).finds("stays-listed").says("stay on the list", "certledger add FILE")
    assert repo.emitted() == {GONE.sha1}
    repo.cl("add", GONE.file(repo))
    assert not repo.emitted(*option)
    retire(repo, proof)
    assert not repo.emitted()


def test_what_proves_nothing(rotating):
    without = gateway([NEW])
    for proof, code, *words in (
        (shown(*HELD), "no-gateway"),
        (shown(gateway([NEW], types=["AAD"])), "no-gateway"),
        (shown(without, gateway([OLD], name="second")), "root-trusted", "gateway.second"),
        (shown(gateway([root("Again", key=OLD.key)])), "root-trusted"),
        (shown(gateway([NEW, "garbage"])), "unknown-root"),
        (plan(gateway([OLD, NEW]).becomes(without)), "root-trusted"),
        (pulled(*HELD, without, serial=4), "stale-state"),
        (pulled(held(NEW.issue("staging")), without, lineage="staging"), "foreign-state"),
        (json.dumps([{"name": "gone", "thumbprint": GONE.sha1}]), "unknown-root"),
    ):
        retire(rotating, proof, status=1).finds(code).says(*words)
    rotating.refuses(2, "retire", OLD.file(rotating)).says("--proof")
    rotating.refuses(
        2, "retire", ISSUING.file(rotating), "--proof", "-", stdin=shown(without)
    ).says("not a root")


def test_a_retired_root_stays_retired(rotating):
    rotating.commit()
    proof = pulled(*HELD, gateway([NEW]), serial=6)
    retire(rotating, proof).finds("stays-listed").says("gone (", "deep (", "still (", "bare (")
    assert rotating.emitted() == {LEFT.sha1, sha1(1)}
    assert all(each.sha1 in rotating.ledger.split("\nretire = ")[1] for each in (GONE, DEEP, STILL))
    rotating.cl("diff").says("the root Root is retired", "gone (")
    retire(rotating, proof).says("nothing changed")

    def codes(after, *more, unknown=None):
        before = gateway([NEW], [GONE, DEEP, LEFT, sha1(1)])
        resources = (held(STILL).does("delete"), held(FRESH), before.becomes(after, unknown))
        return gate(rotating, plan(*resources, *more)).codes()

    def trusting(*roots):
        return gateway([NEW, *roots], [LEFT, sha1(1)])

    assert not codes(trusting())
    assert codes(trusting(OLD)) == codes(trusting(root("Again", key=OLD.key))) == {"retired-root"}
    assert codes(trusting("garbage")) == {"unknown-root"}
    # The next rotation's root is not known until apply either.
    roots = {"root_certificate": [{}, {"public_cert_data": True}]}
    pending = {"unknown": {"vpn_client_configuration": [roots]}}
    next_root = created("tls_self_signed_cert.next", is_ca_certificate=True)
    reissued = created(next_root.address, is_ca_certificate=True, private_key_pem=OLD.private_pem())
    key = created("tls_private_key.next")
    assert not codes(trusting(None), next_root, key, **pending)
    for more in ([], [next_root], [reissued, key]):
        assert codes(trusting(None), *more, **pending) == {"unknown-root"}

    for late in (OLD.issue("late"), ISSUING.issue("late"), GONE):
        rotating.refuses(1, "add", late.file(rotating)).finds("retired-root")
    rotating.cl("add", NEW.issue("late").file(rotating))


def test_revoking_at_the_limit(repo):
    for number in (1, 2):
        repo.add(f"user{number}", number, "--expires", "2020-01-01")
    repo.write(".certledger.toml", "limit = 1")
    assert "no longer fits" not in repo.revoke("user1").text
    repo.revoke("user2").finds("over-limit").says(
        "no longer fits", "`certledger prune` would free 2"
    )
    repo.cl("prune", "--yes")
    repo.cl("tfvars")


def test_replacing_many_namesakes(repo):
    repo.cl("add", *(OLD.issue("client").file(repo) for _ in range(4)))
    newest = OLD.issue("client", days=400).file(repo)
    repo.refuses(1, "add", newest, "--replace").finds("mass-revocation").says(
        "4 certificates", "--allow-mass-revoke"
    )
    repo.cl("add", newest, "--replace", "--allow-mass-revoke")
    assert len(repo.emitted()) == 4
