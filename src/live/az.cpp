#include "live/az.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.hpp"
#include "system/process.hpp"

namespace certledger::live {
namespace {

// az exits with 1 for nearly everything, so its words are all that tells one cause from another.
AzError az_failure(const std::string& errors, const AzCall& call) {
  const auto text = lower(errors);
  const auto says = [&](std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(phrases, [&](auto phrase) { return contains(text, phrase); });
  };
  const auto error = [&](AzError::Kind kind, const char* code, std::string_view cause,
                         std::string hint) {
    Strings lines;
    for (const auto line : split(trim(errors), '\n')) lines.emplace_back(line.substr(0, 1000));
    return AzError(kind, failure(code, fmt::format("cannot {}: {}", call.purpose, cause),
                                 std::move(hint), abridged(lines, 5)));
  };
  using enum AzError::Kind;
  if (says({"authorizationfailed", "does not have authorization", "forbidden("})) {
    return error(forbidden, "no-permission", "this login has no permission",
                 "`az login` as someone who has it");
  }
  if (says({"aadsts50076", "aadsts50078", "aadsts50079"})) {
    return error(lasting, "no-mfa", "Azure wants a login with multi-factor authentication",
                 "run `az login --tenant TENANT` for the gateway's tenant, which asks for it");
  }
  if (says({"aadsts700024"})) {
    return error(lasting, "no-login", "az's OIDC login has expired, and az cannot renew it",
                 "run `az login` with a new token. The pipelines of `certledger scaffold` do so "
                 "whenever one is needed");
  }
  if (says({"az login", "aadsts", "authenticationtoken", "unauthorized("}))
    return error(lasting, "no-login", "az is not logged in", "run `az login`");
  if (says({"too many requests", "toomanyrequests", "throttl"}))
    return error(passing, "throttled", "Azure is throttling requests", "wait a few minutes");
  if (says({"notfound", "not found", "doesn't exist in cloud"})) {
    return error(lasting, "not-in-azure", "Azure does not show it to this login",
                 "check its id. If `az account list` lacks its subscription, run `az login "
                 "--tenant TENANT`");
  }
  if (says({"internal server error", "bad gateway", "service unavailable", "gateway timeout",
            "connection aborted", "max retries exceeded"})) {
    return error(passing, "azure-unreachable", "Azure does not answer",
                 "check the network, any proxy, and Azure's status");
  }
  return error(lasting, "az-failed", "az failed", "fix what it reports");
}

}  // namespace

std::string run_az(Strings words, const AzCall& call) {
  sys::stop_if_interrupted();
  words.insert(words.begin(), "az");
  words.insert(words.end(), {"--output", "json", "--only-show-errors"});
  sys::Program program{.arguments = std::move(words),
                       .environment = call.environment,
                       .errors = sys::Stream::capture,
                       .capture_limit = limits::input_bytes};
  program.time_limit = call.time_limit;
  for (const char* secret : {"CERTLEDGER_KEY_PASSWORD", "CERTLEDGER_PASSWORD"})
    program.environment[secret] = std::nullopt;
  auto outcome = sys::run(program);
  if (outcome.succeeded) return std::move(outcome.output);
  if (!outcome.started) {
    throw AzError(
        AzError::Kind::lasting,
        failure("no-az",
                fmt::format("cannot {}: az {}", call.purpose,
                            outcome.not_found ? "is not installed, or not on the PATH"
                                              : "does not start: " + outcome.start_error.message()),
                "install the Azure CLI, and run `az login`"));
  }
  if (outcome.timed_out) {
    throw AzError(AzError::Kind::passing,
                  failure("timeout",
                          fmt::format("cannot {}: az did not answer within {} seconds",
                                      call.purpose, call.time_limit),
                          "check the network, any proxy, and Azure's status"));
  }
  throw az_failure(outcome.errors, call);
}

}  // namespace certledger::live
