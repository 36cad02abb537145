"""A team whose CA is real easy-rsa, up to real OpenVPN servers behind a real sshd."""

import contextlib
import os
import re
import shutil
import time
from pathlib import Path

import pytest
from harness import ROOT
from servers import CONNECTED, EasyRsa, OpenVpn, Sshd, can_serve, free_port, is_refused

SERVER = "server 10.8.0.0 255.255.255.0\ntopology subnet\ndh none\n"
CRL = "crl-verify crl.pem\n"


class Lab:
    def __init__(self, place, stack):
        self.stack = stack
        self.world = place.at("..")
        self.sshd = Sshd(self.world.at("ssh"))
        stack.callback(self.sshd.stop)
        self.place = place.using(PATH=f"{self.sshd.path}:/usr/share/easy-rsa:{place.env['PATH']}")

    def serve(self, name, ca, lines):
        folder = self.world.at(name)
        folder.write("management.password", "open sesame\n")
        if not (ca.pki / "crl.pem").exists():
            ca("gen-crl")
        shutil.copy(ca.pki / "crl.pem", folder.path)
        server = OpenVpn(folder.write("server.conf", SERVER + lines + ca.credentials("server")))
        self.stack.callback(server.stop)
        return server


@pytest.fixture
def lab(empty):
    if not can_serve() or not Path("/run/sshd").is_dir():
        assert os.environ.get("CI") != "true" or os.geteuid() != 0, "CI never skips"
        pytest.skip("a running OpenVPN server needs root")
    with contextlib.ExitStack() as stack:
        yield Lab(empty, stack)


def standing(place):
    return {(each["name"], each["status"]) for each in place.listed().values()}


def adopted(place, *flags):
    result = place.cl("adopt", "--write", "--yes", *flags)
    place.commit()
    return result


def restart(server, old, new):
    server.daemon.stop()
    server.config.write_text(server.config.read_text().replace(old, new))
    server.start()


def test_the_page_and_two_servers(lab):
    page = (ROOT / "docs/easy-rsa.md").read_text()
    lines, adopt, issue, revoke, check = re.findall(r"(?s)```\w+\n(.*?)```", page)
    ca = EasyRsa(lab.place, "ana", "bob", "eve")
    place = ca.place
    ca("revoke", "eve")
    first = lab.serve("first", ca, lines.replace("7505", str(free_port())))
    second = lab.serve("it's $(second)", ca, CRL + "management m.sock unix\n")
    os.chown(second.crl, 1, 2)
    second.crl.chmod(0o640)
    servers = [first, second]

    adopt = adopt.replace(
        "/etc/openvpn/server/server.conf", f'{first.config} --openvpn-server "$B" -y'
    )
    said = place.using(B=f"vpn:{second.config}").run("sh", "-ec", adopt + issue)
    assert "warning" not in said.text, said.text
    assert standing(place) == {
        ("ana", "active"),
        ("bob", "active"),
        ("carol", "active"),
        ("eve", "revoked"),
    }

    colleagues = [server.connect(ca.profiles["ana"]) for server in servers]
    for server in servers:
        server.connect(ca.profiles["bob"])
    place.run("sh", "-ec", revoke.replace("--now", "--now --yes"))
    assert [server.sessions() for server in servers] == [{"ana"}, {"ana"}]
    assert not any(server.admits(ca.profiles["bob"]) for server in servers)
    assert all(each.log.count(CONNECTED) == 1 and "SIG" not in each.log for each in colleagues)
    kept = second.crl.stat()
    assert (kept.st_uid, kept.st_gid, kept.st_mode & 0o777) == (1, 2, 0o640)
    assert "warning" not in place.run("sh", "-ec", check).text
    place.commit()
    assert not place.git("grep", "-l", "PRIVATE KEY", "HEAD", status=1)

    # Someone puts the old CRL back, and then that server goes down.
    shutil.copy(ca.pki / "crl.pem", first.crl)
    assert place.cl("check", "--format", "json", status=1).json["verdict"] == "no"
    first.daemon.stop()
    result = place.cl("revoke", "ana", "--now", "--yes", "--format", "json", status=3)
    assert result.codes() == {"management-failed"}
    assert second.sessions() == set()
    first.start()
    place.cl("enforce")
    assert not first.admits(ca.profiles["ana"])


def test_a_ca_on_the_server_and_a_server_here(lab):
    """As an install script leaves it. The server's CRL has more than the index, and lasts ten years."""
    ca = EasyRsa(lab.world.at("etc/easy-rsa"), "ana", "bob", "eve")
    index = (ca.pki / "index.txt").read_bytes()
    ca("revoke", "eve")
    ca("--days=3650", "gen-crl")
    (ca.pki / "index.txt").write_bytes(index)
    shutil.rmtree(ca.pki / "revoked")
    remote = lab.serve("etc/server", ca, CRL + "management m.sock unix management.password\n")
    here = lab.serve("here", ca, CRL + f"management localhost {free_port()}\n")
    (ca.pki / "crl.pem").unlink()
    place = lab.place
    adopted(place, "--openvpn-server", f"vpn:{remote.config}")
    adopted(place, "--openvpn-server", here.config)
    assert "crl-days = 3650" in (place / ".certledger.toml").read_text()

    here.connect(ca.profiles["bob"])
    known = lab.sshd.known_hosts.read_text()
    place.revoke("bob")
    lab.sshd.known_hosts.write_text("")
    key = f"cat {ca.pki}/private/ca.key"
    result = place.cl("enforce", "--ca-key-command", key, "--format", "json", status=3)
    assert result.codes() == {"ssh-failed"}
    assert here.sessions() == set() and ca.refused_by(remote.crl) == {"eve"}
    lab.sshd.known_hosts.write_text(known)
    place.cl("enforce")
    ca("gen-crl")
    for crl in (remote.crl, here.crl, ca.pki / "crl.pem"):
        assert ca.refused_by(crl) == {"bob", "eve"}


def test_a_server_that_is_not_ready(lab):
    ca = EasyRsa(lab.place, "ana", "bob")
    server = lab.serve("server", ca, "#1\n#2\n")
    server.crl.unlink()
    place = ca.place
    adopted(place, "--openvpn-server", server.config)

    def refusal(*words):
        result = place.cl(*words, "--format", "json", status=None)
        (finding,) = (each for each in result.json["findings"] if each["severity"] == "error")
        assert result.status != 0
        return finding["code"], re.findall("`(.*?)`", finding["hint"])

    code, (line, _) = refusal("revoke", "bob", "--now", "--yes")
    assert code == "no-crl-verify"
    server.config.write_text(server.config.read_text().replace("#1", line))
    refusal("enforce")
    restart(server, "", "")
    code, (line, *_) = refusal("enforce")
    assert code == "no-management"
    restart(server, "#2", line.replace("7505", str(free_port())))
    place.cl("check")
    assert not server.admits(ca.profiles["bob"])

    text = server.config.read_text()
    for more, code in {
        "management-signal": "no-management",
        "username-as-common-name": "sessions-unknown",
        "user nobody": "crl-unreachable",
    }.items():
        server.crl.chmod(0o600)
        server.config.write_text(f"{more}\n{text}")
        assert refusal("enforce")[0] == code
    server.crl.chmod(0o644)
    place.cl("enforce")
    os.utime(server.config, (2**32, 2**32))
    assert refusal("check")[0] == "not-restarted"


def test_a_new_ca_with_a_server(lab):
    old = EasyRsa(lab.place, "ana", "bob")
    place = old.place
    server = lab.serve("server", old, CRL + "management m.sock unix\n")
    adopted(place, "--openvpn-server", server.config)
    place.cl("revoke", "bob", "--now", "--yes", "--commit")
    credentials = old.credentials("server")
    old.pki.rename(place / "../old")
    new = EasyRsa(lab.place, "ana", "cy")
    retire = ["retire", "../old/ca.crt", "--yes", "--commit"]
    place.refuses(1, *retire).finds("root-trusted")

    # The running server still trusts what its file held when it started.
    trusted = shutil.copy(new.pki / "ca.crt", server.config.parent)
    keys = new.credentials("server").split("</ca>\n")[1]
    restart(server, credentials, f"ca {trusted}\n{keys}")
    place.cl("apply", "--commit")
    os.utime(trusted, (2**32, 2**32))
    place.refuses(3, *retire).finds("not-restarted")
    os.utime(trusted)
    restart(server, "", "")
    assert "warning" not in place.cl(*retire).text
    place.cl("check")
    place.cl("revoke", "cy", "--now", "--yes")
    assert server.admits(new.profiles["ana"]) and not server.admits(new.profiles["cy"])


def test_a_new_ca_with_only_a_file(empty):
    old = EasyRsa(empty, "ana", "bob")
    place = old.place
    adopted(place)
    place.cl("revoke", "bob", "--now", "--yes", "--commit")
    place.refuses(1, "retire", "pki/ca.crt", "--yes").finds("root-trusted")
    old.pki.rename(place / "../old")
    new = EasyRsa(empty, "ana", "cy")
    place.cl("apply", "--commit")
    place.cl("check", status=1).finds("crl-no-key").says("certledger retire")

    # The servers prove nothing about a gateway that is Terraform's or a cloud's.
    retire = ["retire", "../old/ca.crt", "--yes"]
    settings = (place / ".certledger.toml").read_text()
    place.write(".certledger.toml", settings + 'gateway-id = ["cvpn-endpoint-0123456789abcdef0"]\n')
    place.refuses(2, *retire).says("--proof")
    place.write(".certledger.toml", settings)
    for name in ("main.tf", "certledger.auto.tfvars.json"):
        file = place.write(name, "")
        place.refuses(2, *retire).says("--proof")
        file.unlink()

    place.cl(*retire).finds("unseen-trust")
    place.cl("check")
    place.cl("revoke", "ana", "--now", "--yes")
    assert new.refused_by("crl.pem") == {"ana"}


def test_both_ways_with_a_password(empty):
    ca = EasyRsa(empty, "ana", "bob", "cy", "dee", password="sesame")
    place = ca.place
    adopted(place)
    index = (ca.pki / "index.txt").read_bytes()
    place.cl("revoke", "bob", "--yes", "--reason", "keyCompromise")
    assert (ca.pki / "index.txt.old").read_bytes() == index
    ca("gen-crl")
    assert ca.refused_by("pki/crl.pem") == {"bob"}

    time.sleep(1)  # In one second, nothing could show which came first.
    ca.issue("bob")
    ca("revoke", "cy")
    place.cl("apply", status=None).says("CERTLEDGER_PASSWORD")
    place.using(CERTLEDGER_PASSWORD="sesame").cl("apply")
    assert ca.refused_by("crl.pem") == {"cy"}
    assert {("bob", "active"), ("bob", "revoked"), ("cy", "revoked")} < standing(place)
    place.cl("apply")
    place.cl("check")

    # A colleague who lacks the directory revokes, and cannot tell the index.
    ca.pki.rename(place / "away")
    place.revoke("dee")
    assert "ca-directory-missing" in place.cl("check", "--format", "json", status=None).codes()
    (place / "away").rename(ca.pki)
    assert "ca-index-behind" in place.errors("check")
    place.using(CERTLEDGER_PASSWORD="sesame").cl("enforce")
    place.cl("check")

    for name in ("ana", "bob"):
        ca("revoke", name)
    assert "mass-revocation" in place.cl("enforce", "--format", "json", status=3).codes()
    assert ca.refused_by("crl.pem") == {"cy", "dee"}
    adopted(place, "--allow-mass-revoke")
    place.using(CERTLEDGER_PASSWORD="sesame").cl("enforce")
    assert ca.refused_by("crl.pem") == set(ca.profiles)


def test_both_ways_with_openssl_ca(empty):
    """In the layout of OpenSSL's own configuration, which has no file named after a person."""
    place = empty
    for folder in ("private", "newcerts"):
        (place / "demoCA" / folder).mkdir(parents=True)
    for name, text in {"index.txt": "", "serial": "1000\n", "crlnumber": "01\n"}.items():
        place.write(f"demoCA/{name}", text)

    def openssl(line):
        place.run("openssl", *line.split())

    def request(name, flags):
        openssl(f"req -newkey rsa:2048 -nodes -subj /CN={name} {flags}")

    def issue(name, file):
        request(name, f"-keyout ../{file}.key -out ../{file}.csr")
        openssl(f"ca -batch -policy policy_anything -in ../{file}.csr -out ../{file}.pem")

    def refused_by(crl):
        issued = place.path.parent.glob("*.pem")
        return {each.stem for each in issued if is_refused(place, "demoCA/cacert.pem", crl, each)}

    request("CA", "-x509 -days 3650 -keyout demoCA/private/cakey.pem -out demoCA/cacert.pem")
    for name in ("ana", "bob", "cy", "dee", "eve"):
        issue(name, name)
    openssl("ca -revoke ../dee.pem")
    openssl("ca -gencrl -out demoCA/crl.pem")
    adopted(place, "--ca-directory", "demoCA")
    assert "cakey" not in place.run("git", "ls-files").out

    place.cl("revoke", "bob", "--now", "--yes", "--reason", "keyCompromise")
    openssl("ca -gencrl -out demoCA/crl.pem")
    assert refused_by("crl.pem") == refused_by("demoCA/crl.pem") == {"bob", "dee"}

    time.sleep(1)  # In one second, nothing could show which came first.
    issue("bob", "bob-again")
    openssl("ca -revoke ../cy.pem")
    place.cl("apply")
    assert refused_by("crl.pem") == {"bob", "cy", "dee"}
    assert {("bob", "active"), ("bob", "revoked"), ("cy", "revoked")} < standing(place)
    place.cl("check")


@pytest.mark.parametrize(
    "line",
    [
        'openvpn-server = "-oProxyCommand=x:/etc/server.conf"',
        'openvpn-server = "server.conf"',
        'ca-directory = "a b:/pki"',
        'ca-key-command = "true"',
    ],
)
def test_the_settings_name_no_option_and_no_command(repo, line):
    repo.write(".certledger.toml", line + "\n")
    repo.refuses(2, "enforce")
