"""adopt --state-history, with Terraform's real azurerm backend and the real az."""

import pytest
from azure_mock import offline
from blob_storage import ACCOUNT, KEY, BlobStorage
from deployment import CERTIFICATES, Deployment, thumbprint_of

BACKEND = f"""terraform {{
  backend "azurerm" {{
    storage_account_name = "{ACCOUNT}"
    container_name       = "tfstate"
    key                  = "vpn.tfstate"
  }}
}}
output "pems" {{ value = {{ for name, c in tls_locally_signed_cert.user : name => c.cert_pem }} }}
"""
HISTORY = ("adopt", "--state-history")


@pytest.fixture
def storage(world):
    with BlobStorage(world.at("blobs").path) as mock:
        yield mock


def apply(vpn, users, *flags):
    vpn.set(users=dict.fromkeys(users, 1))
    vpn.apply(*flags)
    pems = vpn.run("output", "-json", "pems").json
    return {name: thumbprint_of(pem) for name, pem in pems.items()}


def test_whoever_came_and_went_is_found(empty, azure, storage):
    place = storage.wire(offline(empty), azure)
    vpn = Deployment(place, "terraform")
    place.write("main.tf", CERTIFICATES + BACKEND)
    place.refuses(2, *HISTORY).says("azurerm backend", "terraform init")
    vpn.run("init", f"-backend-config=access_key={KEY}")
    apply(vpn, "a")
    place.cl(*HISTORY, "--yes").finds("no-state-history").says(
        "keeps no versions", "--enable-versioning true"
    )
    place.refuses(3, *HISTORY, "--check").finds("no-state-history")

    storage.versioning = True
    visitor = apply(vpn, "ab")["b"]
    apply(vpn, "a")
    keyless = place.using(CERTLEDGER_KEY="/nowhere")
    keyless.refuses(1, *HISTORY, "--check").finds("slipped-through").says(visitor[:8])
    assert storage.downloads == 3 < len(storage.older)
    assert KEY not in place.cl(*HISTORY, "--yes").says("1 former user").text
    assert set(place.listed("--status", "revoked")) == {visitor}
    assert not any(b"PRIVATE KEY" in content for content in place.files().values())

    # Another workspace's blob starts with the same name, and this one keeps snapshots instead.
    storage.versioning = False
    place = vpn.place = place.using(ARM_SNAPSHOT="true", CERTLEDGER_FILE="staging.toml")
    place.run("terraform", "workspace", "new", "staging")
    guest = apply(vpn, "cd")["d"]
    apply(vpn, "c")
    place.cl(*HISTORY, "--yes")
    assert set(place.listed("--status", "revoked")) == {guest}
    place.cl(*HISTORY, "--check").says("nobody was found")

    storage.forbidden = True
    place.refuses(3, *HISTORY, "--check").finds("az-failed").says(
        "cannot read the history", ACCOUNT
    )
