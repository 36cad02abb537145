"""AWS Client VPN, with the real `aws` and the real provider against a mock of the API."""

import json

import pytest
from aws_mock import OVERRIDE, REGION, Aws
from test_crl import crl_by_openssl, serials_in
from test_crl_gateways import Example


@pytest.fixture
def aws():
    with Aws() as mock:
        yield mock


def refused(place, aws, certificates):
    """Those that a verifier refuses, given the one endpoint's CRL and CA."""
    ((name, endpoint),) = aws.endpoints.items()
    trust = aws.certificates[endpoint["serverCertificateArn"]] + aws.crls[name]
    check = ["openssl", "verify", "-crl_check", "-CAfile", place.write("../trust.pem", trust)]
    said = {who: place.run(*check, stdin=pem, status=None) for who, pem in certificates.items()}
    return {who for who, each in said.items() if each.status and each.says("certificate revoked")}


@pytest.mark.slow_terraform
def test_the_example(repo, aws):
    vpn = Example(aws.reach(repo), "aws-client-vpn", ["alice", "bob", "carol"])
    place = vpn.place
    place.write("mock_override.tf", OVERRIDE.format(url=aws.url))
    vpn.run("init")
    vpn.run("validate")
    (place / "network.tf").unlink()
    deployed = vpn.deploy()
    assert "warning" not in deployed.err and "undeclared" not in deployed.text
    assert aws.imports() == 0
    certificates = vpn.output("certificates")
    for name in certificates:
        aws.connect(name)

    vpn.users(bob=0)
    vpn.deploy().says("bob")
    assert refused(place, aws, certificates) == {"bob"}
    assert aws.connected() == {"alice", "carol"}
    assert aws.imports() == 1

    # Someone revokes a serial by hand, and then the endpoint is replaced.
    (name,) = aws.endpoints
    (ca,) = vpn.instances("tls_self_signed_cert", "ca")
    files = [
        place.write(f"../{key}", ca["attributes"][key]) for key in ("cert_pem", "private_key_pem")
    ]
    aws.crls[name] = crl_by_openssl(place.at("../by-hand"), *files, ["5EED"])
    place.refuses(1, "plan", "--check").finds("crl-stale").says("bob")
    vpn.deploy("--", "-replace=aws_ec2_client_vpn_endpoint.vpn").finds(
        "unrecorded-revocation"
    ).says("5EED")
    (name,) = aws.endpoints
    assert refused(place, aws, certificates) == {"bob"}
    assert "5EED" in serials_in(place, aws.crls[name])

    place.commit()
    place.cl("adopt", "--write", "--yes").says("AWS Client VPN")
    assert name in (place / ".certledger.toml").read_text()
    assert [entry["serial"] for entry in place.log("5EED")] == ["5EED"]
    imports = aws.imports()
    assert "warning" not in place.cl("plan", "--check").err
    assert aws.imports() == imports


def test_enforcing_with_no_terraform(repo, ca, aws):
    name = aws.create({})
    place = aws.reach(repo)
    arn = f"arn:aws:ec2:{REGION}:000000000000:client-vpn-endpoint/{name}"
    place.write(".certledger.toml", f'gateway-id = ["{arn}"]\n')
    ana, ben = ca.issue("ana"), ca.issue("ben")
    place.cl("add", ana, ben)
    place.revoke("ana")
    enforce = ["enforce", "--ca", ca.path, "--ca-key", ca.key]
    aws.crls[name] = old = crl_by_openssl(place.at("../by-hand"), ca.path, ca.key, ["0A"])

    place.cl("enforce", status=1).finds("crl-no-key").says("--ca-key")
    aws.failing["ImportClientVpnClientCertificateRevocationList"] = "UnauthorizedOperation"
    place.cl(*enforce, status=1).finds("no-permission").says(
        "ec2:ImportClientVpnClientCertificateRevocationList"
    )
    assert aws.crls[name] == old
    aws.failing.clear()

    # Another writer overwrites the import, which AWS first shows as pending.
    theirs = crl_by_openssl(place.at("../by-hand"), ca.path, ca.key, ["0A", "0B"])

    def overwrite():
        aws.crls[name], aws.pending = theirs, 1

    aws.after_import = overwrite
    for who in ("ana", "ben"):
        aws.connect(who)
    place.cl(*enforce).finds("unrecorded-revocation").says("ana", "serial 0B")
    assert serials_in(place, aws.crls[name]) == {"0A", "0B", ana.serial}
    assert aws.connected() == {"ben"}

    export = ["aws", "ec2", "export-client-vpn-client-certificate-revocation-list"]
    export += ["--client-vpn-endpoint-id", name, "--region", REGION]
    exported = place.run(*export).out
    assert json.loads(exported)["Status"]["Code"] == "active"
    place.cl("crl", "--check", "-", stdin=exported).says("is current")
    place.cl("import", "--yes", "-", ca.path, stdin=exported).finds("serial-only").says(
        "2 revocations"
    )
    imports = aws.imports()
    assert "warning" not in place.cl("check-gateway", "--ca", ca.path).text
    assert aws.imports() == imports

    full = [f"{0x100000 + number:X}" for number in range(20_000)]
    aws.crls[name] = crl_by_openssl(place.at("../by-hand"), ca.path, ca.key, full)
    place.cl(*enforce, status=1).finds("over-limit").says("20000")
    assert aws.imports() == imports

    aws.calls.clear()
    place.write(".certledger.toml", f'gateway-id = ["{arn.replace(REGION, "a.b/")}"]\n')
    assert place.cl(*enforce, status=None).status != 0
    assert aws.calls == []
