"""Setting certledger up shows nobody a state or a key."""

import pytest
from azure_mock import offline
from deployment import CERTIFICATES, Deployment
from harness import conda_tool


def mode_of(path):
    return path.stat().st_mode & 0o777


@pytest.fixture
def deployed(empty):
    """A local state with every private key, in a repository that has no .gitignore."""
    conda_tool("terraform")
    (empty / ".gitignore").unlink()
    team = Deployment(offline(empty))
    team.place.write(
        "main.tf", CERTIFICATES.replace('"cert_signing"', '"cert_signing", "crl_signing"')
    )
    team.set(users={"ana": 1})
    team.run("init")
    team.apply()
    return team


def test_a_private_directory_stays_private(deployed):
    place = deployed.place
    place.path.chmod(0o700)
    place.cl("adopt", "--write", "--yes", "--crl", "crl.pem")
    told = place.cl("enforce", "--crl", "crl.pem", "--format", "json")
    assert "crl-unreachable" in told.codes("warning") and mode_of(place.path) == 0o700

    serials = place.at("serials").path
    serials.chmod(0o700)
    place.cl("crl", "--dir", serials, status=1).finds("crl-unreachable")
    assert mode_of(serials) == 0o700
    place.run("chmod", "o+rx", serials)
    place.cl("crl", "--dir", serials)


@pytest.mark.parametrize("set_up", ["init", "adopt --write --yes"])
def test_adding_everything_after_a_set_up_commits_no_key(deployed, set_up):
    place = deployed.place
    deployed.run("plan", "-out=next step")
    place.at("pki").write("ca [1].key", (place / "terraform.tfstate").read_bytes())
    place.cl(*set_up.split()).says(".gitignore")
    deployed.set(users={"ben": 1})
    deployed.apply()
    place.commit()
    tracked = set(place.git("ls-files").splitlines())
    assert {"main.tf", "ledger.toml", ".gitignore"} <= tracked and "next step" not in tracked
    assert not any(b"PRIVATE KEY" in (place / name).read_bytes() for name in tracked)
