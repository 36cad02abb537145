// What Azure means by an answer that is no success, and what the user can do about it.
#pragma once

#include <string>

#include "live/az.hpp"
#include "live/https.hpp"
#include "terraform/json_node.hpp"

namespace certledger::live {

struct AzureCall {
  std::string purpose;  // Follows "cannot": "list the sessions of vpn".
  std::string right;    // Follows "get a role": "that allows Microsoft.Network/...".
};

AzError azure_refusal(const HttpReply& reply, const AzureCall& call, const std::string& tenant);
// `answer` is the body that says so.
AzError operation_failure(terraform::Node answer, const AzureCall& call);
// An answer that Azure's specification does not allow for.
AzError odd_answer(const AzureCall& call, const std::string& what);

bool asks_for_mfa(const HttpReply& reply);
std::optional<std::int64_t> retry_after(const HttpReply& reply);

}  // namespace certledger::live
