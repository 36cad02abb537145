#include "live/azure_resource.hpp"

#include <fmt/format.h>

#include <set>
#include <tuple>
#include <utility>

namespace certledger::live {
namespace {

constexpr std::size_t most_pages = 10'000;

// A write drops the properties that its version does not know, so this must keep up with Azure.
// Network's is the first that can list RADIUS secrets.
const char* api_version_of(std::string_view id) {
  return gateway::azure_type_of(id).starts_with("microsoft.storage/") ? "2023-05-01" : "2024-10-01";
}

std::string status_of(const AzureAnswer& answer) { return lower(answer.root()["status"].text()); }

AzureCall following(AzureCall call) {
  call.right =
      "on the whole resource group, such as Reader: Azure shows the outcome of an operation to no "
      "narrower one";
  return call;
}

}  // namespace

bool is_azure_gateway_id(std::string_view id) {
  const auto type = gateway::azure_type_of(id);
  return type == "microsoft.network/virtualnetworkgateways" ||
         type == "microsoft.network/vpnserverconfigurations";
}

bool is_azure_hub_gateway_id(std::string_view id) {
  return gateway::azure_type_of(id) == "microsoft.network/p2svpngateways";
}

AzureResource::AzureResource(std::string id, std::string name, AzureTerms terms)
    : id_(std::move(id)),
      name_(std::move(name)),
      terms_(std::move(terms)),
      client_(std::make_shared<AzureClient>(std::string(split(id_, '/').at(2)), terms_)) {}

AzureResource AzureResource::other(const std::string& id) const {
  return {id, id.substr(id.rfind('/') + 1), terms_};
}

std::string AzureResource::right(std::string_view operation) const {
  const auto parts = split(id_, '/');
  return fmt::format("{}/{}/{}", parts.at(6), parts.at(7), operation);
}

AzureCall AzureResource::call_to(const std::string& purpose, std::string_view operation) const {
  return {purpose + " " + name_, "that allows " + right(operation)};
}

std::string AzureResource::path_to(const std::string& action) const {
  return fmt::format("{}{}{}?api-version={}", id_, action.empty() ? "" : "/", action,
                     api_version_of(id_));
}

AzureAnswer AzureResource::get(Wait& wait) const {
  return client_->ask({"GET", path_to()}, call_to("read", "read"), wait);
}

AzureAnswer AzureResource::put(const std::string& body, const std::string& etag) const {
  return client_->send({"PUT", path_to(), body, etag},
                       call_to("update",
                               "write, and join/action on a gateway's subnet and "
                               "addresses, such as Network Contributor"));
}

std::optional<Finding> AzureResource::await_update(AzureAnswer accepted, Wait& wait) const {
  try {
    std::ignore = follow(std::move(accepted), call_to("update", "write"), "the update of " + name_,
                         wait, false);
  } catch (const AzError& error) {
    if (error.kind == AzError::Kind::failed) return error.findings().front();
  }
  return std::nullopt;
}

AzureAnswer AzureResource::act(const AzureAction& action, const std::string& body) const {
  auto wait = begin_wait();
  const auto call = call_to(action.purpose, action.operation());
  return follow(client_->ask({"POST", path_to(action.name), body}, call, wait), call,
                "Azure to " + call.purpose, wait, true);
}

// An operation may have two links. Azure-AsyncOperation tells only how far it is, and may first
// appear in the answer to a poll. Location answers 202 until it has the result.
AzureAnswer AzureResource::follow(AzureAnswer answer, const AzureCall& action,
                                  const std::string& what, Wait& wait, bool wants_result) const {
  const auto call = following(action);
  const auto poll = [&](const std::string& path, bool is_for_result) {
    answer =
        client_->ask({.method = "GET", .path = path, .is_for_result = is_for_result}, call, wait);
    throw_if_failed(answer, call);
    return answer.reply.status != 202;
  };
  std::string status_path;
  std::string result_path;
  for (int round = 0;; ++round) {
    const auto& reply = answer.reply;
    if (const auto link = reply.header("azure-asyncoperation"); !link.empty())
      status_path = client_->path_of(link, call);
    if (const auto link = reply.header("location"); !link.empty() && reply.status == 202)
      result_path = client_->path_of(link, call);
    if (status_path.empty() && reply.status != 202) return answer;
    if (status_path.empty() && result_path.empty())
      throw odd_answer(call, "does not say where to ask for the outcome");
    if (!wait.pause(what, round, retry_after(reply))) throw still_running(what, wait);

    if (!status_path.empty()) {
      if (poll(status_path, false) && status_of(answer).empty())
        throw odd_answer(call, "has no status");
      if (status_of(answer) != "succeeded") continue;
      if (!wants_result || result_path.empty()) return answer;
    }
    if (poll(result_path, true)) return answer;
  }
}

void AzureResource::throw_if_failed(const AzureAnswer& answer, const AzureCall& call) const {
  if (const auto status = status_of(answer); status == "failed" || status == "canceled")
    throw client_->concealed(operation_failure(answer.root(), call));
}

AzureList AzureResource::all_pages(AzureAnswer first, const AzureCall& call) const {
  auto wait = begin_wait();
  AzureList list;
  std::set<std::string> links;
  for (list.pages.push_back(std::move(first));;) {
    // An operation's status holds its result under "properties".
    const auto root = list.pages.back().root();
    const auto page = root["value"].exists() ? root : root["properties"];
    if (page["value"].kind() != terraform::Node::Kind::array) throw odd_answer(call, "has no list");
    for (const auto item : page["value"].items("Azure's list")) list.items.push_back(item);
    const std::string next(page["nextLink"].text());
    if (next.empty()) return list;
    if (!links.insert(next).second || links.size() > most_pages)
      throw odd_answer(call, "has pages without end");
    list.pages.push_back(client_->ask({"GET", client_->path_of(next, call)}, call, wait));
  }
}

AzureList AzureResource::list(const AzureAction& action) const {
  return all_pages(act(action), call_to(action.purpose, action.operation()));
}

AzureList AzureResource::permissions_on(const std::string& scope) const {
  auto wait = begin_wait();
  const auto call = call_to("read this login's rights for", "read");
  const auto path = scope + "/providers/Microsoft.Authorization/permissions?api-version=2022-04-01";
  return all_pages(client_->ask({"GET", client_->path_of(path, call)}, call, wait), call);
}

std::string AzureResource::command_to(const AzureAction& action, const std::string& body) const {
  return fmt::format("az rest --method post --url {} --body {}", shell_word(path_to(action.name)),
                     shell_word(body));
}

Error still_running(const std::string& what, const Wait& wait) {
  return {Status::cannot_check,
          {failure("timeout", fmt::format("gave up waiting for {} after {}", what, wait.so_far()),
                   "Azure goes on with it; --timeout SECONDS waits longer")}};
}

}  // namespace certledger::live
