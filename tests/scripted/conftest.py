import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from azure_mock import Azure  # noqa: E402
from harness import BIN, BUILD, ROOT, SANITIZED, TOOLS, Place  # noqa: E402
from pki import Authority  # noqa: E402


def pytest_configure(config):
    for marker in (
        "slow_terraform: a long run of Terraform, which the sanitized run leaves out",
        "packaged: needs a build that can be packaged, which is one against Debian's libraries",
    ):
        config.addinivalue_line("markers", marker)


def pytest_itemcollected(item):
    if "portable_archive" in item.fixturenames:
        item.add_marker("packaged")
    if "azure" in item.fixturenames:
        item.add_marker("slow_terraform")


def pytest_collection_modifyitems(items):
    """Spreads the tests that mostly wait on the mock, so that no worker gets them all, or last."""
    waiting = [item for item in items if "azure" in item.fixturenames]
    items[:] = [item for item in items if item not in waiting]
    for number, item in enumerate(reversed(waiting)):
        items.insert(number * len(items) // (2 * len(waiting)), item)


def isolated(path):
    home = path / "home"
    (home / ".ssh").mkdir(parents=True)
    (home / "tmp").mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Admin\nemail = admin@example.com\n[init]\ndefaultBranch = main\n"
        '[protocol "file"]\nallow = always\n[uploadpack]\nallowFilter = true\n'
        "[pull]\nrebase = false\n[core]\neditor = true\n[gc]\nauto = 0\n"
    )
    env = {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": os.pathsep.join([str(BIN), "/usr/bin", "/bin", "/usr/sbin", str(TOOLS / "bin")]),
        "LC_ALL": "C.UTF-8",
        "TERM": "xterm",
        "GIT_CONFIG_NOSYSTEM": "1",
        # Terraform and its providers then need a quarter less CPU, which the tests compete for.
        "GOGC": "400",
        "GOMAXPROCS": "1",
        "ASAN_OPTIONS": "exitcode=99",
        "LSAN_OPTIONS": f"print_suppressions=0:suppressions={ROOT}/tests/scripted/known-leaks.txt",
        "UBSAN_OPTIONS": "halt_on_error=1:exitcode=99",
    }
    return Place(path, env)


@pytest.fixture
def world(tmp_path):
    return isolated(tmp_path)


@pytest.fixture
def empty(world):
    """A new repository, and a user with an SSH key."""
    world.key(".ssh/id_ed25519")
    place = world.at("infra")
    place.git("init", "-q")
    place.write(".gitignore", "*.auto.tfvars*\n.terraform*\n*.tfstate*\nplan.*\n")
    return place


@pytest.fixture
def repo(empty):
    """A committed ledger with no certificates. It is appended to, so a test can find its last entry."""
    empty.cl("init", "--order", "append")
    empty.commit("Start")
    return empty


@pytest.fixture
def team(repo):
    """alice (1) and bob (2) were added in one commit, and alice revoked in the next."""
    repo.add("alice", 1)
    repo.add("bob", 2)
    repo.commit("Add")
    repo.revoke("alice", "--note", "left")
    repo.commit("Revoke")
    return repo


@pytest.fixture(scope="session")
def ca(tmp_path_factory):
    return Authority(isolated(tmp_path_factory.mktemp("ca")))


@pytest.fixture(scope="session")
def portable_archive(tmp_path_factory):
    """The path of the .tar.gz that users download. PATH.sha256 has its checksum."""
    if SANITIZED:
        pytest.skip("a sanitized build is not packaged")
    if made := os.environ.get("CERTLEDGER_TEST_ARCHIVE"):
        return Path(made)
    place = isolated(tmp_path_factory.mktemp("archive")).using(CERTLEDGER_BUILD=BUILD)
    return Path(place.run(ROOT / "tools/build-portable", place.path).out.strip())


@pytest.fixture
def azure(world):
    with Azure(world.at("azure")) as mock:
        yield mock
