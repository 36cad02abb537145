// The HCL that the wiring is made of. Every name in it that starts with certledger_ is ours, and is
// written anew when the configuration has changed.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "base/text.hpp"

namespace certledger::wiring {

struct GatewayKind {
  const char* type;
  const char* azure_type;
  const char* holder;  // The block that has the roots and the list. Empty for the resource itself.
  const char* roots;
  const char* entries;
};
// Null for a type whose list is not made of blocks.
const GatewayKind* gateway_kind(std::string_view type);

constexpr const char* certificates_name = "certledger_certificates";
constexpr const char* gateways_name = "certledger_gateways";
constexpr const char* passed_list_name = "certledger_revoked";

std::string hcl_string(std::string_view text);
// One expression, or a call of `function` with each on a line of its own.
std::string combined(const char* function, const Strings& expressions, const char* none);

std::string module_variable_block();
std::string list_variable_block(const std::string& name);
std::string module_call_block(const std::string& ledger_file, bool with_live_list);
std::string output_block(const char* name, const char* description, const std::string& value);
std::string locals_block(const char* name, const char* comment, const std::string& value);

// `list` is an expression.
std::string entries_block(const GatewayKind& kind, const std::string& list);
std::string azapi_entries(const std::string& list);
std::string postcondition_block(const GatewayKind& kind, const std::string& list);

// The module's inputs that take the live gateways' entries. The local certledger_INPUT feeds each.
Strings live_inputs();
// Each kind of gateway, with each of the root module's providers through which one is reached.
using LiveReaders = std::set<std::pair<const GatewayKind*, std::string>>;
// Those locals, and the data sources behind them. `call` is the name of the module's call.
Strings live_blocks(const LiveReaders& readers, const std::string& call);

}  // namespace certledger::wiring
