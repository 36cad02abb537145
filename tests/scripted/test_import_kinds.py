"""The records that Windows, Azure, Terraform and the CAs give."""

import base64
import csv
import io
import json
import shutil

import pytest
from harness import DATA, conda_tool, sha1
from pki import Authority

RECORDS = DATA / "records"
BEN = "654560220CD32D01E1D715239980D435ECB7315C"


def by_name(repo):
    return {item["name"]: item for item in repo.listed().values()}


def statuses(repo):
    return {name: item["status"] for name, item in by_name(repo).items()}


def sheet(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    ("name", "active", "revoked"),
    [
        ("pem-column.csv", "ana", "ben cy"),
        ("certutil.csv", "ana", "ben"),
        ("get-childitem.txt", "ana ben", ""),
        ("keyvault-list.json", "ana ben", ""),
        ("export-csv.csv", "ana ben", ""),
        ("gateway-powershell.json", "", "ben"),
        ("list.tfvars", "", "ben cy"),
        ("list.tfvars.json", "", "ben cy"),
        ("pki-rows-deleted", "ana dee server_x1", "ben cy hal"),
    ],
)
def test_each_kind(repo, name, active, revoked):
    active, revoked = active.split(), revoked.split()
    repo.cl("import", "--yes", RECORDS / name).says(
        f"In all: {len(active)} active, {len(revoked)} revoked"
    )
    assert statuses(repo) == dict.fromkeys(active, "active") | dict.fromkeys(revoked, "revoked")
    repo.cl("import", "--yes", RECORDS / name).says("already; nothing changed")


def test_it_shows_how_it_read_each_column_before_it_asks(repo):
    before = repo.ledger
    status, screen = repo.on_terminal(
        ["certledger", "import", RECORDS / "certutil.csv"], ("[y/N]", "n\n")
    )
    shown = screen.split("[y/N]")[0]
    assert "column 'Request Disposition' is the status" in shown and "1 active, 1 revoked" in shown
    assert (status, repo.ledger) == (1, before)


def test_a_columns_dates_settle_each_other_or_are_refused(repo):
    text = (RECORDS / "export-csv.csv").read_text()
    unsettled = text.replace("6/20/", "6/2/")
    repo.refuses(2, "import", "-", stdin=unsettled).says("ambiguous", "--column ignore=NotAfter")
    repo.cl("import", "--yes", "-", "--column", "ignore=NotAfter", stdin=unsettled)
    assert "expires" not in by_name(repo)["ben"]
    repo.cl("import", "--yes", "-", stdin=text)
    assert by_name(repo)["ben"]["expires"] == "2036-03-04T22:30:00Z"


def test_a_column_of_certificates(repo, ca):
    ana, ben = ca.issue("ana"), ca.issue("ben")
    for rows, words in [
        (
            [("name", "thumbprint", "pem"), ("ana", ben.sha1, ana.pem)],
            "not that of its certificate",
        ),
        ([("name", "pem"), ("ana", ana.pem), ("cy", "")], "has no certificate"),
        ([("ana", "revoked", ana.pem)], "no heading"),
    ]:
        repo.refuses(2, "import", "-", stdin=sheet(*rows)).says(words)
    dump = f"Row 1:\n  Request Disposition: 0x15 (21) -- Revoked\n{ben.pem}"
    repo.refuses(2, "import", "-", stdin=dump).says("line 2 says 'revoked'")
    table = sheet(
        ("Status", "Data", "Key"),
        ("active", ana.pem + ca.path.read_text(), ana.key.read_text()),
        ("revoked", ben.pem, ben.key.read_text()),
    )
    repo.cl("import", "--yes", "-", stdin=table).says(
        "'Data' is the certificate", "not used: 'Key'"
    )
    assert statuses(repo) == {"ana": "active", "ben": "revoked"}
    assert by_name(repo)["ben"]["serial"] == ben.serial


def test_key_vaults_show_has_the_certificate(repo, ca):
    ana = ca.issue("ana")
    body = "".join(ana.pem.splitlines()[1:-1])
    shown = {
        "attributes": {"enabled": True},
        "cer": body,
        "name": "vpn-ana",
        "policy": {"attributes": {"enabled": True}},
        "x509Thumbprint": base64.b64encode(bytes.fromhex(ana.sha1)).decode(),
        "x509ThumbprintHex": ana.sha1,
    }
    repo.cl("import", "--yes", "-", stdin=json.dumps(shown))
    assert by_name(repo)["vpn-ana"].items() >= {"serial": ana.serial, "status": "active"}.items()


@pytest.mark.parametrize("missing", ["crl.pem", "index.txt", "the folder"])
def test_any_source_in_a_ca_directory_that_says_revoked_wins(repo, world, missing):
    pki = shutil.copytree(RECORDS / "pki-rows-deleted", world / "pki")
    if missing == "the folder":
        for path in (pki / "revoked/certs_by_serial").iterdir():
            path.rename(pki / "issued" / path.name)
    else:
        (pki / missing).unlink()
    repo.cl("import", "--yes", pki)
    found = by_name(repo)
    assert {name for name in found if found[name]["status"] == "revoked"} == {"ben", "cy", "hal"}
    assert found["ben"]["reason"] == ("unspecified" if missing == "crl.pem" else "keyCompromise")


@pytest.mark.parametrize("between", ["\r", ""])
def test_rows_of_an_index_that_run_together_are_refused(repo, ca, between):
    rows = [f"R\t490101000000Z\t260101000000Z\t{n}\tunknown\t/CN=user{n}" for n in ("5E", "7A")]
    index = repo.write("../index.txt", between.join(rows) + "\n")
    repo.refuses(2, "import", index, ca.path).says("line 1", "several rows")
    index.write_bytes("\r\n".join(rows).encode())
    repo.cl("import", "--yes", index, ca.path)
    assert [entry["serial"] for entry in repo.log("user7A")] == ["7A"]


def test_a_damaged_crl_in_a_ca_directory_is_not_passed_over(repo, world):
    pki = shutil.copytree(RECORDS / "pki-rows-deleted", world / "pki")
    for content in ((pki / "crl.pem").read_text()[:300], ""):
        (pki / "crl.pem").write_text(content)
        repo.refuses(2, "import", pki).says("crl.pem", "CRL")


def test_a_crl_is_matched_by_issuer_and_serial(repo, world):
    ca = Authority(world.at("ca"))
    ana, ben, cy, dee = (ca.issue(name) for name in ("ana", "ben", "cy", "dee"))
    ca.place.write("index.txt", "")
    ca.place.write(
        "ca.cnf",
        "[ca]\ndefault_ca=c\n[c]\ndatabase=index.txt\ndefault_md=sha256\ncrl_extensions=e\n[e]\nauthorityKeyIdentifier=keyid\n",
    )
    signing = ["ca", "-config", "ca.cnf", "-cert", ca.path, "-keyfile", ca.key]
    for certificate in (ben, cy, dee):
        ca.openssl(*signing, "-revoke", certificate, "-crl_reason", "superseded")
    ca.openssl(*signing, "-gencrl", "-crldays", "1", "-out", "crl")
    ca.openssl("crl", "-in", "crl", "-outform", "der", "-out", "der")
    # Another CA of the same name has used dee's serial.
    twin = Authority(world.at("twin"))
    twin.openssl(
        *("x509", "-req", "-in", ana.csr, "-CA", twin.path, "-CAkey", twin.key, "-out", "eve"),
        *(
            "-set_serial",
            "0x" + dee.serial,
            "-subj",
            "/CN=eve",
            "-extfile",
            ca.place / "extensions",
        ),
    )

    repo.refuses(2, "import", ca.place / "der", "--skip-serials").says(
        "3 serials", ben.serial, "certificates' files"
    )
    repo.cl("add", ben, twin.place / "eve")
    result = (
        repo.cl("import", "--yes", ca.place / "der", ana, cy, "--skip-serials")
        .finds("unmatched-serial")
        .says("1 serial ", dee.serial)
    )
    assert "To record as active: cy" not in result.text
    assert statuses(repo) == {"ana": "active", "ben": "revoked", "cy": "revoked", "eve": "active"}
    assert by_name(repo)["ben"]["reason"] == "superseded"
    assert (
        "warning"
        not in repo.cl("import", "--yes", "-", stdin=(ca.place / "crl").read_text() + dee.pem).text
    )
    assert repo.emitted() == {ben.sha1, cy.sha1, dee.sha1}


def test_a_states_clients_are_not_passed_over_in_silence(repo):
    state = DATA / "terraform-cases/states/noop.pull.json.gz"
    for _ in range(2):
        result = (
            repo.cl("import", "--yes", state).finds("passed-over").says("alice", "certledger adopt")
        )
        assert "has all" not in result.text
    repo.cl("sync", state, "--yes")
    assert "warning" not in repo.cl("import", "--yes", state).says("has all").text


@pytest.mark.parametrize("form", ["json", "hcl"])
@pytest.mark.parametrize("shape", ["list", "map", "thumbprints", "module"])
def test_our_own_tfvars_come_back(team, shape, form):
    written = team.cl("tfvars", "-o", "-", "--shape", shape, "--format", form).out
    other = team.using(CERTLEDGER_FILE="other.toml")
    other.cl("init")
    other.cl("import", "--yes", "-", stdin=written)
    assert statuses(other) == {sha1(1)[:8] if shape == "thumbprints" else "alice": "revoked"}


def test_other_hcl_comes_through_terraform_console(repo, world):
    conda_tool("terraform")
    module = world.at("module")
    source = module.write(
        "main.tf", f'locals {{\n  NAME = {{ for name in ["ben"] : name => "{BEN}" }}\n}}\n'
    )
    hint = repo.refuses(2, "import", source).says("it is HCL").err.split("echo ")[1]
    module.using(CERTLEDGER_FILE=repo / "ledger.toml", CHECKPOINT_DISABLE=1).run(
        "sh", "-c", f"echo {hint.strip()} --yes"
    )
    assert statuses(repo) == {"ben": "revoked"}


def test_a_bare_array_of_everyone_meets_the_mass_guard(repo):
    everyone = [{"name": f"user{number}", "thumbprint": sha1(number)} for number in range(1, 6)]
    repo.cl("import", "--yes", "-", stdin=sheet(*(item.values() for item in everyone)))
    repo.refuses(1, "import", "-", stdin=json.dumps(everyone)).finds("mass-revocation").says(
        "5 of 5", "--allow-mass-revoke"
    )
    repo.cl("import", "--yes", "-", "--allow-mass-revoke", stdin=json.dumps(everyone))
    assert len(repo.emitted()) == 5
