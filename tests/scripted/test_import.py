"""Adopting the records that people already keep."""

import json
import shutil

import pytest
from harness import DATA, sha1

INPUTS = DATA / "inputs"
A, B = "2AD03B27D5A8EB5BFD43FEC5F6CB3130BB760508", "7A91EF43E0B979403D3AB453CA9C0E3B2417B909"


def imports_once(repo, *words, **options):
    before = repo.ledger
    repo.cl("import", *words, "--dry-run", **options).says("To ")
    assert repo.ledger == before
    repo.cl("import", "--yes", *words, **options)
    after = repo.ledger
    repo.cl("import", "--yes", *words, **options).says("nothing changed")
    assert repo.ledger == after
    return {item["name"]: item for item in repo.listed().values()}


def test_easy_rsa(repo, world):
    pki = world.at("easy-rsa").using(EASYRSA_BATCH=1, EASYRSA_ALGO="ec")
    for words in (
        ["init-pki"],
        ["build-ca", "nopass"],
        *(["build-client-full", name, "nopass"] for name in ("alice", "bob", "carol")),
        ["revoke", "bob", "keyCompromise"],
        ["revoke", "carol"],
    ):
        pki.run("/usr/share/easy-rsa/easyrsa", *words)
    index = pki / "pki/index.txt"
    lines = [line.split("\t") for line in index.read_text().splitlines()]
    lines[1][2] = "250102030405Z,keyCompromise"
    index.write_text("".join("\t".join(line) + "\n" for line in lines))
    found = imports_once(repo, pki.path)
    assert [(item["status"], item.get("reason"), item["external"]) for item in found.values()] == [
        ("active", None, True),
        ("revoked", "keyCompromise", True),
        ("revoked", "unspecified", True),
    ]
    assert found["bob"]["revoked_at"] == "2025-01-02T03:04:05Z"
    assert (
        found["alice"]["thumbprint"]
        == pki.cl("inspect", "pki/issued/alice.crt", "--format", "json").json[0]["thumbprint"]
    )


def test_a_serial_is_no_thumbprint(repo, world):
    repo.refuses(2, "import", INPUTS / "index.txt").says("line 1", "1A", "missing certificates")
    result = repo.cl("import", INPUTS / "index.txt", INPUTS / "wren.pem", "--dry-run")
    result.finds("serial-only").says(
        "by its serial alone: wren (serial 1B)", "an Azure gateway cannot"
    )
    demo = world.at("demoCA")
    demo.write("index.txt", (INPUTS / "index.txt").read_text().splitlines()[0] + "\r\n")
    shutil.copy(INPUTS / "wren.pem", demo.at("newcerts") / "1A.pem")
    assert imports_once(repo, demo.path)["wren"]["thumbprint"] == A


LISTED = [{"name": "r1", "thumbprint": A.lower()}]


@pytest.mark.parametrize(
    "content",
    [
        (INPUTS / "arm-nested.json").read_text(),
        json.dumps({"vpnClientConfiguration": {"vpnClientRevokedCertificates": LISTED}}).encode(
            "utf-16"
        ),
        json.dumps(
            [
                {"vpnClientConfiguration": None},
                {"vpnClientConfiguration": {"vpnClientRevokedCertificates": LISTED}},
            ]
        ),
        json.dumps({"value": [{"properties": {"vpnClientRevokedCertificates": LISTED}}]}),
    ],
    ids=["arm", "az", "az list", "vwan"],
)
def test_a_gateways_list(repo, content):
    assert imports_once(repo, "-", stdin=content)["r1"]["external"]
    assert repo.emitted() == {A}


def test_a_gateway_in_terraforms_state(repo):
    (item,) = imports_once(repo, DATA / "terraform-cases/states/noop.pull.json.gz").values()
    assert (item["status"], item["external"]) == ("revoked", False)
    repo.refuses(2, "import", INPUTS / "arm-flat.json").says("r1", "revokes nothing")
    repo.refuses(2, "import", "-", stdin="{}").says("no gateway")


SHEETS = {
    "comma": f"name,thumbprint,status\nZoë X,{A},revoked\nbob,{B},active\n",
    "german": f"sep=;\r\nVPN 2026;;\r\n;;\r\nStatus;Common Name;SHA-1 Thumbprint\r\nRevoked;Zoë X;{A}\r\n;;\r\nValid;bob;{B}\r\n".encode(
        "cp1252"
    ),
    "unicode text": f'User\tCertificate thumbprint\tRevoked?\n"Zoë X"\t\u200e{bytes.fromhex(A).hex(" ")}\tyes\nbob\t{B}\t\n'.encode(
        "utf-16"
    ),
    "dates": f'CN,SHA1,Revoked on,Notes\rZoë X,="{A}",31.01.2025,"two\rlines, ""quoted"""\rbob,{B},,\r'.encode(
        "utf-8-sig"
    ),
}


@pytest.mark.parametrize("name", SHEETS)
def test_spreadsheets(repo, name):
    found = imports_once(repo, "-", stdin=SHEETS[name])
    assert {name: (item["thumbprint"], item["status"]) for name, item in found.items()} == {
        "Zoë X": (A, "revoked"),
        "bob": (B, "active"),
    }


@pytest.mark.parametrize(
    "content",
    [
        f"# staff\nAnn Lee  {A}\n\n{B} bob\n",
        f"Ann Lee,{A}\nbob,{B}",
        f"Staff\nAnn Lee\t{bytes.fromhex(A).hex(':')}\nbob\t{B}\n",
    ],
)
def test_plain_lists(repo, content):
    repo.cl("import", "--yes", "-", stdin=content).says("ACTIVE", "--revoked")
    assert {item["name"]: thumbprint for thumbprint, item in repo.listed().items()} == {
        "Ann Lee": A,
        "bob": B,
    }
    imports_once(repo, "-", "--revoked", "--allow-mass-revoke", stdin=content)
    assert repo.emitted() == {A, B}


def test_a_row_with_no_name_goes_by_its_thumbprint(repo):
    repo.cl("import", "--yes", "-", stdin=f"name,thumbprint,status\nann,{A},active\n,{B},revoked\n")
    assert repo.emitted() == {B}
    assert repo.listed()[B]["name"] == B[:8]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (f"bob,{B[:-1]},active,", "39 hex digits"),
        ("bob,,active,", "0 hex digits"),
        (f"bob,{B},gone?,", "no status"),
        (f"bob,{B},,", "does not say"),
        (f"bob,{B},revoked,01/02/2025", "ambiguous"),
        (f"bob,{B},active,2025-01-01", "both"),
        (f'"bob,{B},active,', "never closed"),
    ],
)
def test_a_row_that_cannot_be_used_stops_everything(repo, row, words):
    repo.refuses(
        2, "import", "-", stdin=f"name,thumbprint,status,revoked at\nann,{A},active,\n\n{row}\n"
    ).says("line 4", words)


def test_a_bad_first_row_is_no_title(repo):
    repo.refuses(2, "import", "-", stdin=f"ann,1.2E+39\nbob,{B}\n").says("line 1")


def test_our_own_csv_comes_back(team):
    team.add("=1+1", 3)
    other = team.using(CERTLEDGER_FILE="other.toml")
    other.cl("init")
    other.cl("import", "--yes", "-", stdin=team.cl("list", "--format", "csv").out)
    assert [item | {"external": False} for item in other.listed().values()] == list(
        team.listed().values()
    )


def test_another_ledger(repo):
    found = imports_once(repo, DATA / "vectors/plain.toml")
    assert (
        found["alice"].items()
        >= {"note": "left the team", "revoked_at": "2026-03-01T09:04:00Z", "serial": "1F3A"}.items()
    )
    repo.refuses(1, "import", DATA / "vectors/edited.toml")


def test_a_long_import_asks_once(repo, world):
    key = repo.key("locked", passphrase="open sesame")
    repo.cl("signer", "add", "locked", f"{key}.pub")
    rows = world.write(
        "rows", "".join(f"user{number},{sha1(number)}\n" for number in range(1, 1001))
    )
    status, screen = repo.on_terminal(
        ["certledger", "import", rows, "--key", key],
        ("[y/N]", "y\n"),
        ("passphrase", "open sesame\n"),
    )
    assert (status, screen.count("passphrase"), len(repo.listed())) == (0, 1, 1000)


def test_a_slow_step_shows_progress(repo, world):
    issued = world.at("issued")
    export = ["pkcs12", "-export", "-nokeys", "-passout", "pass:lab"]
    issued.run("openssl", *export, "-in", INPUTS / "wren.pem", "-out", "a.pfx")
    shutil.copy(INPUTS / "wren.pem", issued / "b.pem")
    # Progress appears after a second, which the first file's password takes to arrive.
    script = (
        "mkfifo ../password; (sleep 1.2; echo lab) > ../password & "
        "certledger import ../issued --password-file ../password --dry-run"
    )
    status, screen = repo.on_terminal(["sh", "-c", script])
    assert status == 0 and "reading certificates: 1 of 2" in screen
