// AWS Client VPN, through the user's own `aws`. No resource of Terraform takes its CRL.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "live/crl_store.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "terraform/input.hpp"

namespace certledger::live {
namespace {

constexpr std::string_view endpoint_prefix = "cvpn-endpoint-";
constexpr std::int64_t aws_seconds = 300;

std::string aws_hint(std::string_view errors, const std::string& operation) {
  const auto says = [&](std::initializer_list<std::string_view> signs) {
    return std::ranges::any_of(signs, [&](auto sign) { return contains(errors, sign); });
  };
  std::string hint = "fix what it reports";
  if (says({"credentials", "AuthFailure", "Token", "RequestExpired"})) {
    hint = "sign in, as with `aws sso login`, or set AWS_PROFILE";
  } else if (says({"UnauthorizedOperation"})) {
    hint = "have this identity allowed ec2:" + operation;
  } else if (says({"NotFound", "specify a region"})) {
    hint = "check AWS_PROFILE and AWS_REGION, or put the endpoint's ARN in the setting gateway-id";
  } else if (says({"RequestLimitExceeded", "Throttling"})) {
    hint = "wait a minute";
  }
  return hint + ", and run this command again";
}

class AwsEndpoint final : public CrlStore {
 public:
  AwsEndpoint(CrlPlace where, const std::string& id)
      : CrlStore(std::move(where)), endpoint_(endpoint_name(id)) {
    if (id.starts_with("arn:")) region_ = split(id, ':').at(3);
  }

  Sessions sessions() override {
    const auto answer = ask("DescribeClientVpnConnections");
    Sessions open;
    for (const auto& each : answer.root()["Connections"].items("Connections")) {
      const auto status = each["Status"]["Code"].text();
      if (status == "terminated" || status == "terminating") continue;
      open.push_back(
          {std::string(each["ConnectionId"].text()), std::string(each["CommonName"].text()),
           Time::parse(replace_all(each["ConnectionEstablishedTime"].text(), " ", "T"))});
    }
    return open;
  }

  Disconnected disconnect(const Sessions& ending) override {
    for (const auto& session : ending)
      ask("TerminateClientVpnConnections", {"--connection-id=" + session.id});
    return {ending};
  }

 private:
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
        ask("ImportClientVpnClientCertificateRevocationList",
            {"--certificate-revocation-list", "file://" + (directory.path() / "crl.pem").string()});
    if (answer.root()["Return"].is_true()) return {};
    throw refused("aws-failed", name() + " did not take the CRL, and keeps the one that it had",
                  "run this command again");
  }

  terraform::JsonDocument ask(const std::string& operation, const Strings& more = {}) {
    std::string command;
    for (const char& c : operation) {
      if (c >= 'A' && c <= 'Z' && !command.empty()) command += '-';
      command += lower({&c, 1});
    }
    sys::Program program{.arguments = {"aws", "ec2", command, "--client-vpn-endpoint-id", endpoint_,
                                       "--output", "json"},
                         .errors = sys::Stream::capture,
                         .capture_limit = limits::input_bytes,
                         .time_limit = aws_seconds};
    if (!region_.empty()) program.arguments.push_back("--region=" + region_);
    program.arguments.insert(program.arguments.end(), more.begin(), more.end());
    program.environment = {{"AWS_PAGER", ""},
                           {"AWS_CLI_AUTO_PROMPT", "off"},
                           {"CERTLEDGER_KEY_PASSWORD", std::nullopt},
                           {"CERTLEDGER_PASSWORD", std::nullopt}};
    auto outcome = sys::run(program);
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
      const auto lines = split(trim(outcome.errors), '\n');
      throw Error(
          Status::cannot_check,
          {failure("aws-failed", fmt::format("`aws ec2 {}` failed for {}", command, name()),
                   aws_hint(outcome.errors, operation), abridged({lines.begin(), lines.end()}))});
    }
    // It prints nothing for an answer that has no fields.
    if (trim(outcome.output).empty()) outcome.output = "{}";
    if (auto answer = terraform::JsonDocument::parse(outcome.output)) return std::move(*answer);
    throw cannot_check(fmt::format("`aws ec2 {}` printed something other than JSON", command),
                       "check which program `aws` is on the PATH");
  }

  std::string endpoint_;
  std::string region_;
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

std::unique_ptr<CrlStore> aws_endpoint(CrlPlace place, const std::string& id) {
  if (!is_aws_endpoint(id)) {
    throw bad_input(fmt::format("{} has an id that is no Client VPN endpoint's", place.name),
                    "refresh the state, and run this command again");
  }
  return std::make_unique<AwsEndpoint>(std::move(place), id);
}

}  // namespace certledger::live
