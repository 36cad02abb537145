#include "live/azure_hub.hpp"

#include <fmt/format.h>

#include <random>
#include <tuple>
#include <utility>

#include "base/json.hpp"
#include "live/azure_actions.hpp"
#include "system/process.hpp"

namespace certledger::live {
namespace {

constexpr std::int64_t signature_seconds = std::int64_t{2} * 3600;

struct SignedBlob {
  std::string url;
  std::string signature;  // The query of `url`.
};

// Its name is new, so that it can neither overwrite a blob nor show an earlier listing.
SignedBlob sign_blob(const AzureResource& hub, const std::optional<AzureContainer>& container) {
  if (!container) {
    throw Error(
        Status::cannot_check,
        {failure("sessions-unknown",
                 fmt::format("cannot tell who is connected to {}: Virtual WAN says so only in a "
                             "storage blob",
                             hub.name()),
                 "make a private container in a storage account, and put its resource id, which "
                 "ends in /blobServices/default/containers/NAME, in the setting "
                 "sessions-container")});
  }
  const auto account = hub.other(container->account_id);
  auto wait = account.begin_wait();
  const auto described = account.get(wait);
  std::string host(described.root()["properties"]["primaryEndpoints"]["blob"].text());
  if (!host.ends_with('/')) host += '/';

  std::random_device random;
  const auto path =
      fmt::format("{}/certledger-sessions-{:08x}{:08x}.json", container->name, random(), random());
  const auto request =
      Json::object()
          .set("canonicalizedResource", fmt::format("/blob/{}/{}", lower(account.name()), path))
          .set("signedResource", "b")
          .set("signedPermission", "rcwd")
          .set("signedProtocol", "https")
          .set("signedExpiry", Time{sys::now().seconds + signature_seconds}.text())
          .text();
  const auto answer = account.act(azure_actions::sign_blob_address, request);
  const std::string signature(answer.root()["serviceSasToken"].text());
  if (signature.empty()) throw odd_answer({"use a blob in " + account.name()}, "has no signature");
  return {host + path + "?" + signature, signature};
}

class ScratchBlob {
 public:
  ScratchBlob(const AzureResource& hub, SignedBlob blob) : hub_(hub), blob_(std::move(blob)) {
    for (const auto part : split(blob_.signature, '&')) {
      if (part.starts_with("sig=")) hub_.client().conceal(std::string(part.substr(4)));
    }
    std::ignore = use({"PUT", url(), {"x-ms-blob-type: BlockBlob", "Content-Type: text/plain"}});
  }
  ScratchBlob(const ScratchBlob&) = delete;
  ScratchBlob& operator=(const ScratchBlob&) = delete;
  ~ScratchBlob() {
    try {
      hub_.client().send_unsigned({"DELETE", url()});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): after an interrupt, it stays.
    }
  }

  [[nodiscard]] const std::string& url() const { return blob_.url; }
  [[nodiscard]] std::string read() const { return use({"GET", url()}); }

 private:
  [[nodiscard]] std::string use(const HttpRequest& request) const {
    auto wait = hub_.begin_wait();
    auto reply = hub_.client().send_unsigned(request);
    for (int round = 0; round < 3 && (reply.status >= 500 || reply.status == 429) &&
                        wait.pause("the storage account", round, retry_after(reply));
         ++round)
      reply = hub_.client().send_unsigned(request);
    if (reply.succeeded()) return std::move(reply.body);
    throw Error(
        Status::cannot_check,
        {failure("sessions-unknown",
                 fmt::format("cannot use the blob for the sessions of {}: {}", hub_.name(),
                             reply.status == 0 ? reply.reason
                                               : fmt::format("status {} {}", reply.status,
                                                             reply.header("x-ms-error-code"))),
                 "check that the container of the setting sessions-container exists, and that its "
                 "account allows access by shared key from this network")});
  }

  const AzureResource& hub_;
  SignedBlob blob_;
};

// The blob has a list of address pools, each with its users, each with their sessions.
Sessions sessions_in_blob(std::string text, const AzureCall& call) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  const auto document = terraform::JsonDocument::parse(text);
  const auto list = [&](terraform::Node node) {
    if (!node.exists()) throw odd_answer(call, "in the blob is no list of sessions");
    return node.items("the list of sessions");
  };
  Sessions sessions;
  for (const auto pool : list(document ? document->root() : terraform::Node())) {
    for (const auto user : list(pool.any_case("UserNameVpnConnectionHealths"))) {
      for (const auto each : list(user.any_case("VpnConnectionHealths"))) {
        sessions.push_back({std::string(each.any_case("VpnConnectionId").text()),
                            std::string(user.any_case("UserName").text()),
                            Time::parse(each.any_case("VpnConnectionTime").text())});
      }
    }
  }
  return sessions;
}

}  // namespace

std::vector<AzureResource> hubs_of(const AzureResource& configuration, terraform::Node as_read) {
  std::vector<AzureResource> hubs;
  for (const auto& each :
       as_read["properties"].any_case("p2sVpnGateways").items("the hubs' gateways")) {
    const std::string id(each["id"].text());
    if (!is_azure_hub_gateway_id(id))
      throw odd_answer({"find the hubs of " + configuration.name()}, "has an id that is not valid");
    hubs.push_back(configuration.other(id));
  }
  return hubs;
}

Sessions sessions_of_hub(const AzureResource& hub, const std::optional<AzureContainer>& container) {
  const auto counted = hub.act(azure_actions::count_hub_sessions);
  const auto health = counted.root()["properties"]["vpnClientConnectionHealth"];
  if (health["vpnClientConnectionsCount"].integer() == 0) return {};
  const ScratchBlob blob(hub, sign_blob(hub, container));
  std::ignore = hub.act(azure_actions::list_hub_sessions,
                        Json::object().set("outputBlobSasUrl", blob.url()).text());
  return sessions_in_blob(blob.read(), {"list the sessions of " + hub.name()});
}

void require_container(const AzureResource& hub, const std::optional<AzureContainer>& container) {
  sign_blob(hub, container);
}

}  // namespace certledger::live
