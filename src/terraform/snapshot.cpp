#include "terraform/snapshot.hpp"

#include "base/unicode.hpp"
#include "crypto/digest.hpp"
#include "terraform/certificate_resources.hpp"
#include "terraform/gateway_resources.hpp"
#include "terraform/input.hpp"
#include "terraform/resources.hpp"

namespace certledger::terraform {
namespace {

void read_state(const std::vector<Resource>& resources, CertificateReader& certificates,
                Snapshot& snapshot) {
  for (const auto& each : resources) {
    if (each.type == "tls_private_key")
      snapshot.public_keys[each.address] = each.values["public_key_pem"].text();
  }
  snapshot.managed_resources = resources.size();
  certificates.read_state(resources);
  snapshot.gateways = gateways_in(resources);
}

void read_module_memory(const ResourceChange& change, Snapshot& snapshot) {
  if (!change.runs_destroy_provisioners ||
      !change.resource.address.ends_with(".terraform_data.listed"))
    return;
  for (const auto& each : change.resource.values["input"]["need_revoke"].items("need_revoke")) {
    if (const auto thumbprint = Thumbprint::parse(each.text()))
      snapshot.module_needs_revoked.insert(*thumbprint);
  }
}

void read_changes(Node root, const std::vector<Resource>& resources,
                  CertificateReader& certificates, Snapshot& snapshot) {
  snapshot.errored = root["errored"].is_true();
  snapshot.timestamp = Time::parse(root["timestamp"].text());
  if (root["timestamp"].exists() && !snapshot.timestamp)
    throw bad_input("its timestamp is not a time", how_to_export);
  const auto configuration = configured_resources(root["configuration"]);
  for (const auto& [address, expressions] : configuration) snapshot.configured.insert(address);

  const auto changes = resource_changes(root["resource_changes"]);
  snapshot.gateways =
      gateways_in(resources, resource_changes(root["resource_drift"]), changes, configuration);
  snapshot.revocations = read_module_view(changes);
  snapshot.needs_apply = root["applyable"].is_true();
  for (const auto& change : changes) {
    snapshot.needs_apply = snapshot.needs_apply || change.has_effect;
    read_module_memory(change, snapshot);
    // An errored plan stopped part of the way, so what it would take out is not known.
    if (!snapshot.errored) certificates.read_change(change);
  }
  certificates.follow_requests(configuration);
  for (const auto& [name, change] : root["output_changes"].fields())
    snapshot.needs_apply = snapshot.needs_apply || change["actions"].first().text() != "no-op";
}

Error name_other_json(Node root) {
  const auto fields = root.fields();
  if (root["encrypted_data"].exists()) {
    return bad_input("it is an encrypted OpenTofu state or plan",
                     "`tofu show -json` decrypts it, as does `tofu state pull`");
  }
  if (root["@level"].exists())
    return bad_input("it is the event stream of `terraform plan -json`, not a plan", how_to_export);
  if (!fields.empty() && fields.front().second["sensitive"].exists() &&
      fields.front().second["type"].exists()) {
    return bad_input("it is what `terraform output -json` prints, and outputs are only copies",
                     how_to_export);
  }
  if (root["format_version"].exists() && fields.size() <= 2) {
    return bad_input(
        "it says that there is no state: an empty or wrong workspace, or one that was destroyed",
        "check the directory, the backend and the workspace; after a destroy, use `terraform state "
        "pull`");
  }
  if (root["backend"].exists())
    return bad_input("it is .terraform/terraform.tfstate, which only names the backend",
                     how_to_export);
  return bad_input("it is JSON, but not a plan, nor a state of Terraform 0.12 or later",
                   how_to_export);
}

}  // namespace

std::string ManagedCertificate::name() const {
  if (!certificate.common_name.empty()) return certificate.common_name;
  return address.empty() ? certificate.thumbprint.brief() : escape_unplain(address, "\\");
}

std::string ManagedCertificate::label() const {
  return name() + " (" + certificate.thumbprint.brief() + ")";
}

std::string key_address(const Snapshot& snapshot, const std::string& spki) {
  for (const auto& [address, pem] : snapshot.public_keys) {
    std::string digits;
    for (const auto line : split(pem, '\n')) digits += line.starts_with("-----") ? "" : trim(line);
    if (to_hex(crypto::sha256(from_base64(digits).value_or(""))) == spki) return address;
  }
  return "";
}

Snapshot read_snapshot(Node root, const Selection& selection) {
  Snapshot snapshot;
  CertificateReader certificates(selection, snapshot);
  const auto format = root["format_version"].text();
  if (!format.empty() && !format.starts_with("0.") && !format.starts_with("1.")) {
    throw bad_input("its format_version is newer than this certledger knows", "upgrade certledger");
  }
  snapshot.is_plan =
      !format.empty() && (root["planned_values"].exists() || root["resource_changes"].exists() ||
                          root["prior_state"].exists() || root["errored"].exists());
  if (snapshot.is_plan) {
    const auto resources = shown_resources(root["prior_state"]["values"]);
    read_state(resources, certificates, snapshot);
    read_changes(root, resources, certificates, snapshot);
  } else if (!format.empty() && root["values"]["root_module"].exists()) {
    read_state(shown_resources(root["values"]), certificates, snapshot);
  } else if (root["version"].integer() == 4 && root["resources"].exists()) {
    snapshot.lineage = escape_unplain(root["lineage"].text(), "\\");
    snapshot.serial = root["serial"].integer();
    read_state(raw_resources(root["resources"]), certificates, snapshot);
  } else {
    throw name_other_json(root);
  }
  snapshot.crl = read_crl_resources(root);
  return snapshot;
}

Snapshot read_snapshot(std::string bytes, const Selection& selection) {
  const auto document = read_json(std::move(bytes));
  return read_snapshot(document.root(), selection);
}

}  // namespace certledger::terraform
