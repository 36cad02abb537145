#include "live/azure_refusal.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/encoding.hpp"

namespace certledger::live {
namespace {

constexpr const char* network_hint = "check the network, any proxy, and Azure's status";

Strings azure_reasons(terraform::Node answer) {
  const auto error = answer["error"];
  Strings reasons;
  for (const auto each : {error, error["details"].first()}) {
    if (each["code"].text().empty()) continue;
    reasons.push_back(fmt::format("{}: {}", each["code"].text(), each["message"].text()));
  }
  return reasons;
}

// In base64, as `az login` takes them.
std::string claims_in(const HttpReply& reply) {
  constexpr std::string_view start = "claims=\"";
  const auto challenge = reply.header("www-authenticate");
  const auto at = challenge.find(start);
  if (at == std::string::npos) return "";
  return std::string(split(std::string_view(challenge).substr(at + start.size()), '"').front());
}

std::string login_command(const std::string& tenant) {
  return tenant.empty() ? "az login" : "az login --tenant " + shell_word(tenant);
}

std::string mfa_hint(const HttpReply& reply, const std::string& tenant) {
  const auto claims = claims_in(reply);
  if (claims.empty())
    return fmt::format("run `az logout` and `{}`, with a second factor", login_command(tenant));
  return fmt::format("run `az logout`, and `{} --claims-challenge {}` with az 2.76 or later",
                     login_command(tenant), shell_word(claims));
}

struct Diagnosis {
  AzError::Kind kind;
  Finding finding;  // Its message is only the cause.
};

Diagnosis diagnosis(AzError::Kind kind, const char* code, std::string cause, std::string hint) {
  return {kind, failure(code, std::move(cause), std::move(hint))};
}

Diagnosis diagnose_silence(const HttpReply& reply) {
  using enum AzError::Kind;
  if (reply.failure == HttpReply::Failure::untrusted) {
    return diagnosis(
        lasting, "azure-untrusted", "the server cannot be verified as Azure's",
        "behind a proxy that inspects TLS, set REQUESTS_CA_BUNDLE to a file with its CA. "
        "Verification cannot be turned off");
  }
  return diagnosis(reply.failure == HttpReply::Failure::unsent ? passing : unanswered,
                   "azure-unreachable", "Azure does not answer", network_hint);
}

Diagnosis diagnose(const HttpReply& reply, std::string_view azure_code, const AzureCall& call,
                   const std::string& tenant) {
  using enum AzError::Kind;
  const auto status = reply.status;
  if (reply.failure != HttpReply::Failure::none) return diagnose_silence(reply);
  if (asks_for_mfa(reply)) {
    return diagnosis(lasting, "no-mfa", "Azure wants a login with multi-factor authentication",
                     mfa_hint(reply, tenant));
  }
  if (status == 401) {
    return diagnosis(lasting, "no-login", "Azure does not accept az's login",
                     fmt::format("run `{}`", login_command(tenant)));
  }
  if (status == 403 && !azure_code.starts_with("RequestDisallowed")) {
    return diagnosis(
        forbidden, "no-permission", "this login has no permission",
        fmt::format("get a role {}, or `az login` as someone who has one", call.right));
  }
  if (status == 404) {
    return diagnosis(lasting, "not-in-azure", "Azure does not show it to this login",
                     "check its id, and that `az account list` has its subscription");
  }
  if (status == 412) {
    return diagnosis(changed, "gateway-busy", "someone else keeps changing it",
                     "wait for their change to end");
  }
  // These conflicts last until someone acts.
  const bool is_blocked = azure_code == "ScopeLocked" || contains(azure_code, "Subscription") ||
                          contains(azure_code, "Disallowed");
  if ((status == 409 && !is_blocked) || (status == 429 && azure_code == "RetryableError")) {
    return diagnosis(busy, "gateway-busy",
                     "it, or a resource that it uses, is busy with another operation",
                     "--timeout SECONDS waits longer");
  }
  if (status == 429)
    return diagnosis(busy, "throttled", "Azure is throttling requests",
                     "--timeout SECONDS waits longer");
  if (status >= 500 || status == 408) {
    return diagnosis(passing, "azure-unreachable",
                     fmt::format("Azure answers with status {}", status), network_hint);
  }
  if (status < 400) {
    return diagnosis(lasting, "azure-answer",
                     "the answer is a redirect, where the token may not follow",
                     "check any proxy, and the resource manager that `az cloud show` names");
  }
  return diagnosis(lasting, "azure-refused", fmt::format("Azure refuses it with status {}", status),
                   azure_code == "ScopeLocked" ? "remove the lock, which `az lock list` shows"
                                               : "fix what it reports");
}

}  // namespace

// A challenge for other claims only says that the token has been revoked.
bool asks_for_mfa(const HttpReply& reply) {
  if (reply.status != 401 && reply.status != 403) return false;
  return contains(from_base64(claims_in(reply)).value_or(""), "\"acrs\"") ||
         (contains(reply.body, "RequestDisallowed") && contains(reply.body, "MFA"));
}

std::optional<std::int64_t> retry_after(const HttpReply& reply) {
  return parse_integer(reply.header("retry-after"));
}

AzError azure_refusal(const HttpReply& reply, const AzureCall& call, const std::string& tenant) {
  auto text = reply.body;
  const auto document = terraform::JsonDocument::parse(text);
  const auto answer = document ? document->root() : terraform::Node();
  auto [kind, finding] = diagnose(reply, answer["error"]["code"].text(), call, tenant);
  finding.message = fmt::format("cannot {}: {}", call.purpose, finding.message);
  finding.details = reply.reason.empty() ? azure_reasons(answer) : Strings{reply.reason};
  AzError error(kind, std::move(finding));
  error.retry_after = retry_after(reply);
  return error;
}

AzError operation_failure(terraform::Node answer, const AzureCall& call) {
  const bool is_cancelled = lower(answer["status"].text()) == "canceled";
  return {is_cancelled ? AzError::Kind::changed : AzError::Kind::failed,
          failure("operation-failed",
                  fmt::format("cannot {}: Azure began, and then {}", call.purpose,
                              is_cancelled ? "cancelled it for another operation" : "failed"),
                  "try again. If it fails again, see the gateway's activity log in the portal",
                  azure_reasons(answer))};
}

AzError odd_answer(const AzureCall& call, const std::string& what) {
  return {AzError::Kind::lasting,
          failure("azure-answer", fmt::format("cannot {}: Azure's answer {}", call.purpose, what),
                  "check any proxy. Otherwise report it, with the output of `certledger check "
                  "--verbose`")};
}

}  // namespace certledger::live
