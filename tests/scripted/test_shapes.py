"""The ways in which public configurations keep their CA, each as a state of that shape.

The tls provider 4.x on AWS is in test_aws.py, and easy-rsa on the server is in test_easy_rsa.py.
"""

import base64
import hashlib
import json

import pytest
from aws_mock import Aws
from pki import Authority
from plans import Resource, gateway, plan
from servers import EasyRsa, is_refused
from test_crl import crl_by_openssl, serials_in
from test_crl_gateways import OpenVpn

TERRAFORM = """#!/bin/sh
case "$1" in
  version) echo "Terraform v1.12.0" ;;
  state) cat "$HOME/state.json" ;;
  plan) for word; do case $word in -out=*) echo plan >"${word#-out=}" ;; esac; done ;;
  show) case "$*" in *-json*) cat "$HOME/plan.json" ;; esac ;;
esac
"""
ACM = "arn:aws:acm:eu-west-1:111111111111:certificate/1"


@pytest.fixture
def aws():
    with Aws() as mock:
        yield mock


def with_state(place, *resources):
    """`place`, with a `terraform` that shows these resources and plans no change."""
    home = place.at(place.env["HOME"])
    raw = [
        {
            "mode": "managed",
            "type": each.address.split(".")[0],
            "name": each.address.split(".")[1],
            "instances": [{"attributes": each.before}],
        }
        for each in resources
    ]
    state = {
        "version": 4,
        "terraform_version": "1.12.0",
        "serial": 1,
        "lineage": "ours",
        "resources": raw,
    }
    home.write("state.json", json.dumps(state))
    home.write("plan.json", plan(*resources, terraform_version="1.12.0", planned_values={}))
    home.at("bin").write("terraform", TERRAFORM).chmod(0o755)
    place.write("main.tf", "")
    return place.using(PATH=f"{home / 'bin'}:{place.env['PATH']}")


def endpoint(name):
    values = {
        "arn": f"arn:aws:ec2:eu-west-1:111111111111:client-vpn-endpoint/{name}",
        "authentication_options": [
            {"type": "certificate-authentication", "root_certificate_chain_arn": ACM}
        ],
    }
    return Resource("aws_ec2_client_vpn_endpoint.vpn", values)


def adopt(place, *flags):
    result = place.cl("adopt", "--write", "--yes", *flags)
    place.commit()
    return result


def test_aws_with_easy_rsa_and_a_key_that_a_command_gives(empty, aws):
    EasyRsa(empty.at("other"))
    ca = EasyRsa(empty.at("easy-rsa"), "ana", "bob")
    key = ca.pki / "private/ca.key"
    sealed = empty.write("../ca.key.sealed", base64.b64encode(key.read_bytes()))
    key.write_text('{"data": "ENC[AES256_GCM]"}')
    name = aws.create({})
    chain = {"arn": ACM, "certificate_chain": (ca.pki / "ca.crt").read_text()}
    place = with_state(aws.reach(empty), Resource("aws_acm_certificate.vpn", chain), endpoint(name))
    adopt(place).finds("crl-no-key").says("CERTLEDGER_CA_KEY_COMMAND")

    failed = place.using(CERTLEDGER_CA_KEY_COMMAND="false")
    result = failed.cl("revoke", "bob", "--now", "--yes", "--format", "json", status=3)
    assert "key-command-failed" in result.codes()
    key.write_bytes(base64.b64decode(sealed.read_bytes()))
    ca.issue("cy")
    key.unlink()
    said = place.using(CERTLEDGER_CA_KEY_COMMAND=f"base64 -d {sealed}").cl("apply", "--yes")
    assert "warning" not in said.err
    assert ca.refused_by(ca.place.write("live.pem", aws.crls[name])) == {"bob"}
    assert {each["name"] for each in place.listed("--status", "active").values()} == {"ana", "cy"}


def test_aws_with_an_arn_as_its_input_and_a_crl_of_ten_years(empty, ca, aws):
    name = aws.create({})
    aws.crls[name] = crl_by_openssl(
        empty.at("../by-hand"), ca.path, ca.key, ["5EED"], "-crldays", "3650"
    )
    place = with_state(aws.reach(empty), endpoint(name))
    adopt(place).finds("no-certificates").says("--ca-directory", "certledger add")
    bob = ca.issue("bob")
    place.cl("add", bob)
    assert "warning" not in adopt(place, "--ca", ca.path, "--ca-key", ca.key).err
    place.cl("revoke", "bob", "--now", "--yes")
    assert {"5EED", bob.serial} == set(serials_in(place, aws.crls[name]))
    assert "crl-days = 3650" in (place / ".certledger.toml").read_text()


@pytest.mark.parametrize("where", ["its own resource", "a variable"])
def test_the_tls_provider_3(empty, ca, where):
    key = ca.key.read_text()
    digest = hashlib.sha1(key.encode()).hexdigest()
    server = ca.issue("server", extensions="extendedKeyUsage=serverAuth\n")
    issued = {"ana": ca.issue("ana"), "bob": ca.issue("bob"), "server": server}
    root = {"cert_pem": ca.path.read_text(), "is_ca_certificate": True, "private_key_pem": digest}
    resources = [Resource("tls_self_signed_cert.ca", root)] + [
        Resource(
            f"tls_locally_signed_cert.{name}",
            {"cert_pem": each.pem, "ca_cert_pem": digest, "ca_private_key_pem": digest},
        )
        for name, each in issued.items()
    ]
    if where == "a variable":
        adopt(with_state(empty, *resources)).finds("crl-no-key").says("--ca-key")
        empty = empty.using(TF_VAR_ca_key=key)
    else:
        public = ca.openssl("pkey", "-in", ca.key, "-pubout").out
        pair = {"private_key_pem": key, "public_key_pem": public}
        resources.append(Resource("tls_private_key.ca", pair))
    place = with_state(empty, *resources)
    assert "warning" not in adopt(place).err
    place.cl("revoke", "bob", "--now", "--yes")
    assert set(serials_in(place, (place / "crl.pem").read_text())) == {issued["bob"].serial}


def test_an_intermediates_key_is_found_by_its_public_key(empty):
    ca = Authority(empty.at("../ca"))
    signing = "basicConstraints=CA:TRUE\nkeyUsage=keyCertSign,cRLSign\n"
    issuing = ca.issue("Issuing", extensions=signing)
    root = ca.path.read_text()
    ca.path, ca.key = issuing.path, issuing.key
    issued = {"issuing": issuing, "ana": ca.issue("ana"), "bob": ca.issue("bob")}
    place = with_state(
        empty,
        Resource("tls_self_signed_cert.root", {"cert_pem": root, "is_ca_certificate": True}),
        Resource("tls_private_key.unrelated_name", {"private_key_pem": issuing.key.read_text()}),
        *(
            Resource(f"tls_locally_signed_cert.{name}", {"cert_pem": each.pem})
            for name, each in issued.items()
        ),
    )
    adopt(place, "--crl", "crl.pem")
    place.cl("revoke", "bob", "--now", "--yes")
    chain = place.write("../chain.pem", root + issuing.pem)
    assert is_refused(place, chain, "crl.pem", issued["bob"].path)
    assert not is_refused(place, chain, "crl.pem", issued["ana"].path)


def test_azure_with_certificates_from_elsewhere(empty):
    ca = EasyRsa(empty, "ana", "bob")
    root = "".join((ca.pki / "ca.crt").read_text().splitlines()[1:-1])
    place = with_state(empty, gateway([root]))
    place.cl("adopt", "--yes")
    place.revoke("bob")
    said = place.run("openssl", "x509", "-in", "bob.crt", "-noout", "-fingerprint", "-sha1").out
    assert said.strip().split("=")[1].replace(":", "") in place.emitted()
    assert {each["name"] for each in place.listed("--status", "active").values()} == {"ana"}


def test_adopt_asks_for_the_crl_in_use(empty, ca):
    old = empty.write("../old.pem", crl_by_openssl(empty.at("../ca"), ca.path, ca.key, ["5EED"]))
    empty.cl("init")
    empty.cl("add", ca.issue("ana"))
    words = ["certledger", "adopt", "--write", "--ca", ca.path, "--ca-key", ca.key]
    empty.cl(*words[1:], "--yes").says("already has a CRL")
    status, screen = empty.on_terminal(words, ("has today", f"{old}\n"), ("[y/N]", "y\n"))
    assert status == 0, screen
    empty.cl("apply")
    assert set(serials_in(empty, (empty / "crl.pem").read_text())) == {"5EED"}


def test_each_ca_gets_a_file_and_one_written_by_hand_is_remembered(repo, ca):
    second = Authority(repo.at("../second"), "Second")
    ana, bob, cy = ca.issue("ana"), second.issue("bob"), ca.issue("cy")
    repo.cl("add", ana, bob, cy)
    keys = ["--ca", ca.path, "--ca-key", ca.key]
    repo.cl("crl", "-o", "../by-hand.pem", *keys)
    assert "by-hand.pem" not in repo.cl("status").text

    repo.cl("revoke", "ana", "--yes").finds("crl-stale").says("by-hand.pem")
    assert "crl-stale" in repo.cl("status", "--format", "json").codes("warning")
    repo.cl("crl", "-o", "../by-hand.pem", *keys)
    assert "by-hand.pem" not in repo.cl("status").text

    keys += ["--ca", second.path, "--ca-key", second.key]
    repo.cl("revoke", "bob", "--now", "--yes", "--commit", "--crl", "crl.pem", *keys)
    files = repo.git("ls-files", "crl.*.pem").split()
    listed = [set(serials_in(repo, (repo / each).read_text())) for each in files]
    assert listed == [{bob.serial}, {ana.serial}]


@pytest.mark.slow_terraform
def test_a_crl_of_which_the_state_has_only_a_digest(repo):
    vpn = OpenVpn(repo, ["alice", "bob"])
    place = vpn.place
    place.write(".certledger.toml", 'crl-variable = "crl"\n')
    place.write(
        "crl.tf",
        'variable "crl" { type = string }\nresource "terraform_data" "copy" {\n'
        "  triggers_replace = sha256(var.crl)\n"
        '  provisioner "local-exec" { command = "echo \'${var.crl}\' >crl.pem" }\n}\n',
    )
    # The first apply makes the CA, and the second can sign with it.
    vpn.deploy(status=1).finds("crl-missing").says("certledger apply")
    vpn.deploy()
    profiles = vpn.output("profiles")
    vpn.users(bob=0)
    vpn.deploy("--commit")
    assert vpn.refused(profiles) == {"bob"}
    assert place.git("ls-files", "crl.delivered.pem")
    place.cl("plan", "--check")
