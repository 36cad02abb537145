"""Deriving revocations, and the guards against deriving too many."""

import base64
import json
import shutil
import ssl

import pytest
from harness import entries
from pki import raw_state


@pytest.fixture(scope="module")
def staff(ca):
    return {name: ca.issue(name) for name in ("a", "b", "c", "d", "e", "f")}


def only(staff, names):
    return {name: staff[name] for name in names}


def sync(place, state, *flags):
    return place.cl("sync", "-", "--yes", *flags, stdin=state)


def refused(place, state, code, *flags, words=()):
    for command in (["sync", "-", "--yes"], ["tfvars", "--active", "-"]):
        place.refuses(1, *command, *flags, stdin=state).finds(code).says(*words)


def test_recording_and_revoking(repo, staff, ca):
    repo.refuses(2, "sync", "-", stdin=raw_state(staff)).says("--yes")
    sync(repo, raw_state(staff))
    assert repo.listed()[staff["a"].sha1]["address"] == 'tls_locally_signed_cert.user["a"]'
    later = raw_state(only(staff, "cdef") | {"b": ca.issue("b")}, serial=2)
    before = repo.ledger
    result = (
        repo.using(HOME="/nonexistent")
        .cl("tfvars", "--active", "-", "-o", "-", stdin=later)
        .finds("derived-revocation")
    )
    repo.cl("sync", "-", "--dry-run", stdin=later).says("a (", "b (")
    assert repo.ledger == before
    sync(repo, later)
    assert repo.cl("tfvars", "-o", "-").out == result.out
    reasons = {item["name"]: item["reason"] for item in repo.listed("--status", "revoked").values()}
    assert reasons == {"a": "cessationOfOperation", "b": "superseded"}
    before = repo.ledger
    sync(repo, later).says("nothing changed")
    sync(
        repo,
        raw_state(
            staff
            | {"b2": json.loads(later)["resources"][0]["instances"][-1]["attributes"]["cert_pem"]},
            serial=3,
        ),
    ).finds("revoked-in-terraform").says('moved from tls_locally_signed_cert.user["b"]')
    assert len(entries(repo.ledger)) == len(entries(before)) + 1
    assert repo.cl("tfvars", "-o", "-").out == result.out


def test_mass_revocation(repo, staff):
    sync(repo, raw_state(staff))
    refused(repo, raw_state({}), "mass-revocation", words=["holds none"])
    refused(repo, raw_state(only(staff, "ab")), "mass-revocation", words=["4 of 6"])
    repo.cl("sync", "-", "--dry-run", stdin=raw_state(only(staff, "abc")))
    sync(repo, raw_state({}), "--allow-mass-revoke")
    assert len(repo.emitted()) == 6


def test_another_or_an_older_state(repo, staff, ca):
    sync(repo, raw_state(staff, serial=5))
    refused(repo, raw_state(staff, serial=4), "stale-state")
    for held in ({"a": ca.issue("a")}, only(staff, "abcde")):
        theirs = raw_state(held, serial=9, lineage="theirs")
        refused(repo, theirs, "foreign-state", "--allow-mass-revoke")


def test_a_restored_backup_and_a_migration(repo, staff):
    sync(repo, raw_state(staff, serial=90))
    backup = raw_state(only(staff, "abcde"), serial=2)
    refused(repo, backup, "stale-state", words=["--restored"])
    sync(repo, backup, "--restored")
    assert repo.emitted() == {staff["f"].sha1}
    sync(repo, raw_state(only(staff, "abcde"), serial=3))
    sync(repo, raw_state(only(staff, "abcde"), serial=1, lineage="migrated"))
    sync(repo, raw_state(only(staff, "abcd"), serial=2, lineage="migrated"))
    # Format 1's first release knows these actions, and ignores keys that it does not know.
    assert {entry["action"] for entry in repo.log()} == {"init", "add", "revoke"}


def test_a_lineage_is_learnt_late(repo, staff):
    sync(repo, raw_state(staff, serial=None, lineage=None))
    sync(repo, raw_state(staff))
    assert len(repo.log()) == 8
    refused(repo, raw_state(only(staff, "abcde"), lineage="theirs"), "foreign-state")


def test_certificates_from_elsewhere(repo, staff):
    repo.add("by-hand", 1)
    repo.add("contractor", 2, "--external")
    repo.cl("add", staff["a"], "--external")
    sync(repo, raw_state(staff))
    assert repo.emitted() == set()
    sync(repo, raw_state(only(staff, "bcdef")))
    assert repo.emitted() == {staff["a"].sha1}


def test_match_narrows_without_revoking_the_rest(repo, staff):
    sync(repo, raw_state(staff))
    sync(repo, raw_state(only(staff, "a")), "--match", '*.user["a"]', "--match", '*.user["b"]')
    assert repo.emitted() == {staff["b"].sha1}


def der(certificate):
    return ssl.PEM_cert_to_DER_cert(certificate.pem)


@pytest.mark.parametrize(
    ("attribute", "encode"),
    [
        ("tls_self_signed_cert.cert_pem", None),
        ("azurerm_key_vault_certificate.certificate_data", lambda c: der(c).hex().upper()),
        (
            "azurerm_key_vault_certificate.certificate_data_base64",
            lambda c: base64.b64encode(der(c)).decode(),
        ),
        ("vault_pki_secret_backend_cert.certificate", lambda c: c.key.read_text() + c.pem),
        ("vault_pki_secret_backend_sign.certificate", lambda c: base64.b64encode(der(c)).decode()),
        ("acme_certificate.certificate_pem", None),
        ("aws_acmpca_certificate.certificate", None),
        ("venafi_certificate.certificate", None),
        ("cloudflare_client_certificate.certificate", None),
        ("google_privateca_certificate.pem_certificate", None),
    ],
)
def test_each_resource_type(repo, staff, ca, attribute, encode):
    kind, name = attribute.split(".")
    held = {"a": encode(staff["a"]) if encode else staff["a"], "ca": ca.path.read_text()}
    sync(repo, raw_state(held, kind=kind, attribute=name))
    assert list(repo.listed()) == [staff["a"].sha1]
    assert staff["a"].key.read_text().splitlines()[1] not in repo.ledger


def test_a_forgotten_attribute_option_revokes_nobody(repo, staff):
    state = raw_state(staff, kind="house_cert", attribute="body")
    sync(repo, state).says("nothing changed")
    sync(repo, state, "--attribute", "house_cert.body")
    refused(repo, state, "unread-resource", "--allow-mass-revoke", words=["--attribute"])


@pytest.mark.parametrize(
    "value",
    ["(sensitive)", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n", 7, None, ""],
)
def test_an_unreadable_certificate_is_not_an_absent_one(repo, staff, value):
    sync(repo, raw_state(staff))
    repo.refuses(
        2 if value else 1, "sync", "-", "--yes", stdin=raw_state(staff | {"a": value})
    ).says('user["a"]')


def test_certificate_files_as_the_active_set(repo, staff, world):
    repo.cl("add", *staff.values())
    directory = world.at("active")
    for name in "abcd":
        shutil.copy(staff[name].path, directory / f"{name}.pem")
        shutil.copy(staff[name].key, directory / f"{name}-key.pem")
    directory.write("README", "not a certificate")
    assert repo.emitted("--active", directory.path, "--active", staff["e"]) == {staff["f"].sha1}
    directory.write("a.pem", "")
    repo.refuses(2, "tfvars", "--active", directory.path).says("a.pem")
    repo.refuses(2, "tfvars", "--active", world.at("nothing").path)
