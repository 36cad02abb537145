"""The main job from what users get: an install, a package, a download and a source archive."""

import subprocess

import pytest
from harness import BUILD, ROOT, SANITIZED, Place

INSTALLED = [
    "bin/certledger",
    "share/man/man1/certledger.1",
    "share/man/man5/certledger-ledger.5",
    "share/man/man7/certledger-terraform.7",
    "share/bash-completion/completions/certledger",
    "share/fish/vendor_completions.d/certledger.fish",
]


def plays_the_demo(world, prefix):
    for name in INSTALLED:
        assert list(prefix.glob(name + "*")), name
    assert list(prefix.glob("share/zsh/*/_certledger"))
    before = world.at("home").files()
    world.using(PATH="/usr/bin:/bin", CERTLEDGER_BIN=prefix / "bin/certledger").run(
        ROOT / "tools/demo", "--by-hand"
    ).says("alice-", "rewrite was refused")
    assert world.at("home").files() == before


def test_meson_install(world):
    world.run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", world / "root")
    (binary,) = (world / "root").rglob("bin/certledger")
    plays_the_demo(world, binary.parents[1])
    headers = world.run("readelf", "-lsdW", binary).out
    assert all(sign in headers for sign in ("GNU_RELRO", "BIND_NOW", "PIE", "__stack_chk_fail"))


@pytest.mark.packaged
@pytest.mark.skipif(SANITIZED, reason="a sanitized build is not packaged")
def test_debian_package(world):
    package = (
        world.using(CERTLEDGER_BUILD=BUILD).run(ROOT / "tools/build-deb", world.path).out.strip()
    )
    world.run("dpkg-deb", "--field", package, "Depends").says(
        "libgit2", "libcurl4", "openssh-client"
    )
    world.run("dpkg-deb", "--extract", package, "root")
    plays_the_demo(world, world / "root/usr")


def test_portable_archive(world, portable_archive):
    world.at("unpacked").run("tar", "xf", portable_archive)
    (top,) = (world / "unpacked").iterdir()
    plays_the_demo(world, top)


def test_a_source_archive_from_a_fresh_clone_configures(world):
    if subprocess.run(["git", "-C", ROOT, "rev-parse"], capture_output=True).returncode != 0:
        pytest.skip("this source tree is no git checkout")
    world.git("config", "--global", "safe.directory", "*")
    world.git("clone", "-q", f"file://{ROOT}", "clone")
    clone = Place(world / "clone", world.env)
    clone.run("meson", "setup", "build")
    clone.run("meson", "dist", "-C", "build", "--no-tests", "--formats", "gztar")
    (archive,) = (clone / "build/meson-dist").glob("*.tar.gz")
    world.run("tar", "xf", archive)
    world.run("meson", "setup", "unpacked", archive.name.removesuffix(".tar.gz"))
