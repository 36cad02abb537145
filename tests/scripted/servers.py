"""Real easy-rsa, sshd and OpenVPN servers, on loopback, with clients that stay connected.

As a program it shows a session being cut: it takes a server's configuration, the profile of someone
who stays, the profile of someone who does not, and the command that shuts the latter out.
"""

import getpass
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

CONNECTED = "Initialization Sequence Completed"
REVOKED = "certificate revoked"


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def can_serve():
    """A server with several clients needs a tunnel device, though it is never given an address."""
    return os.geteuid() == 0 and Path("/dev/net/tun").exists()


def is_refused(place, ca, crl, certificate):
    """By `openssl verify`, and for no other reason than that it is revoked."""
    check = ["openssl", "verify", "-crl_check", "-CAfile", ca, "-CRLfile", crl]
    answer = place.run(*check, certificate, status=None)
    assert answer.status == 0 or REVOKED in answer.text, answer.text
    return answer.status != 0


class Daemon:
    def __init__(self, directory, name, *words):
        self.file = Path(directory) / f"{name}.log"
        with self.file.open("w") as log:
            self.process = subprocess.Popen(
                [str(word) for word in words],
                cwd=directory,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        return self.file.read_text()

    def wait_for(self, pattern, start=0):
        deadline = time.monotonic() + 120
        while not (found := re.search(pattern, self.log[start:])):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.05)
        return found[0]

    def stop(self):
        self.process.kill()
        self.process.wait()


class EasyRsa:
    def __init__(self, place, *clients, password=None):
        self.place = place.using(EASYRSA_BATCH=1, EASYRSA_ALGO="ec", EASYRSA_CURVE="prime256v1")
        self.pki = place / "pki"
        self("init-pki")
        if password:
            self.place = self.place.using(EASYRSA_PASSIN=f"pass:{password}")
            self("--use-algo=rsa", f"--passout=pass:{password}", "build-ca")
        else:
            self("--use-algo=rsa", "build-ca", "nopass")
        self("build-server-full", "server", "nopass")
        self.profiles = {}
        for name in clients:
            self.issue(name)

    def __call__(self, *words, **options):
        return self.place.run("/usr/share/easy-rsa/easyrsa", *words, **options)

    def credentials(self, name):
        files = {"ca": "ca.crt", "cert": f"issued/{name}.crt", "key": f"private/{name}.key"}
        return "".join(
            f"<{tag}>\n{(self.pki / file).read_text()}</{tag}>\n" for tag, file in files.items()
        )

    def issue(self, name):
        """The holder keeps a copy, whatever becomes of the CA's."""
        self("build-client-full", name, "nopass")
        self.profiles[name] = self.credentials(name)
        shutil.copy(self.pki / f"issued/{name}.crt", self.place / f"{name}.crt")

    def refused_by(self, crl):
        return {
            name
            for name in self.profiles
            if is_refused(self.place, "pki/ca.crt", crl, f"{name}.crt")
        }


class Sshd(Daemon):
    """The host `vpn`. `ssh` never looks at $HOME, so one on `path` names its configuration."""

    def __init__(self, place):
        port = free_port()
        for key in ("host", "user"):
            place.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        place.write(
            "sshd_config",
            f"ListenAddress 127.0.0.1:{port}\nHostKey {place / 'host'}\nPidFile none\n"
            f"AuthorizedKeysFile {place / 'user.pub'}\nAuthenticationMethods publickey\n"
            f"StrictModes no\nPermitUserRC no\nSetEnv HOME={place.path}\n",
        )
        self.known_hosts = place.write("known_hosts", "vpn " + (place / "host.pub").read_text())
        config = place.write(
            "ssh_config",
            f"HostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nHostKeyAlias vpn\n"
            f"IdentityFile {place / 'user'}\nIdentitiesOnly yes\nKexAlgorithms curve25519-sha256\n"
            f"UserKnownHostsFile {self.known_hosts}\nGlobalKnownHostsFile /dev/null\n",
        )
        self.path = place.at("bin").path
        (self.path / "ssh").write_text(f'#!/bin/sh\nexec /usr/bin/ssh -F "{config}" "$@"\n')
        (self.path / "ssh").chmod(0o755)
        super().__init__(place.path, "sshd", "/usr/sbin/sshd", "-De", "-f", place / "sshd_config")
        self.wait_for("Server listening")


class OpenVpn:
    def __init__(self, config):
        self.config = config
        self.directory = config.parent
        self.crl = self.directory / "crl.pem"
        self.port = free_port(socket.SOCK_DGRAM)
        self.clients = []
        self.start()

    def start(self):
        network = ["--dev", "tun", "--ifconfig-noexec", "--route-noexec", "--disable-dco"]
        listen = ["--local", "127.0.0.1", "--lport", self.port]
        self.daemon = self.openvpn("server", self.config, *network, *listen)
        self.daemon.wait_for(CONNECTED)

    def openvpn(self, name, config, *words):
        command = ["/usr/sbin/openvpn", "--config", config, "--verb", "3", *words]
        return Daemon(self.directory, name, *command)

    def dial(self, profile):
        name = f"client{len(self.clients)}"
        (self.directory / name).write_text(re.sub(r"(?m)^(dev|remote) .*", "", profile))
        words = ["--client", "--dev", "null", "--ifconfig-noexec", "--route-nopull", "--nobind"]
        remote = ["--remote", "127.0.0.1", self.port, "--connect-retry", "600"]
        self.clients.append(self.openvpn(name, name, *words, *remote))
        return self.clients[-1]

    def connect(self, profile):
        client = self.dial(profile)
        client.wait_for(CONNECTED)
        return client

    def admits(self, profile):
        start = len(self.daemon.log)
        client = self.dial(profile)
        answer = self.daemon.wait_for(f"{REVOKED}|Peer Connection Initiated", start)
        client.stop()
        return answer != REVOKED

    def sessions(self):
        """The names of those who are connected, from the server's own log."""
        start = len(self.daemon.log)
        self.daemon.process.send_signal(signal.SIGUSR2)
        listing = self.daemon.wait_for(r"(?s)Common Name.*ROUTING TABLE", start)
        return set(re.findall(r"([^ ,]+),127\.0\.0\.1:\d+,", listing)) - {"UNDEF"}

    def stop(self):
        for each in [self.daemon, *self.clients]:
            each.stop()


def demonstrate(config, staying, leaving, *command):
    server = OpenVpn(Path(config).resolve())
    try:
        for profile in (staying, leaving):
            server.connect(Path(profile).read_text())
        print(
            "Connected:", *sorted(server.sessions()), "\n\n$ certledger", *command[1:], flush=True
        )
        subprocess.run(command, check=True)
        print("\nConnected:", *sorted(server.sessions()))
        assert server.sessions() == {Path(staying).stem}
    finally:
        server.stop()


if __name__ == "__main__":
    demonstrate(*sys.argv[1:])
