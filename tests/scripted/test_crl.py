"""CRLs, judged by openssl and by a real OpenVPN server."""

import re

import pytest
from harness import sha1
from openvpn import ADMITTED, answer, inline
from pki import EC, Authority, raw_state
from servers import is_refused


@pytest.fixture
def issued(repo, ca):
    """An active certificate and a revoked one."""
    pair = ca.issue("active"), ca.issue("revoked")
    repo.cl("add", *pair)
    repo.revoke("revoked", "--reason", "keyCompromise")
    return pair


def write(ca, *flags, output="crl.pem"):
    return ["crl", "--ca", ca.path, "--ca-key", ca.key, "-o", output, *flags]


def accepted(repo, ca, certificate):
    return not is_refused(repo, ca.path, "crl.pem", certificate)


def described(repo, *flags):
    return repo.run("openssl", "crl", "-noout", "-text", *(flags or ["-in", "crl.pem"])).out


def number(repo):
    return int(
        repo.run("openssl", "crl", "-noout", "-crlnumber", "-in", "crl.pem").out.split("=")[1], 16
    )


def test_a_crl(repo, ca, issued, world):
    twin = Authority(world.at("twin"))
    repo.revoke(twin.issue("of a CA with the same name"))
    by_name = ca.issue("no key id", extensions="authorityKeyIdentifier=none\n")
    repo.revoke(by_name)
    repo.cl(*write(ca)).says("nextUpdate", "left out 1")
    assert [accepted(repo, ca, certificate) for certificate in (*issued, by_name)] == [
        True,
        False,
        False,
    ]
    text = described(repo)
    assert set(re.findall(r"Serial Number: (\w+)", text)) == {issued[1].serial, by_name.serial}
    assert all(
        part in text
        for part in ("Version 2", "Authority Key Identifier", "Key Compromise", "Revocation Date")
    )
    first = number(repo)
    (repo / "crl.pem").unlink()
    repo.cl(*write(ca))
    assert number(repo) > first
    repo.cl(*write(ca, "--format", "der", output="crl"))
    assert issued[1].serial in described(repo, "-in", "crl", "-inform", "DER")
    repo.refuses(2, "crl", "--dir", "serials").says("several CAs")


@pytest.mark.parametrize("algorithm", [EC, ["ed25519"]])
def test_other_keys_and_encrypted_ones(repo, world, algorithm):
    ca = Authority(world.at("other"), algorithm=algorithm)
    revoked = ca.issue("revoked")
    repo.revoke(revoked)
    ca.key.write_text(ca.openssl("pkey", "-in", ca.key, "-aes256", "-passout", "pass:word").out)
    repo.refuses(2, *write(ca)).says("password")
    repo.using(CERTLEDGER_PASSWORD="word").cl(*write(ca))
    assert not accepted(repo, ca, revoked)


def test_what_is_refused(repo, ca, issued, world):
    repo.refuses(2, "crl", "--ca", ca.path, "--ca-key", issued[0].key, "-o", "crl.pem").says(
        "not the key of any CA"
    )
    repo.refuses(2, *write(ca, output="ledger.toml"))
    repo.refuses(1, *write(Authority(world.at("narrow"), usage="keyCertSign"))).finds("crl-sign")
    repo.add("bare", 1)
    repo.revoke("bare")
    repo.refuses(1, *write(ca)).finds("incomplete-record").says("bare", sha1(1))
    repo.refuses(1, "crl", "--dir", "serials").finds("incomplete-record").says("bare")


def test_derived_revocations(repo, ca, issued):
    stays = ca.issue("stays")
    repo.cl("sync", "-", "--yes", stdin=raw_state({"stays": stays, "active": issued[0]}))
    repo.cl(*write(ca, "--active", "-"), stdin=raw_state({"stays": stays}))
    assert [accepted(repo, ca, certificate) for certificate in (stays, *issued)] == [
        True,
        False,
        False,
    ]
    repo.cl(*write(ca))
    assert not any(accepted(repo, ca, certificate) for certificate in issued)


def test_checking(repo, ca, issued, world):
    repo.cl(*write(ca))
    assert repo.cl("crl", "--check", "crl.pem", "--ca", ca.path).err == ""
    repo.refuses(1, "crl", "--check", "crl.pem", "--ca", Authority(world.at("twin")).path).finds(
        "crl-signature"
    )
    repo.revoke("active")
    repo.refuses(1, "crl", "--check", "crl.pem").finds("crl-stale").says("active")
    repo.cl(*write(ca, "--days", "3"))
    repo.cl("crl", "--check", "crl.pem")
    for command in (["crl", "--check", "crl.pem"], ["check-gateway", "--crl", "crl.pem"]):
        repo.run("faketime", "-f", "+50h", "certledger", *command, status=1).finds("crl-expiring")

    world.write("index", "")
    world.write("number", "7FFFFFFFFFFFFFFFFF\n")
    world.write(
        "config",
        "[ca]\ndefault_ca = ca\ndatabase = index\ncrlnumber = number\ndefault_md = sha256\n",
    )
    world.run(
        "openssl",
        "ca",
        "-config",
        "config",
        "-gencrl",
        "-cert",
        ca.path,
        "-keyfile",
        ca.key,
        "-out",
        repo / "crl.pem",
        "-crl_lastupdate",
        "20200101000000Z",
        "-crl_nextupdate",
        "20200201000000Z",
    )
    repo.refuses(1, "crl", "--check", "crl.pem").finds("crl-expired").says("expired at 2020-02-01")
    repo.cl(*write(ca))
    assert number(repo) == 0x800000000000000000


def test_the_directory_form(repo, ca, issued):
    expired = ca.issue("expired", days=-1)
    repo.revoke(expired)
    repo.run("sh", "-c", "umask 077; certledger crl --dir out/serials")
    modes = {
        path.name: path.stat().st_mode & 0o777
        for path in [repo / "out", *(repo / "out").rglob("*")]
    }
    serials = [str(int(certificate.serial, 16)) for certificate in (issued[1], expired)]
    assert modes == {"out": 0o755, "serials": 0o755, serials[0]: 0o644, serials[1]: 0o644}
    repo.write("out/serials/77", "")
    repo.cl("prune", "--grace", "0", "--yes")
    repo.cl("crl", "--dir", "out/serials").finds("unrecorded-revocation").says("77")
    assert {path.name for path in (repo / "out/serials").iterdir()} == {"77", serials[0]}
    repo.revoke("active")
    repo.refuses(1, "crl", "--check", "out/serials")


def verdicts(repo, ca, certificates, check="crl.pem"):
    identity = ca.issue("server")
    server = f"dh none\ncrl-verify {check}\n" + inline(
        ca=ca.path, cert=identity.path, key=identity.key
    )
    return [
        answer(repo.path, server, inline(ca=ca.path, cert=each.path, key=each.key))
        for each in certificates
    ]


@pytest.mark.parametrize("form", ["file", "dir"])
def test_openvpn(repo, ca, issued, form):
    repo.cl(*(write(ca) if form == "file" else ["crl", "--dir", "serials"]))
    good, bad = verdicts(repo, ca, issued, "crl.pem" if form == "file" else "serials dir")
    assert good == ADMITTED and bad != ADMITTED and re.search("revoked|serial", bad)


def crl_by_openssl(place, ca, key, serials, *flags):
    rows = (
        f"R\t490101000000Z\t250101000000Z\t{each}\tunknown\t/CN=old {each}\n" for each in serials
    )
    place.write("index.txt", "".join(rows))
    place.write("config", "[ca]\ndefault_ca = ca\ndatabase = index.txt\ndefault_md = sha256\n")
    words = ["-config", "config", "-gencrl", "-cert", ca, "-keyfile", key]
    return place.run("openssl", "ca", *words, *(flags or ["-crldays", "170"])).out


def serials_in(place, pem):
    text = place.run("openssl", "crl", "-noout", "-text", stdin=pem).out
    return set(re.findall(r"Serial Number: (\w+)", text))


def test_a_crl_of_none_of_the_ledgers_issuers(repo, ca, issued, world):
    root = Authority(world.at("root"), "Another Root")
    repo.refuses(1, *write(root)).finds("crl-missing-issuer").says("issued none", "CN=Test Root")
    repo.write("crl.pem", crl_by_openssl(root.place, root.path, root.key, []))
    assert verdicts(repo, ca, issued) == [ADMITTED, ADMITTED]
    repo.refuses(1, "crl", "--check", "crl.pem").finds("crl-missing-issuer").says("issued none")
    repo.cl(*write(ca))
    repo.cl("crl", "--check", "crl.pem")


def test_a_serial_is_enough(repo, ca, world):
    ana, ben = ca.issue("ana"), ca.issue("ben")
    pki = world.at("pki")
    pki.write("crl.pem", crl_by_openssl(pki, ca.path, ca.key, [ben.serial]))
    twin = Authority(world.at("twin"))
    pki.write("ca.crt", twin.path.read_text())
    repo.refuses(2, "import", pki.path).says("did not sign it")
    pki.write("ca.crt", ca.path.read_text())

    writer = repo.admit("ci")
    repo.commit()
    repo.cl("import", "--yes", pki.path, ana, "--key", writer).says("by its serial alone").finds(
        "serial-only"
    )
    repo.cl("diff").says("Loses access", ben.serial)
    (entry,) = repo.log(ben.serial)
    assert entry["action"] == "revoke_serial" and entry["name"] == f"old {ben.serial}"
    assert "thumbprint" not in entry and repo.emitted() == set()
    repo.cl("tfvars", "-o", "-").finds("serial-only").says(ben.serial)
    before = repo.ledger
    repo.cl("import", "--yes", pki.path)
    assert repo.ledger == before

    repo.cl(*write(ca))
    assert verdicts(repo, ca, [ana, ben]) == [ADMITTED, "certificate revoked"]

    # A ledger that takes over must have it too.
    repo.commit()
    successor = repo.using(CERTLEDGER_FILE="next.toml")
    successor.cl("init", "--replaces", repo.ledger_id())
    repo.cl("verify").finds("incomplete-successor").says(ben.serial)
    successor.cl("import", "--yes", "ledger.toml")
    successor.cl("crl", "--check", "crl.pem").says("1 revoked")

    successor.cl("import", "--yes", ben).says("To revoke for good: ben")
    assert "cannot carry" not in successor.cl("tfvars", "-o", "-").says(ben.sha1).text


def test_enforcing_a_file(repo, ca, issued, world):
    repo.write(".certledger.toml", 'crl = "crl.pem"\n')
    enforce = ["enforce", "--ca", ca.path, "--ca-key", ca.key]
    expected = [ADMITTED, "certificate revoked"]

    def plant(*flags, serials=("0A", issued[1].serial), signer=ca):
        return repo.write(
            "crl.pem", crl_by_openssl(signer.place, signer.path, signer.key, serials, *flags)
        )

    def listed():
        return serials_in(repo, (repo / "crl.pem").read_text())

    plant("-crl_lastupdate", "20200101000000Z", "-crl_nextupdate", "20200201000000Z")
    assert verdicts(repo, ca, issued[:1]) == ["CRL has expired"]
    repo.refuses(1, "check-gateway").finds("crl-expired").says("expired at 2020-02-01")
    repo.cl("enforce", status=1).finds("crl-no-key").says("--ca-key")
    repo.refuses(2, "enforce", "--ca", ca.path, "--ca-key", issued[0].key).says("not the key")
    (world / "link").hardlink_to(repo / "crl.pem")
    repo.cl(*enforce).finds("hard-link", "unrecorded-revocation").says("serial 0A")
    assert verdicts(repo, ca, issued) == expected and listed() == {"0A", issued[1].serial}

    plant("-crl_lastupdate", "20200101000000Z", "-crldays", "59")
    repo.refuses(1, "check-gateway").finds("crl-expiring")
    repo.cl(*enforce)
    repo.cl("check-gateway", "--ca", ca.path)
    before = plant("-crldays", "61").read_text()
    repo.cl(*enforce)
    assert (repo / "crl.pem").read_text() == before

    # Any branch can write the file, so only what the CA signed is believed.
    plant(serials=[issued[0].serial], signer=Authority(world.at("twin")))
    repo.refuses(1, "check-gateway", "--ca", ca.path).finds("crl-signature")
    repo.cl(*enforce)
    assert listed() == {issued[1].serial}

    repo.cl(*write(ca, "--format", "der"))
    assert verdicts(repo, ca, issued[:1]) != [ADMITTED]
    repo.refuses(1, "check-gateway").finds("crl-der")
    repo.cl(*enforce)
    assert verdicts(repo, ca, issued) == expected

    for text in (ca.path.read_text(), (repo / "crl.pem").read_text()[:200]):
        repo.write("crl.pem", text)
        repo.refuses(2, *enforce).says("crl.pem", "remove")
    (repo / "crl.pem").unlink()

    # What cannot go on the CRL holds up nothing else.
    second = Authority(world.at("second"), "Second")
    repo.revoke(second.issue("elsewhere"))
    repo.cl(*enforce, status=1).finds("crl-missing-issuer").says("no CRL of CN=Second", "elsewhere")
    assert verdicts(repo, ca, issued) == expected
    repo.cl("enforce", "--ca", second.path, "--ca-key", second.key)
    repo.cl(*write(ca))
    repo.cl("crl", "--check", "crl.pem").says("2 revoked")

    expired = ca.issue("expired", days=-1)
    repo.revoke(expired)
    repo.cl(*enforce)
    repo.cl("crl", "--check", "crl.pem").says("3 revoked")
    repo.cl("prune", "--grace", "0", "--yes")
    repo.cl(*enforce)
    crls = (repo / "crl.pem").read_text().split("-----BEGIN")[1:]
    assert [len(serials_in(repo, "-----BEGIN" + each)) for each in crls] == [1, 1]


def test_no_cas_crl_replaces_anothers(repo, ca, issued, world):
    second = Authority(world.at("second"), "Second")
    gone = second.issue("gone")
    repo.revoke(gone)
    repo.cl(*write(ca)).says("left out 1")
    repo.refuses(1, "crl", "--check", "crl.pem").finds("crl-missing-issuer").says("Second")
    repo.cl(*write(second))
    assert not accepted(repo, ca, issued[1]) and not accepted(repo, second, gone)
    repo.cl("crl", "--check", "crl.pem")
