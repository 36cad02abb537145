// AWS Client VPN, through the user's own `aws`. No resource of Terraform takes its CRL.
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/limits.hpp"
#include "live/crl_store.hpp"
#include "live/outline.hpp"
#include "live/wait.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "terraform/input.hpp"

namespace certledger::live {
namespace {

constexpr std::string_view endpoint_prefix = "cvpn-endpoint-";
constexpr std::int64_t aws_seconds = 300;

constexpr const char* import_operation = "ImportClientVpnClientCertificateRevocationList";
constexpr const char* ending_operation = "TerminateClientVpnConnections";

std::string aws_command(const std::string& operation) {
  std::string command;
  for (const char& c : operation) {
    if (c >= 'A' && c <= 'Z' && !command.empty()) command += '-';
    command += lower({&c, 1});
  }
  return command;
}

Finding aws_failure(std::string_view errors, const std::string& operation,
                    const std::string& endpoint, const std::string& profile) {
  const auto says = [&](std::initializer_list<std::string_view> signs) {
    return std::ranges::any_of(signs, [&](auto sign) { return contains(errors, sign); });
  };
  const auto found = [&](const char* code, const std::string& hint) {
    const auto lines = split(trim(errors), '\n');
    return failure(code,
                   fmt::format("`aws ec2 {}` failed for {}", aws_command(operation), endpoint),
                   hint + ", and run this command again", abridged({lines.begin(), lines.end()}));
  };
  if (says({"UnauthorizedOperation"}))
    return found("no-permission", "have this identity allowed ec2:" + operation);
  if (says({"config profile"}) && !profile.empty()) {
    return found("no-login", fmt::format("the setting aws-profile names it, so run `aws configure "
                                         "--profile {}`",
                                         profile));
  }
  if (says({"credentials", "AuthFailure", "Token", "RequestExpired", "SSO"})) {
    return found("no-login",
                 profile.empty()
                     ? "sign in, as with `aws sso login`, or set AWS_PROFILE"
                     : fmt::format("sign in, as with `aws sso login --profile {}`", profile));
  }
  if (says({"NotFound", "specify a region"})) {
    return found(
        "aws-failed",
        "check AWS_PROFILE and AWS_REGION. For another region, put the endpoint's ARN in the "
        "setting gateway-id; for another account, name its profile in the setting aws-profile");
  }
  if (says({"RequestLimitExceeded", "Throttling"})) return found("throttled", "wait a minute");
  return found("aws-failed", "fix what it reports");
}

bool is_over(terraform::Node status) {
  return status["Code"].text() == "terminated" || status["Code"].text() == "terminating";
}

class AwsEndpoint final : public CrlStore {
 public:
  AwsEndpoint(CrlPlace where, const std::string& id, AwsOptions options)
      : CrlStore(std::move(where)), endpoint_(endpoint_name(id)), options_(std::move(options)) {
    if (id.starts_with("arn:")) region_ = split(id, ':').at(3);
  }

  Sessions sessions() override {
    const auto answer = ask("DescribeClientVpnConnections");
    Sessions open;
    for (const auto& each : answer.root()["Connections"].items("Connections")) {
      if (is_over(each["Status"])) continue;
      open.push_back(
          {std::string(each["ConnectionId"].text()), std::string(each["CommonName"].text()),
           Time::parse(replace_all(each["ConnectionEstablishedTime"].text(), " ", "T"))});
    }
    return open;
  }

  Disconnected disconnect(const Sessions& ending) override {
    Disconnected result;
    std::vector<std::pair<Session, Finding>> doubtful;
    for (std::size_t done = 0; const auto& session : ending) {
      sys::stop_if_interrupted();
      if (++done % 50 == 0)
        waiting(fmt::format("ending sessions on {} ({} of {})", name(), done, ending.size()));
      if (auto cause = terminate(session)) {
        doubtful.emplace_back(session, std::move(*cause));
      } else {
        result.ended.push_back(session);
      }
    }
    // One may have ended by itself since it was listed.
    const auto open = doubtful.empty() ? std::nullopt : open_ids();
    for (auto& [session, cause] : doubtful) {
      if (open && !open->contains(session.id)) {
        result.ended.push_back(session);
      } else {
        add_failure(result.failures, std::move(cause), session);
      }
    }
    return result;
  }

  // With --dry-run, AWS says only whether the call is allowed.
  Findings check_ready() override {
    std::vector<std::pair<std::string, Strings>> calls{
        {import_operation, {"--certificate-revocation-list=none"}}};
    if (options_.ends_sessions)
      calls.push_back({ending_operation, {"--connection-id=cvpn-connection-00000000000000000"}});
    Strings lacking;
    for (auto& [operation, words] : calls) {
      words.emplace_back("--dry-run");
      if (contains(run_aws(operation, words).errors, "UnauthorizedOperation"))
        lacking.push_back("ec2:" + operation);
    }
    auto findings = CrlStore::check_ready();
    if (lacking.empty()) return findings;
    findings.push_back(
        failure("no-permission",
                fmt::format("this login could not revoke on {}, since it lacks a right", name()),
                "have this identity allowed these actions on the endpoint", lacking));
    return findings;
  }

 private:
  // Returns why it may still be open.
  std::optional<Finding> terminate(const Session& session) {
    try {
      const auto answer = ask(ending_operation, {"--connection-id=" + session.id});
      const auto status = answer.root()["ConnectionStatuses"].first()["CurrentStatus"];
      if (is_over(status)) return std::nullopt;
      return failure(
          "aws-failed", fmt::format("{} did not end a session", name()),
          "run `certledger enforce` again",
          {fmt::format("its status is '{}' {}", status["Code"].text(), status["Message"].text())});
    } catch (const Error& error) {
      return error.findings().front();
    }
  }

  std::optional<std::set<std::string>> open_ids() {
    std::set<std::string> ids;
    try {
      for (const auto& session : sessions()) ids.insert(session.id);
    } catch (const Error&) {
      return std::nullopt;
    }
    return ids;
  }

  // Sessions that fail for one cause share its finding.
  static void add_failure(Findings& failures, Finding cause, const Session& session) {
    auto same = std::ranges::find(failures, cause.hint, &Finding::hint);
    if (same == failures.end()) same = failures.insert(same, std::move(cause));
    same->details.push_back(fmt::format("{} is still connected, as {}", session.name, session.id));
  }

  StoredCrls fetch() override {
    const auto answer = ask("ExportClientVpnClientCertificateRevocationList");
    const auto text = answer.root()["CertificateRevocationList"].text();
    auto crls = reading(name(), [&] { return crypto::read_crls(text); });
    if (crls.empty() && !trim(text).empty()) {
      throw cannot_check("what " + name() + " exports is not a CRL",
                         "look at it with `aws ec2 export-client-vpn-client-certificate-"
                         "revocation-list`");
    }
    return {std::move(crls), !text.empty() && answer.root()["Status"]["Code"].text() == "pending"};
  }

  Findings put(const std::string& pem, const Announce& announce) override {
    announce("importing the CRL into " + name() + ", which resets its connections");
    const sys::TemporaryDirectory directory;
    directory.write("crl.pem", pem);
    const auto answer =
        ask(import_operation,
            {"--certificate-revocation-list", "file://" + (directory.path() / "crl.pem").string()});
    if (answer.root()["Return"].is_true()) return {};
    throw refused("aws-failed", name() + " did not take the CRL, and keeps the one that it had",
                  "run this command again");
  }

  sys::Outcome run_aws(const std::string& operation, const Strings& more) {
    sys::Program program{.arguments = {"aws", "ec2", aws_command(operation),
                                       "--client-vpn-endpoint-id", endpoint_, "--output", "json"},
                         .errors = sys::Stream::capture,
                         .capture_limit = limits::input_bytes,
                         .time_limit = aws_seconds};
    if (!region_.empty()) program.arguments.push_back("--region=" + region_);
    if (!options_.profile.empty()) program.arguments.push_back("--profile=" + options_.profile);
    program.arguments.insert(program.arguments.end(), more.begin(), more.end());
    program.environment = {{"AWS_PAGER", ""},
                           {"AWS_CLI_AUTO_PROMPT", "off"},
                           {"CERTLEDGER_KEY_PASSWORD", std::nullopt},
                           {"CERTLEDGER_PASSWORD", std::nullopt}};
    const SlowCall slow(waiting, fmt::format("`aws ec2 {}` on {}", aws_command(operation), name()));
    auto outcome = sys::run(program);
    auto text = outcome.output;
    const auto answer = terraform::JsonDocument::parse(text);
    // An error's further words may hold an account's details.
    const auto refusal = trim(outcome.errors).substr(0, trim(outcome.errors).find_first_of(":\n"));
    trace(fmt::format("{}: status {}, {}", join(program.arguments, " "), outcome.status,
                      answer ? outline(answer->root()) : std::string(refusal)));
    return outcome;
  }

  terraform::JsonDocument ask(const std::string& operation, const Strings& more = {}) {
    const auto command = aws_command(operation);
    auto outcome = run_aws(operation, more);
    if (!outcome.started) {
      throw cannot_check(
          fmt::format("{} is reached through `aws`, which {}", name(),
                      outcome.not_found ? "is not installed, or not on the PATH"
                                        : "cannot run: " + outcome.start_error.message()),
          "install the AWS CLI, and run this command again");
    }
    if (outcome.timed_out) {
      throw cannot_check(
          fmt::format("`aws ec2 {}` gave no answer in {} seconds", command, aws_seconds),
          "check the network, and run this command again");
    }
    if (!outcome.succeeded) {
      throw Error(Status::cannot_check,
                  {aws_failure(outcome.errors, operation, name(), options_.profile)});
    }
    // It prints nothing for an answer that has no fields.
    if (trim(outcome.output).empty()) outcome.output = "{}";
    if (auto answer = terraform::JsonDocument::parse(outcome.output)) return std::move(*answer);
    throw cannot_check(fmt::format("`aws ec2 {}` printed something other than JSON", command),
                       "check which program `aws` is on the PATH");
  }

  std::string endpoint_;
  std::string region_;
  AwsOptions options_;
};

}  // namespace

std::string_view endpoint_name(std::string_view id) { return id.substr(id.rfind('/') + 1); }

// Any branch can edit the settings, so no part of an id may be able to name a host.
bool is_aws_endpoint(std::string_view id) {
  const auto name = endpoint_name(id);
  if (!name.starts_with(endpoint_prefix) || name.size() == endpoint_prefix.size() ||
      !std::ranges::all_of(name.substr(endpoint_prefix.size()), is_alphanumeric))
    return false;
  if (name == id) return true;
  const auto parts = split(id.substr(0, id.size() - name.size()), ':');
  return parts.size() == 6 && parts[0] == "arn" && parts[2] == "ec2" &&
         parts[5] == "client-vpn-endpoint/" &&
         std::ranges::all_of(parts[3], [](char c) { return is_alphanumeric(c) || c == '-'; });
}

std::unique_ptr<CrlStore> aws_endpoint(CrlPlace place, const std::string& id, AwsOptions options) {
  if (!is_aws_endpoint(id)) {
    throw bad_input(fmt::format("{} has an id that is no Client VPN endpoint's", place.name),
                    "refresh the state, and run this command again");
  }
  return std::make_unique<AwsEndpoint>(std::move(place), id, std::move(options));
}

}  // namespace certledger::live
