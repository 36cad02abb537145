"""The archive that users download, the action that installs it, and the workflow that makes it."""

import functools
import http.server
import os
import re
import shutil
import threading
from pathlib import Path

import pytest
import yaml
from harness import BUILD, ROOT, Place, conda_tool, sha1
from pki import raw_state


@pytest.fixture
def wren(ca):
    return ca.issue("wren")


@pytest.fixture
def rc2(world, ca, wren):
    """wren's certificate in a PKCS#12 file as Windows exports it. The password is "lab"."""
    export = ["pkcs12", "-export", "-legacy", "-certpbe", "PBE-SHA1-RC2-40", "-passout", "pass:lab"]
    return world.write("rc2.pfx", ca.openssl(*export, "-in", wren, "-inkey", wren.key).raw)


def unpack(archive, place):
    place.run("tar", "xf", archive, "--no-same-owner")
    (top,) = place.path.iterdir()
    return top


def version_of(archive):
    return archive.name.removeprefix("certledger-").removesuffix("-linux-x86_64.tar.gz")


def test_the_archive_has_its_checksum_and_a_notice_for_each_library(world, portable_archive):
    Place(portable_archive.parent, world.env).run("sha256sum", "-c", f"{portable_archive}.sha256")
    top = unpack(portable_archive, world.at("unpacked"))
    notices = top / "share/doc/certledger/notices"
    packages = re.findall(r"^(\S+): \S+=\S+$", (notices / "README").read_text(), re.MULTILINE)
    assert {"libc6", "libcli11-dev", "libutfcpp-dev", "nlohmann-json3-dev"} <= set(packages)
    assert all((notices / f"{package}.txt").stat().st_size for package in packages)
    covered = {Path(line).name for line in world.run("dpkg", "-L", *packages).out.splitlines()}
    carried = {path.name for path in (top / "lib").rglob("*.so*")}
    assert {"legacy.so", "libcurl.so.4"} <= carried <= covered


def test_it_works_in_a_root_that_holds_nothing_else(world, team, ca, wren, rc2, portable_archive):
    as_root = [] if os.geteuid() == 0 else ["unshare", "--map-root-user"]
    if world.run(*as_root, "chroot", "/", "true", status=None).status != 0:
        assert os.environ.get("CI") != "true", "chroot is not allowed, and CI never skips"
        pytest.skip("this user may not chroot")
    top = unpack(portable_archive, world.at("root/opt"))
    shutil.copytree(team.path, world / "root/infra")
    shutil.copy(rc2, world / "root")
    heron = ca.issue("heron")
    world.write("root/state.json", raw_state({"wren": wren, "heron": heron}).encode("utf-16"))
    # A PEM key signs without ssh-keygen.
    world.run("openssl", "genpkey", "-algorithm", "ed25519", "-out", "root/key.pem")

    def inside(directory, *words, **options):
        return world.using(CERTLEDGER_PASSWORD="lab").run(
            *as_root,
            *("unshare", "--root", world / "root", "--wd", directory),
            f"/opt/{top.name}/bin/certledger",
            *words,
            **options,
        )

    assert inside("/infra", "verify", "--format", "json").json["ledger_id"] == team.ledger_id()
    listed = inside("/infra", "tfvars", "-o", "-", "--shape", "thumbprints")
    assert listed.json["revoked_certificates"] == [sha1(1)]

    world.at("root/new").git("init", "-q")
    inside("/new", "init", "--key", "/key.pem")
    inside("/new", "add", "/rc2.pfx", "--key", "/key.pem")
    assert set(world.at("root/new").listed()) == {wren.sha1}
    inside("/new", "sync", "/state.json", "--yes", "--key", "/key.pem")
    assert set(world.at("root/new").listed()) == {wren.sha1, heron.sha1}

    # The root really lacks another copy of RC2.
    (top / "lib/certledger/ossl-modules/legacy.so").unlink()
    inside("/new", "inspect", "/rc2.pfx", status=None).says("legacy", "hint: ")


def test_it_runs_from_anywhere_but_not_without_its_libraries(world, wren, rc2, portable_archive):
    top = unpack(portable_archive, world.at("my tools: 1; é"))
    place = world.at("bin")
    shutil.copy(top / "bin/certledger", place.path)
    place.run("./certledger", "--version", status=3).says("link to its bin/certledger")
    (place / "certledger").unlink()
    (place / "certledger").symlink_to(top / "bin/certledger")

    world.at("host").write("libcrypto.so.3", "This one is the host's.")
    user = world.using(
        PATH=place.path,
        LD_LIBRARY_PATH=world / "host",
        OPENSSL_MODULES=world / "host",
        CERTLEDGER_PASSWORD="lab",
    )
    user.cl("inspect", rc2).says(wren.sha1)
    loaded = re.findall(r"calling init: (.*)", user.using(LD_DEBUG="libs").cl("--version").err)
    assert loaded and all(Path(path).resolve().is_relative_to(top) for path in loaded)
    assert not any("curl" in Path(path).name for path in loaded)


def test_children_get_the_environment_as_it_was(world, repo, portable_archive):
    top = unpack(portable_archive, world.at("unpacked"))
    spy = world.at("spy").write(
        "ssh-keygen",
        f'#!/bin/sh\ncat /proc/$$/environ >"{world.path}/environ"\n'
        f'cat /proc/$$/maps >"{world.path}/maps"\nexec /usr/bin/ssh-keygen "$@"\n',
    )
    spy.chmod(0o755)
    user = repo.using(PATH=f"{spy.parent}:/usr/bin:/bin")
    user.run(top / "bin/certledger", "add", "--name", "a", "--thumbprint", sha1(1))
    seen = (world / "environ").read_text().rstrip("\0").split("\0")
    assert dict(entry.split("=", 1) for entry in seen) == user.env
    maps = (world / "maps").read_text()
    assert "libc.so" in maps and str(top) not in maps


@pytest.fixture
def forge(world, portable_archive):
    """The address of a server that has the archive where GitHub keeps a release's files."""
    release = world.at(f"forge/team/tool/releases/download/v{version_of(portable_archive)}")
    (release / portable_archive.name).symlink_to(portable_archive)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=world / "forge")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_action_installs_only_what_was_pinned(world, forge, portable_archive):
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    (step,) = action["runs"]["steps"]
    version = version_of(portable_archive)
    checksum_file = Path(f"{portable_archive}.sha256").read_text()
    right = {"version": version, "sha256": checksum_file.split()[0]}

    def install(status=0, action_repository="team/tool", **changes):
        context = {f"inputs.{name}": (right | changes).get(name, "") for name in action["inputs"]}
        context["github.action_repository"] = action_repository
        env = {
            name: next(filter(None, (context[term] for term in value[4:-3].split(" || "))), "")
            for name, value in step["env"].items()
        }
        added = world.write("github-path", "")
        runner = world.using(
            GITHUB_SERVER_URL=forge, GITHUB_PATH=added, RUNNER_TEMP=world.at("temp").path, **env
        )
        result = runner.run("bash", "-eo", "pipefail", "-c", step["run"], status=status)
        if status == 0:
            world.using(PATH=added.read_text().strip()).cl("--version").says(version)
        else:
            assert not added.read_text()
        return result

    install(1, sha256="0" * 64).says("not the pinned one")
    install(1, sha256="").says("'sha256'")
    install(1, version="latest").says("'version'")
    install(1, version="99.0.0").says("could not be downloaded")
    install(1, action_repository="").says("'repository' or 'url'")
    install(1, url=portable_archive.as_uri(), version="99.0.0").says("does not hold")
    assert len(list((world / "temp").glob("*/*/bin"))) == 1
    install()
    install(action_repository="", repository="team/tool", version=f"v{version}")
    install(action_repository="", url=portable_archive.as_uri(), sha256=checksum_file.upper())


def test_the_release_workflow_gathers_the_files_of_the_right_tag(world, portable_archive):
    path = ROOT / ".github/workflows/release.yml"
    world.run(conda_tool("actionlint"), path)
    steps = yaml.safe_load(path.read_text())["jobs"]["build"]["steps"]
    (gather,) = (step["run"] for step in steps if step.get("name") == "Gather the files")
    checkout = world.at("checkout")
    for name in ("tools", "docs", "README.md", "CHANGELOG.md", "SECURITY.md"):
        (checkout / name).symlink_to(ROOT / name)
    for made in (portable_archive, f"{portable_archive}.sha256"):
        shutil.copy(made, checkout.at("build").path)
    gather = gather.replace("CERTLEDGER_BUILD=$PWD/build", f"CERTLEDGER_BUILD='{BUILD}'")

    checkout.using(GITHUB_REF_NAME="v99.0.0").run("sh", "-ec", gather, status=1).says("meson.build")
    checkout.using(GITHUB_REF_NAME=f"v{version_of(portable_archive)}").run("sh", "-ec", gather)
    checkout.at("dist").run("sh", "-c", "sha256sum -c *.sha256").says(".tar.gz: OK", ".deb: OK")
