"""Findings about CRLs, a CA's directory and a server's files, each followed by its way out."""

import os

import pytest
from pki import Authority
from plans import authority, gateway, held, root, shown
from servers import EasyRsa
from test_crl import accepted, crl_by_openssl, serials_in, write
from test_easy_rsa import SERVER


def keys(ca):
    return ["--ca", ca.path, "--ca-key", ca.key]


def bound_by_modes(place, *words, **options):
    """Runs certledger without root's right to read every file."""
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    return place.run(*drop, "certledger", *words, **options)


@pytest.fixture
def easy_rsa(empty):
    return EasyRsa(empty, "ana")


def test_a_crl_from_the_future(repo, ca):
    ana = ca.issue("ana")
    repo.cl("add", ana)
    repo.write(".certledger.toml", 'crl = "crl.pem"\n')
    dates = ["-crl_lastupdate", "20900101000000Z", "-crl_nextupdate", "20910101000000Z"]
    repo.write("crl.pem", crl_by_openssl(ca.place, ca.path, ca.key, [], *dates))
    repo.refuses(1, "check-gateway").finds("crl-not-yet-valid").says("2090-01-01")
    repo.cl("enforce", *keys(ca))
    assert accepted(repo, ca, ana)


def test_a_client_with_the_serial_of_its_ca(repo, world):
    ca = Authority(world.at("own"))
    serial = ca.openssl("x509", "-in", ca.path, "-noout", "-serial").out.strip().split("=")[1]
    twin = ca.issue("twin")
    signer = ["-CA", ca.path, "-CAkey", ca.key, "-set_serial", f"0x{serial}"]
    ca.openssl("x509", "-req", "-in", twin.csr, *signer, "-out", twin.path)
    repo.revoke(twin)
    repo.refuses(1, "crl", "--dir", "serials", "--ca", ca.path).finds("serial-clash")
    repo.cl(*write(ca))
    assert not accepted(repo, ca, twin)


def test_adopting_a_crl_with_no_certificate(empty, ca):
    adopt = ["adopt", "--write", "--yes", *keys(ca)]
    empty.cl(*adopt).finds("no-certificates")
    empty.cl("add", ca.issue("ana"))
    assert "warning" not in empty.cl(*adopt).text


def test_retiring_a_root_that_a_server_may_still_trust(repo):
    old, new = root("Old"), root("New")
    ana = new.issue("ana")
    repo.cl("add", ana.file(repo))
    retire = ["retire", old.file(repo), "--proof", "-", "--dry-run"]
    proof = shown(authority(new), held(ana), gateway([new]))
    assert "unseen-trust" not in repo.cl(*retire, stdin=proof).text
    repo.write(".certledger.toml", 'crl = "crl.pem"\n')
    repo.cl(*retire, stdin=proof).finds("unseen-trust")
    proof = shown(held(ana), gateway([new]))
    repo.cl(*retire, stdin=proof, status=1).finds("unknown-root").says("--ca")
    repo.cl(*retire, "--ca", new.file(repo), stdin=proof).finds("unseen-trust")


def test_a_certificate_that_only_the_index_has(easy_rsa):
    place = easy_rsa.place
    for file in (easy_rsa.pki / "issued/ana.crt", *easy_rsa.pki.glob("certs_by_serial/*")):
        file.unlink()
    place.cl("adopt", "--write", "--yes").finds("certificate-missing").says("CN=ana")
    place.cl("add", "ana.crt")
    assert "certificate-missing" not in place.cl("adopt", "--write", "--yes").text
    place.cl("revoke", "ana", "--now", "--yes")
    assert easy_rsa.refused_by("crl.pem") == {"ana"}


def test_an_index_that_cannot_be_read(easy_rsa):
    place, index = easy_rsa.place, easy_rsa.pki / "index.txt"
    place.cl("adopt", "--write", "--yes")
    place.cl("enforce")
    index.chmod(0)
    bound_by_modes(place, "enforce", status=3).finds("host-denied").says("index.txt")
    index.chmod(0o600)
    bound_by_modes(place, "enforce")


def test_a_setting_that_names_no_servers_configuration(repo):
    config = repo / "../server.conf"
    repo.write(".certledger.toml", f'openvpn-server = "{config.resolve()}"\n')
    repo.cl("check-gateway", status=None).finds("no-server").says("does not exist")
    config.mkdir()
    repo.cl("check-gateway", status=3).finds("host-failed").says("not a file")
    config.rmdir()
    config.write_text("client\nremote 127.0.0.1\n")
    repo.cl("check-gateway", status=None).finds("no-server").says("not the configuration")
    config.write_text("server 10.8.0.0 255.255.255.0\n")
    assert "no-server" not in repo.cl("check-gateway", status=None).finds("no-crl-verify").text


def test_a_job_that_keeps_replacing_a_servers_crl(repo, ca, world):
    ana = ca.issue("ana")
    repo.revoke(ana)
    server, job = world.at("server"), world.at("job")
    crl = server / "crl.pem"
    config = server.write("server.conf", f"{SERVER}ca {ca.path}\ncrl-verify {crl}\n")
    repo.write(".certledger.toml", f'openvpn-server = "{config}"\n')
    for days in ("168", "169", "170"):
        job.write(f"{days}.crl", crl_by_openssl(job, ca.path, ca.key, [], "-crldays", days))
    # It strikes whenever a new CRL has been moved into place.
    script = f'#!/bin/sh\n/bin/mv "$@" && set -- {job.path}/*.crl && /bin/mv "$1" {crl}\n'
    job.write("mv", script).chmod(0o755)
    contested = repo.using(PATH=f"{job.path}:{repo.env['PATH']}")
    contested.cl("enforce", *keys(ca), status=1).finds("not-deployed").says("keeps replacing")
    assert "not-deployed" not in repo.cl("enforce", *keys(ca), status=None).text
    assert serials_in(repo, crl.read_text()) == {ana.serial}
