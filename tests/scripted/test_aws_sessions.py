"""Ending sessions on AWS, and the login that does it, with the real `aws`."""

import pytest
from aws_mock import REGION, Aws
from test_crl import serials_in

IMPORT = "ImportClientVpnClientCertificateRevocationList"


@pytest.fixture
def aws():
    with Aws() as mock:
        yield mock


@pytest.fixture
def vpn(repo, ca, aws):
    """An endpoint with no CRL, and a ledger with ana and ben."""
    repo.cl("add", ca.issue("ana"), ca.issue("ben"))
    repo.write(".certledger.toml", f'gateway-id = ["{aws.create({})}"]\n')
    return aws.reach(repo).using(AWS_REGION=REGION)


def test_a_termination_that_fails_is_no_success_and_spares_no_other(vpn, ca, aws):
    first, second, _, _ = (aws.connect(name) for name in ("ana", "ana", "ben", "ana"))
    aws.stubborn = {first: "failed-to-terminate", second: "InternalError"}
    vpn.revoke("ana")
    result = vpn.cl("enforce", "--ca", ca.path, "--ca-key", ca.key, status=1).finds("aws-failed")
    result.says("failed-to-terminate", first, second)
    statuses = [status for _, status, _ in aws.connections.values()]
    assert statuses == ["failed-to-terminate", "active", "active", "terminating"]


def test_an_endpoint_in_another_account_has_its_own_profile(vpn, ca, aws):
    (name,) = aws.endpoints
    aws.owners[name] = "second"
    keys = ["--ca", ca.path, "--ca-key", ca.key]
    vpn.revoke("ana")
    vpn.cl("enforce", *keys, status=3).finds("aws-failed").says("aws-profile")

    settings = (vpn / ".certledger.toml").read_text()
    for bad in ("second", f"{name}=--debug", f"{name}=file://x", f"{name}=a b", f"{name}="):
        vpn.write(".certledger.toml", f'{settings}aws-profile = ["{bad}"]\n')
        vpn.refuses(2, "enforce", *keys).says("aws-profile")
    vpn.write(".certledger.toml", f'{settings}aws-profile = ["{name}=second"]\n')
    profile = "[second]\naws_access_key_id = second\naws_secret_access_key = dummy\n"
    vpn.at("../home/.aws").write("credentials", profile)
    vpn.cl("enforce", *keys)
    assert len(serials_in(vpn, aws.crls[name])) == 1

    aws.failing["TerminateClientVpnConnections"] = "UnauthorizedOperation"
    result = vpn.cl("check", "--verbose", *keys, status=1).finds("no-permission")
    result.says("ec2:TerminateClientVpnConnections", "--profile=second", "DryRunOperation")
    assert f"ec2:{IMPORT}" not in result.text and aws.imports() == 1
