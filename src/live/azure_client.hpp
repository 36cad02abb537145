// Requests to Azure's resource manager. Each is a path, which is put after the endpoint of az's
// cloud, so nothing that an answer or a setting says can send the token elsewhere.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "live/az_login.hpp"
#include "live/azure_refusal.hpp"
#include "live/wait.hpp"

namespace certledger::live {

struct AzureTerms {
  std::int64_t timeout_seconds = 0;  // For each step.
  Announce waiting;
  Announce trace;
};

struct AzureAnswer {
  HttpReply reply;
  terraform::JsonDocument document;  // An empty body reads as null.

  [[nodiscard]] terraform::Node root() const { return document.root(); }
};

struct AzureRequest {
  std::string method;
  std::string path;  // With its query.
  std::string body;
  std::string if_match;
  // It asks for an operation's result, so an error may be that of the operation.
  bool is_for_result = false;
};

// Whatever fails is an AzError.
class AzureClient {
 public:
  AzureClient(std::string subscription, AzureTerms terms);

  // Once, apart from renewing a token that has expired.
  AzureAnswer send(const AzureRequest& request, const AzureCall& call);
  // Waits while Azure is busy, and tries a few times more after a failure that may pass.
  AzureAnswer ask(const AzureRequest& request, const AzureCall& call, Wait& wait);
  // Of a link in an answer. One to another host is refused.
  [[nodiscard]] std::string path_of(const std::string& link, const AzureCall& call) const;

  // For an address that carries its own signature. It gets no token.
  HttpReply send_unsigned(const HttpRequest& request);
  // Keeps it out of every error, in case Azure quotes a request.
  void conceal(const std::string& secret);
  [[nodiscard]] AzError concealed(const AzError& error) const;

 private:
  HttpReply exchange(const AzureRequest& request);

  std::string subscription_;
  AzureTerms terms_;
  std::int64_t call_seconds_;
  Https https_;
  AzLogin login_;
  std::set<std::string> secrets_;
  bool has_answered_ = false;
};

}  // namespace certledger::live
