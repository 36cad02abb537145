"""Asks a real OpenVPN server, on loopback, whether it admits a client.

As a program it takes the server's configuration and the clients' profiles, and prints each answer.
"""

import contextlib
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

ADMITTED = "admitted"
# A tunnel needs root, and a handshake does not.
NETWORK = re.compile(r"^(dev|topology|server|client|remote|management)( .*)?\n", re.MULTILINE)


@contextlib.contextmanager
def running(directory, config, *words):
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(NETWORK.sub("", config))
        file.flush()
        # `timeout` bounds every read of the log.
        command = ["timeout", "60", "/usr/sbin/openvpn", "--config", file.name, "--dev", "null"]
        with subprocess.Popen(
            [*command, "--verb", "3", *words], cwd=directory, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                yield process.stdout
            finally:
                process.terminate()


def answer(directory, server_config, profile):
    """ADMITTED, or why not, such as "certificate revoked". The server runs in `directory`."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    listen = ["--tls-server", "--local", "127.0.0.1", "--lport", port]
    with running(directory, server_config, *listen) as log:
        seen = []
        for line in log:
            seen.append(line)
            if "link remote" in line:
                break
        with running(directory, profile, "--tls-client", "--remote", "127.0.0.1", port, "--nobind"):
            for line in log:
                seen.append(line)
                if "Peer Connection Initiated" in line:
                    return ADMITTED
                if found := re.search(
                    r"VERIFY (?:ERROR|CRL): (?:depth=\d, )?(?:error=)?([^:\n]+)", line
                ):
                    return found[1]
    raise AssertionError("OpenVPN gave no answer:\n" + "".join(seen))


def inline(**files):
    return "".join(f"<{tag}>\n{Path(path).read_text()}</{tag}>\n" for tag, path in files.items())


if __name__ == "__main__":
    server, *profiles = map(Path, sys.argv[1:])
    for each in profiles:
        print(f"{each.stem}: {answer('.', server.read_text(), each.read_text())}")
