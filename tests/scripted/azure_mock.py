"""Points the examples, and Terraform itself, at the mock of Azure's API."""

import shlex
import shutil
from pathlib import Path

from azure_api import NETWORK, NO_NETWORK, OVERRIDE, ZERO, AzureApi
from harness import ROOT, TOOLS, conda_tool

__all__ = ["NETWORK", "NO_NETWORK", "OVERRIDE", "ZERO", "Azure", "offline", "starter"]

WITHOUT_MODULE = {
    "azure-vpn": ["azure-vpn/main.tf", "azure-vpn/certificates.tf", "without-module/gateway.tf"],
    "azure-vwan": ["azure-vwan/main.tf", "without-module/server_configuration.tf"],
}


class Azure(AzureApi):
    def __init__(self, place):
        super().__init__(place.path)
        self.place = place

    def with_az(self, place):
        """`place`, with an az that knows only this mock and is not logged in yet."""
        return place.using(**self.az_environment(self.place / "az"))

    def sign_in(self, place, subscriptions=(ZERO,)):
        return place.using(**self.az_environment(self.place / "az-signed-in", subscriptions))

    def wire(self, place, example="azure-vpn", network=True, module=False):
        """Copies an example into `place`, and returns it with every endpoint pointing here.

        Without `module`, its gateway is the scaffold's, which takes the plain list.
        """
        conda_tool("terraform")
        source = ROOT / "examples" / example
        if module:
            shutil.copytree(source, place.path, dirs_exist_ok=True)
            place.at("revocations").write("main.tf", place.cl("scaffold", "module").out)
        else:
            for file in WITHOUT_MODULE[example]:
                shutil.copy(ROOT / "examples" / file, place.path)
        place.write("mock_override.tf", OVERRIDE + ("" if network else NO_NETWORK))
        if not network:
            place.write("main.tf", (place / "main.tf").read_text().split('resource "')[0])
        return offline(place).using(**self.environment())


def starter(provider, path):
    """A script that starts the provider. Each command checksums the file, of up to 400 MB."""
    Path(path).write_text(f'#!/bin/sh\nexec {shlex.quote(str(provider))} "$@"\n')
    Path(path).chmod(0o755)


def offline(place):
    """Makes `init` take its providers from conda-forge's packages, for either tool."""
    plugins = place.at(f"{place.env['HOME']}/plugins")
    (source,) = (TOOLS / "plugins").glob("*terraform*")
    for registry in (source.name, source.name.replace("terraform.io", "opentofu.org")):
        shutil.copytree(source, plugins / registry, copy_function=starter)
    # Providers listen on sockets under TMPDIR, whose path must be short.
    return place.using(
        TF_CLI_ARGS_init=f"-plugin-dir={plugins.path}",
        CHECKPOINT_DISABLE=1,
        TF_INPUT=0,
        TMPDIR="/tmp",
    )
