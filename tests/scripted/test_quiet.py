"""certledger apply shows all that Terraform says of the user's resources, and little else."""

import json
import re
import shutil

import pytest
from deployment import OnAzure


def headings(text):
    return sorted(re.findall(r"(?m)^  # \S+ (?:will|must) be .*", text))


@pytest.mark.parametrize("change", ["joins", "leaves"])
def test_one_person_takes_at_most_forty_lines_more_than_without_certledger(repo, azure, change):
    vpn = OnAzure(repo, azure, [f"user{number}" for number in range(15)])
    vpn.place.cl("apply", "--yes")
    if change == "joins":
        vpn.variables["users"]["new"] = 1
    else:
        del vpn.variables["users"]["user0"]
    vpn.set()
    verbose = vpn.place.cl("plan", "--verbose").says("data.tls_certificate.held").out

    # The same state without the module, whose gateway lists nobody.
    unwired = vpn.place.at("../unwired")
    shutil.copytree(repo.path, unwired.path, symlinks=True, dirs_exist_ok=True)
    for name in ("revocations.tf", "certledger.auto.tfvars.json"):
        (unwired / name).unlink()
    text = (unwired / "gateway.tf").read_text()
    unwired.write("gateway.tf", text.replace("module.revocations.revoked_certificates", "[]"))
    state = json.loads((unwired / "terraform.tfstate").read_text())
    state["resources"] = [
        each for each in state["resources"] if each["mode"] == "managed" and "module" not in each
    ]
    unwired.write("terraform.tfstate", json.dumps(state | {"check_results": None}))
    plain = unwired.run("terraform", "apply", "-auto-approve", "-no-color").text

    said = vpn.place.cl("apply", "--yes").says("--verbose shows", "Apply complete!").text
    assert not re.search(r"module\.revocations\.|data\.azurerm", said), said
    ours = ("module.revocations.", "data.azurerm")
    assert headings(said) == [each for each in headings(verbose) if not each[4:].startswith(ours)]
    assert len(said.splitlines()) - len(plain.splitlines()) <= 40, said
