#include "live/azure_client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "live/outline.hpp"

namespace certledger::live {
namespace {

constexpr std::int64_t shortest_call_seconds = 15;  // az may take several to start.
constexpr std::int64_t longest_call_seconds = 120;
constexpr std::size_t longest_reason = 1000;

// A query may hold a signature.
std::string without_query(const std::string& url) { return url.substr(0, url.find('?')); }

std::string outcome_of(const HttpReply& reply) {
  if (reply.failure != HttpReply::Failure::none) return reply.reason;
  auto line = std::to_string(reply.status);
  for (const char* name : {"location", "azure-asyncoperation", "retry-after", "x-ms-request-id"}) {
    if (const auto value = reply.header(name); !value.empty())
      line += fmt::format(", {}: {}", name, without_query(value));
  }
  auto text = reply.body;
  const auto document = terraform::JsonDocument::parse(text);
  return line + ", " + (document ? outline(document->root()) : counted(text.size(), "byte"));
}

// Azure's links to further pages name the default port.
std::string without_default_port(std::string url) {
  const auto end = std::min(url.find('/', std::string_view("https://").size()), url.size());
  if (std::string_view(url).substr(0, end).ends_with(":443")) url.erase(end - 4, 4);
  return url;
}

}  // namespace

AzureClient::AzureClient(std::string subscription, AzureTerms terms)
    : subscription_(std::move(subscription)),
      terms_(std::move(terms)),
      call_seconds_(
          std::clamp(terms_.timeout_seconds, shortest_call_seconds, longest_call_seconds)) {}

void AzureClient::conceal(const std::string& secret) {
  if (!secret.empty()) secrets_.insert(secret);
}

AzError AzureClient::concealed(const AzError& error) const {
  auto finding = error.findings().front();
  for (auto& detail : finding.details) {
    for (const auto& secret : secrets_) detail = replace_all(detail, secret, "...");
    detail.resize(std::min(detail.size(), longest_reason));
  }
  AzError safe(error.kind, std::move(finding));
  safe.retry_after = error.retry_after;
  return safe;
}

HttpReply AzureClient::exchange(const AzureRequest& request) {
  HttpRequest http{request.method,
                   login_.endpoint + request.path,
                   {"Authorization: Bearer " + login_.token, "Content-Type: application/json"},
                   request.body};
  if (!request.if_match.empty()) http.headers.push_back("If-Match: " + request.if_match);
  auto reply = https_.send(http, call_seconds_);
  has_answered_ |= reply.failure == HttpReply::Failure::none;
  // JSON can spell the token in other ways, which only an error would show.
  conceal(login_.token);
  reply.body = replace_all(reply.body, login_.token, "...");
  for (auto& [name, value] : reply.headers) value = replace_all(value, login_.token, "...");
  terms_.trace(
      fmt::format("{} {}: {}", request.method, without_query(http.url), outcome_of(reply)));
  return reply;
}

HttpReply AzureClient::send_unsigned(const HttpRequest& request) {
  const SlowCall slow(terms_.waiting, "the storage account");
  auto reply = https_.send(request, call_seconds_);
  terms_.trace(
      fmt::format("{} {}: {}", request.method, without_query(request.url), outcome_of(reply)));
  return reply;
}

AzureAnswer AzureClient::send(const AzureRequest& request, const AzureCall& call) {
  const SlowCall slow(terms_.waiting, "an answer, to " + call.purpose);
  const AzCall asking{call.purpose, call_seconds_};
  login_ = az_login(subscription_, asking);
  auto reply = exchange(request);
  // Azure has done nothing about a request whose token it refuses.
  if (reply.status == 401 && !asks_for_mfa(reply)) {
    login_ = az_login(subscription_, asking, login_.token);
    reply = exchange(request);
  }
  auto text = trim(reply.body).empty() ? "null" : reply.body;
  auto document = terraform::JsonDocument::parse(text);
  if (request.is_for_result && document &&
      (reply.status == 400 || reply.status == 409 || reply.status == 500))
    throw concealed(operation_failure(document->root(), call));
  if (!reply.succeeded()) throw concealed(azure_refusal(reply, call, login_.tenant));
  if (!document) throw odd_answer(call, "is not JSON");
  return {std::move(reply), std::move(*document)};
}

AzureAnswer AzureClient::ask(const AzureRequest& request, const AzureCall& call, Wait& wait) {
  for (int round = 0, failures = 0;; ++round) {
    try {
      return send(request, call);
    } catch (const AzError& error) {
      using enum AzError::Kind;
      // An action that got no answer may be running.
      const bool may_pass =
          error.kind == passing || (error.kind == unanswered && request.method == "GET");
      // A break in the middle of a long wait gets more patience than a network that never worked.
      const bool goes_on = error.kind == busy || (may_pass && ++failures < (has_answered_ ? 8 : 4));
      const auto what = fmt::format("Azure, which {}, to {}",
                                    may_pass ? "does not answer" : "is busy", call.purpose);
      if (!goes_on || !wait.pause(what, round, error.retry_after)) throw;
    }
  }
}

std::string AzureClient::path_of(const std::string& link, const AzureCall& call) const {
  if (link.starts_with('/')) return link;
  const auto endpoint = without_default_port(login_.endpoint);
  const auto url = without_default_port(link);
  if (lower(url).starts_with(lower(endpoint) + "/")) return url.substr(endpoint.size());
  throw odd_answer(call, fmt::format("points to {}, and the token is only for {}",
                                     without_query(link).substr(0, 200), endpoint));
}

}  // namespace certledger::live
