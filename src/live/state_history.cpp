#include "live/state_history.hpp"

#include <fmt/format.h>

#include <set>

#include "base/limits.hpp"
#include "checkout/settings_file.hpp"
#include "live/az.hpp"
#include "live/configuration.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace certledger::live {
namespace {

// A state in blob storage, and how to sign in to it as Terraform does.
struct StateBlob {
  std::string account;
  std::string name;
  Strings options;
  AzCall call;
};

// The variable counts only where the backend is silent, and Terraform reads it as Go reads a bool.
bool uses_entra_id(terraform::Node config) {
  if (const auto own = config["use_azuread_auth"]; !own.is_null()) return own.is_true();
  const auto word = lower(sys::environment("ARM_USE_AZUREAD").value_or(""));
  return word == "true" || word == "t" || word == "1";
}

// `terraform init` keeps the backend's whole configuration, with what -backend-config gave it.
StateBlob find_state_blob(const std::string& workspace) {
  auto text =
      sys::read_file_if_exists(terraform_data_folder() / "terraform.tfstate", limits::input_bytes)
          .value_or("");
  const auto document = terraform::JsonDocument::parse(text);
  const auto backend = document ? document->root()["backend"] : terraform::Node();
  if (backend["type"].text() != "azurerm") {
    throw bad_input(
        "--state-history reads an azurerm backend, and this directory is not "
        "initialised with one",
        "run `terraform init`; for another backend, or with Terragrunt, download the "
        "state's older versions and give adopt their directory");
  }
  const auto config = backend["config"];
  const auto value = [&](const char* key, const char* variable = "") {
    const std::string own(config[key].text());
    return own.empty() ? sys::environment(variable).value_or("") : own;
  };
  StateBlob blob{value("storage_account_name"), value("key")};
  if (workspace != checkout::default_workspace) blob.name += "env:" + workspace;
  // With "=", no value can be taken for an option.
  blob.options = {"--account-name=" + blob.account, "--container-name=" + value("container_name")};
  blob.call = {.purpose = "read the history of the state " + blob.name, .time_limit = 600};
  if (const auto key = value("access_key", "ARM_ACCESS_KEY"); !key.empty()) {
    blob.call.environment["AZURE_STORAGE_KEY"] = key;
  } else if (const auto token = value("sas_token", "ARM_SAS_TOKEN"); !token.empty()) {
    blob.call.environment["AZURE_STORAGE_SAS_TOKEN"] = token;
  } else if (uses_entra_id(config)) {
    blob.options.emplace_back("--auth-mode=login");
  } else if (const auto id = value("subscription_id", "ARM_SUBSCRIPTION_ID"); !id.empty()) {
    blob.options.push_back("--subscription=" + id);
  }
  return blob;
}

std::string ask_storage(const StateBlob& blob, Strings words) {
  words.insert(words.begin(), {"storage", "blob"});
  words.insert(words.end(), blob.options.begin(), blob.options.end());
  try {
    return run_az(std::move(words), blob.call);
  } catch (const AzError& error) {
    auto finding = error.findings().front();
    finding.hint = fmt::format(
        "az must be installed, and able to read the storage account {}: after `az login`, as a "
        "Storage Blob Data Reader if the backend has use_azuread_auth, or else by the account's "
        "key",
        blob.account);
    throw Error(error.status(), {finding});
  }
}

}  // namespace

Findings read_state_history(const std::string& workspace, const terraform::Selection& selection,
                            access::PastStates& past, const Progress& progress) {
  const auto blob = find_state_blob(workspace);
  auto listing =
      ask_storage(blob, {"list", "--prefix=" + blob.name, "--include=vs", "--num-results=*"});
  const auto document = terraform::JsonDocument::parse(listing);
  if (!document)
    throw cannot_check("az did not list the state's versions as JSON", "check az's configuration");

  Strings versions;  // Each as the option that picks it.
  // Every lock and unlock makes a version with the same content.
  std::set<std::string_view> digests;
  bool keeps_history = false;
  for (const auto item : document->root().items("az's list of blobs")) {
    const auto snapshot = item["snapshot"].text();
    const auto version = item["versionId"].text();
    if (item["name"].text() != blob.name || (snapshot.empty() && version.empty())) continue;
    keeps_history = true;
    const auto digest = item["properties"]["contentSettings"]["contentMd5"].text();
    if (item["properties"]["contentLength"].integer() == 0 ||
        (!digest.empty() && !digests.insert(digest).second))
      continue;
    versions.push_back(snapshot.empty() ? fmt::format("--version-id={}", version)
                                        : fmt::format("--snapshot={}", snapshot));
  }
  for (std::size_t done = 0; const auto& version : versions) {
    if (progress) progress("reading the state's versions", done++, versions.size());
    auto bytes = ask_storage(blob, {"download", "--name=" + blob.name, version, "--no-progress"});
    const auto source = fmt::format("{} of {}", blob.name, version.substr(version.find('=') + 1));
    past.add(source,
             reading(source, [&] { return terraform::read_snapshot(std::move(bytes), selection); }),
             selection);
  }
  if (keeps_history) return {};
  return {warning(
      "no-state-history",
      fmt::format("the storage account {} keeps no versions or snapshots of {}, so a certificate "
                  "that came and went unrecorded cannot be found",
                  blob.account, blob.name),
      fmt::format("turn them on with `az storage account blob-service-properties update "
                  "--account-name {} --enable-versioning true`; they start with the next apply",
                  shell_word(blob.account)))};
}

}  // namespace certledger::live
