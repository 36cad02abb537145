"""A certificate from an ECDSA CA has a second encoding, which a list must hold too."""

import hashlib
import json
import re
import ssl

import pytest
from azure_api import NETWORK
from pki import Authority
from twins import other_encoding

VPN = f"{NETWORK}/virtualNetworkGateways/vpn"
NO_KEY_ID = "extendedKeyUsage=clientAuth\nauthorityKeyIdentifier=none\n"


def curved(world, curve="prime256v1"):
    return Authority(
        world.at(curve), "Curved Root", ["ec", "-pkeyopt", f"ec_paramgen_curve:{curve}"]
    )


def gateway_of(ca, listed=()):
    root = "".join(ca.path.read_text().splitlines()[1:-1])
    configuration = {
        "vpnClientRootCertificates": [{"name": "root", "properties": {"publicCertData": root}}],
        "vpnClientRevokedCertificates": [
            {"name": each, "properties": {"thumbprint": each}} for each in listed
        ],
    }
    return {"id": VPN, "name": "vpn", "properties": {"vpnClientConfiguration": configuration}}


def twin_of(ca, certificate):
    """The thumbprint of the other encoding, which openssl is seen to accept."""
    curve = ca.openssl("ec", "-in", ca.key, "-param_enc", "explicit", "-text", "-noout").out
    order = int(re.sub(r"[\s:]", "", curve.split("Order:")[1].split("Cofactor")[0]), 16)
    twin = other_encoding(ssl.PEM_cert_to_DER_cert(certificate.pem), order)
    ca.openssl("verify", "-CAfile", ca.path, stdin=ssl.DER_cert_to_PEM_cert(twin))
    return hashlib.sha1(twin).hexdigest().upper()


@pytest.mark.parametrize(
    "curve", ["prime256v1", "secp384r1", "secp521r1", "secp256k1", "brainpoolP256r1"]
)
def test_both_thumbprints_are_listed_and_count_towards_the_limit(repo, world, curve):
    ca = curved(world, curve)
    ann, bob = ca.issue("ann"), ca.issue("bob", extensions=NO_KEY_ID)
    assert "warning" not in repo.cl("add", ann).text
    repo.cl("add", "-", stdin=bob.pem + ca.path.read_text())
    repo.revoke("ann", "bob")
    assert repo.emitted() == {ann.sha1, twin_of(ca, ann), bob.sha1, twin_of(ca, bob)}
    repo.refuses(1, "tfvars", "--limit", "3").finds("over-limit")
    repo.cl("tfvars")
    repo.cl("import", "certledger.auto.tfvars.json").says("nothing changed")
    assert "warning" not in repo.cl("tfvars").text


def test_a_gateway_must_refuse_both_and_an_unknown_twin_is_no_pass(repo, world):
    ca = curved(world)
    ann = ca.issue("ann")
    twin = twin_of(ca, ann)

    def check(*listed, status):
        shown = json.dumps(gateway_of(ca, listed))
        return repo.cl("check-gateway", "-", stdin=shown, status=status)

    repo.cl("add", "--name", "ann", "--thumbprint", ann.sha1)
    repo.revoke("ann")
    check(ann.sha1, status=1).finds("ecdsa-ca")
    repo.cl("add", ann)
    check(ann.sha1, status=1).finds("missing-revocation")
    check(twin, status=1).finds("missing-revocation")
    assert "warning" not in check(ann.sha1, twin, status=0).text


def test_an_urgent_revocation_puts_both_on_the_gateway(repo, world, azure):
    ca = curved(world)
    ann = ca.issue("ann")
    azure.store(VPN, gateway_of(ca))
    repo.cl("add", ann)
    repo.write(".certledger.toml", f"gateway-id = {json.dumps(VPN)}\n")
    repo.commit()
    azure.sign_in(repo).cl("revoke", "ann", "--now", "--yes")
    assert set(azure.revoked()) == {ann.sha1, twin_of(ca, ann)}
