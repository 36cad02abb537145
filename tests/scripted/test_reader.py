"""One certificate is one entry, however it is spelt."""

import base64
import datetime
import hashlib
import json
import ssl
import textwrap
import urllib.parse

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.name import _ASN1Type
from harness import DATA

INPUTS = DATA / "inputs"
WREN = "2AD03B27D5A8EB5BFD43FEC5F6CB3130BB760508"
PEM = (INPUTS / "wren.pem").read_text()
DER = ssl.PEM_cert_to_DER_cert(PEM)
B64 = base64.b64encode(DER).decode()
SPELLINGS = {
    **{
        name: (INPUTS / name).read_bytes()
        for name in ("no-final-newline.pem", "der.cer", "base64-of-pem.txt")
    },
    "crlf": PEM.replace("\n", "\r\n"),
    "cr": PEM.replace("\n", "\r"),
    "indented": textwrap.indent(PEM, "\t  "),
    "unwrapped": f"-----BEGIN CERTIFICATE-----\n{B64}\n-----END CERTIFICATE-----",
    "flat": PEM.replace("\n", " "),
    "joined twice": PEM.replace("\n", "") * 2,
    "old label": PEM.replace("CERTIFICATE", "X509 CERTIFICATE"),
    "prose": f"Hello -- here it is, 100% new:\n{PEM}-- \nBye",
    "quoted mail": textwrap.indent(PEM, "> "),
    "bom": PEM.encode("utf-8-sig"),
    "utf16": PEM.encode("utf-16"),
    "utf16be": PEM.encode("utf-16-be"),
    "json": json.dumps(PEM),
    "json twice": json.dumps(json.dumps({"pem": PEM.replace("\n", "\r\n")})),
    "json escapes": json.dumps(PEM).replace("/", "\\/").replace("+", "\\u002B"),
    "heredoc": f"cert = <<EOT\n{PEM}\nEOT\n",
    "url": urllib.parse.quote(PEM),
    "nbsp": PEM.replace(" ", "\u00a0"),
    "dashes": PEM.replace("-----", "\u2014\u2014-"),
    "der newline": DER + b"\r\n",
    "base64": B64,
    "base64 wrapped": textwrap.fill(B64, 76),
    "base64 quoted": f'"{B64}"\n',
    "hex": DER.hex(),
    "hex colons": DER.hex(":").upper(),
    "base64 of utf16": base64.b64encode(PEM.encode("utf-16")),
    "ovpn": f"client\n# <cert> is below\n<ca>\n{(INPUTS / 'ca.pem').read_text()}</ca>\n<cert>\n{PEM}</cert>\n",
}


def found(place, content, *flags):
    return [
        item.get("thumbprint")
        for item in place.cl("inspect", "-", "--format", "json", *flags, stdin=content).json
    ]


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings(world, name):
    assert world.cl("inspect", "-", "--format", "pem", stdin=SPELLINGS[name]).out == PEM


@pytest.mark.parametrize(
    "content",
    [
        PEM[:-30],
        PEM + PEM[:300],
        PEM + "-----BEG",
        PEM[40:],
        PEM.replace("MII", "M!I"),
        DER[:-1],
        DER + DER[:50],
        "hello",
        "",
    ],
    ids=range(9),
)
def test_damage_is_never_passed_over(world, content):
    world.at("empty").refuses(2, "inspect", "-", stdin=content).says("standard input")


def test_bundles(repo, ca):
    alice = ca.issue("alice")
    pkcs7 = ["crl2pkcs7", "-nocrl", "-certfile", ca.path, "-certfile", alice]
    bundles = [
        alice.key.read_text() + ca.path.read_text() + alice.pem,
        alice.pem + alice.key.read_text(),
        ca.openssl(*pkcs7).raw,
        ca.openssl(*pkcs7, "-outform", "DER").raw,
        ca.openssl("x509", "-in", alice, "-text", "-trustout", "-addtrust", "clientAuth").raw,
    ]
    for bundle in bundles:
        assert alice.sha1 in found(repo, bundle)
        repo.cl("add", "-", stdin=bundle)
    assert len(repo.log()) == 2


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-legacy"],
        ["-certpbe", "PBE-SHA1-3DES", "-keypbe", "PBE-SHA1-3DES", "-macalg", "sha1"],
        ["-certpbe", "NONE"],
        ["-nomac", "-certpbe", "AES-256-CBC"],
        ["-legacy", "-certpbe", "PBE-SHA1-RC4-128"],
    ],
    ids=["aes", "rc2", "3des", "plain certificates", "no mac", "rc4"],
)
def test_pkcs12(repo, world, ca, flags):
    """The ciphers that Windows, macOS and Firefox choose, written by openssl."""
    alice = ca.issue("alice")
    export = ["pkcs12", "-export", "-in", alice, "-inkey", alice.key, "-certfile", ca.path, *flags]
    assert alice.sha1 in found(repo, ca.openssl(*export, "-passout", "pass:").raw)
    file = world.write("export", ca.openssl(*export, "-passout", "pass:pässword").raw)
    repo.refuses(2, "add", file).says("--password-file")
    repo.using(CERTLEDGER_PASSWORD="wrong").refuses(2, "add", file).says("password does not open")
    repo.cl("add", file, "--password-file", world.write("password", "pässword\r\n"))
    assert list(repo.listed()) == [alice.sha1]
    assert alice.sha1 in found(
        repo.using(CERTLEDGER_PASSWORD="pässword"), base64.b64encode(file.read_bytes())
    )
    status, screen = repo.on_terminal(["certledger", "inspect", file], ("Password", "pässword\n"))
    assert status == 0 and alice.sha1 in screen and "pässword" not in screen


@pytest.mark.parametrize(
    ("name", "kind", "kept"),
    [
        ("東京", _ASN1Type.BMPString, "東京"),
        ("Ωmega", _ASN1Type.UTF8String, "Ωmega"),
        ("😀", _ASN1Type.UniversalString, "😀"),
        ("plain", _ASN1Type.T61String, "plain"),
        ("a@b", _ASN1Type.IA5String, "a@b"),
        ("A B", _ASN1Type.PrintableString, "A B"),
        ("a\n\x1b\u202e\x00b", _ASN1Type.UTF8String, "a\\0A\\1B\\E2\\80\\AE\\00b"),
    ],
)
def test_names_in_any_string_type(repo, name, kind, kept):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime(2026, 1, 1)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name, kind)])
    certificate = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now, now).sign(
        key, hashes.SHA256()
    )
    repo.cl("add", "-", stdin=certificate.public_bytes(serialization.Encoding.DER))
    (item,) = repo.listed().values()
    assert (item["name"], item["subject"]) == (kept, f"CN={kept}")


def test_a_punctuated_name(repo):
    repo.cl("add", INPUTS / "punctuated-name.pem")
    repo.revoke("Zoë (ops) / laptop #2")
    assert (
        repo.cl("tfvars", "-o", "-")
        .json["revoked_certificates"][0]["name"]
        .startswith("Zo-ops-laptop-2-")
    )


def test_thumbprints_as_pasted(repo):
    def text(name):
        return (INPUTS / f"thumbprint-{name}.txt").read_bytes().decode()

    def add(typed):
        return ["add", "--name", "wren", "--thumbprint", typed]

    repo.refuses(2, *add(text("mangled"))).says("'?' at position 1")
    repo.refuses(2, *add(text("41-digits"))).says("41 hex digits")
    repo.refuses(2, *add(text("sha256"))).says("SHA-256", "SHA-1")
    repo.cl("add", INPUTS / "wren.pem")
    line = repo.run("openssl", "x509", "-noout", "-fingerprint", "-sha1", stdin=PEM).out
    for typed in (text("windows"), text("sha256"), line, WREN.lower(), f"\ufeff{WREN}\u200b"):
        repo.cl(*add(typed)).says("already recorded")
        repo.cl("revoke", typed, "--dry-run").says(WREN)
    repo.refuses(2, "revoke", text("41-digits"), "--yes").says("41")
    repo.refuses(2, "revoke", text("mangled"), "--yes").says("position")
    repo.revoke(INPUTS / "thumbprint-windows.txt")
    assert repo.emitted() == {WREN}


def test_inspect(repo, world):
    (item,) = world.cl("inspect", INPUTS / "der.cer", "--format", "json").json
    assert (
        item.items()
        >= {
            "kind": "certificate",
            "thumbprint": WREN,
            "sha256": hashlib.sha256(DER).hexdigest(),
            "serial": "1A",
            "subject": "CN=wren",
            "issuer": "CN=lab-root",
        }.items()
    )
    assert "status" not in item
    repo.refuses(2, "add", INPUTS / "wren.csr").says("request")
    repo.cl("add", INPUTS / "wren.pem")
    repo.cl("inspect", INPUTS / "wren.pem").says("active", WREN, "2029-03-29")
    (request,) = repo.cl("inspect", INPUTS / "old-label.csr", "--format", "json").json
    assert (request["kind"], request["certificates"][0]["thumbprint"]) == ("request", WREN)
    for first, second, status in (
        ("wren.pem", "der.cer", 0),
        ("wren.csr", "old-label.csr", 0),
        ("wren.pem", "wren.csr", 1),
        ("wren.pem", "ca.pem", 1),
        ("wren.pem", "index.txt", 2),
    ):
        world.cl("inspect", "--same", INPUTS / first, INPUTS / second, status=status)
