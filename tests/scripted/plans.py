"""Small plans and states in Terraform's JSON, and certificates that are quick to make."""

import base64
import datetime
import itertools
import json
import re
from dataclasses import dataclass, field

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ed25519
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

CLIENT, SERVER = ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH
SERIALS = itertools.count(1)


def now(**offset):
    return datetime.datetime.utcnow().replace(microsecond=0) + datetime.timedelta(**offset)


def name_of(name):
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def key_usage(signs):
    return x509.KeyUsage(True, False, False, False, False, signs, signs, False, False)


class Cert:
    """A certificate and its key. With no issuer it is self-signed."""

    def __init__(self, name, issuer=None, *, ca=False, signs=None, uses=(CLIENT,), **more):
        self.name, self.issuer = name, issuer
        self.key = more.get("key") or ed25519.Ed25519PrivateKey.generate()
        signer = issuer or self
        signs = ca if signs is None else signs
        builder = x509.CertificateBuilder(
            name_of(signer.name),
            name_of(name),
            self.key.public_key(),
            next(SERIALS),
            now(days=more.get("since", -1)),
            now(days=more.get("days", 365)),
        )
        extensions = [x509.BasicConstraints(ca, None), key_usage(signs)]
        if signs:
            extensions.append(x509.SubjectKeyIdentifier.from_public_key(self.key.public_key()))
        elif uses:
            extensions.append(x509.ExtendedKeyUsage(uses))
        if issuer and more.get("key_id", True):
            key = issuer.key.public_key()
            extensions.append(x509.AuthorityKeyIdentifier.from_issuer_public_key(key))
        for extension in extensions:
            builder = builder.add_extension(extension, critical=False)
        made = builder.sign(signer.key, None)
        self.pem = made.public_bytes(serialization.Encoding.PEM).decode()
        self.base64 = base64.b64encode(made.public_bytes(serialization.Encoding.DER)).decode()
        self.sha1 = made.fingerprint(hashes.SHA1()).hex().upper()

    def issue(self, name, **options):
        return Cert(name, self, **options)

    def request(self):
        builder = x509.CertificateSigningRequestBuilder().subject_name(name_of(self.name))
        return builder.sign(self.key, None).public_bytes(serialization.Encoding.PEM).decode()

    def private_pem(self):
        form = serialization.PrivateFormat.PKCS8
        encoding = serialization.Encoding.PEM
        return self.key.private_bytes(encoding, form, serialization.NoEncryption()).decode()

    def file(self, place):
        return place.write(f"{self.sha1}.pem", self.pem)


def root(name="Root", **options):
    return Cert(name, ca=True, **options)


@dataclass
class Resource:
    address: str
    before: dict | None
    actions: tuple = ("no-op",)
    after: dict | None = None
    unknown: dict = field(default_factory=dict)
    previous: str | None = None

    def head(self):
        kind = re.sub(r"\[.*?\]", "", self.address).split(".")[-2]
        return {"address": self.address, "mode": "managed", "type": kind}

    def does(self, *actions, after=None, unknown=None, previous=None):
        return Resource(self.address, self.before, actions, after, unknown or {}, previous)

    def becomes(self, other, unknown=None):
        return self.does("update", after=other.before, unknown=unknown)

    def renews(self, **after):
        return self.does("delete", "create", after=after, unknown={"cert_pem": True})

    def change(self):
        after = self.before if self.actions == ("no-op",) else self.after
        change = {"actions": self.actions, "before": self.before, "after": after}
        moved = {"previous_address": self.previous} if self.previous else {}
        return self.head() | moved | {"change": change | {"after_unknown": self.unknown}}


def created(address, unknown=None, **after):
    return Resource(address, None, ("create",), after, unknown or {})


def held(cert, address=None, attribute="cert_pem"):
    address = address or f'tls_locally_signed_cert.user["{cert.name}"]'
    return Resource(address, {attribute: cert.pem})


def authority(cert, name="ca"):
    return held(cert, f"tls_self_signed_cert.{name}")


def in_key_vault(cert, **values):
    values = {"certificate_data_base64": cert.base64, "certificate": [{"contents": "a"}]} | values
    return Resource(f"azurerm_key_vault_certificate.{cert.name}", values)


def gateway(roots, listed=(), name="vpn", types=("Certificate",), **more):
    configuration = {
        "root_certificate": [
            {"name": "root", "public_cert_data": getattr(each, "base64", each)} for each in roots
        ],
        "revoked_certificate": [
            {"name": "entry", "thumbprint": getattr(each, "sha1", each)} for each in listed
        ],
        "vpn_auth_types": list(types),
    }
    values = {"id": f"/gateways/{name}", "vpn_client_configuration": [configuration | more]}
    return Resource(f"azurerm_virtual_network_gateway.{name}", values)


def values_of(resources):
    present = [each.head() | {"values": each.before} for each in resources if each.before]
    return {"root_module": {"resources": present}}


def shown(*resources):
    """`terraform show -json`, for a state."""
    return json.dumps({"format_version": "1.0", "values": values_of(resources)})


def pulled(*resources, serial=1, lineage="ours"):
    """`terraform state pull`"""
    found = []
    for each in resources:
        pattern = r'(?:(module\.\w+)\.)?(\w+)\.(\w+)(?:\["(.*)"\])?'
        module, kind, name, key = re.fullmatch(pattern, each.address).groups()
        instance = {"index_key": key, "attributes": each.before}
        found.append({"mode": "managed", "type": kind, "name": name, "instances": [instance]})
        found[-1] |= {"module": module} if module else {}
    return json.dumps({"version": 4, "serial": serial, "lineage": lineage, "resources": found})


def plan(*resources, minutes=1, **more):
    return json.dumps(
        {
            "format_version": "1.2",
            "timestamp": now(minutes=minutes).isoformat() + "Z",
            "prior_state": {"values": values_of(resources)},
            "resource_changes": [each.change() for each in resources],
        }
        | more
    )


def sync(place, text, *flags):
    return place.cl("sync", "-", "--yes", *flags, stdin=text)


def gate(place, text, *flags):
    result = place.cl("check-plan", "-", "--format", "json", *flags, stdin=text, status=None)
    assert result.status == (1 if result.codes() else 0), result.text
    return result
