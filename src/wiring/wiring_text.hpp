// The HCL that the wiring is made of. Every name in it that starts with certledger_ is ours, and is
// written anew when the configuration has changed.
#pragma once

#include <string>
#include <string_view>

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
constexpr const char* live_list_name = "certledger_live_list";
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

// The data sources that read the live gateways of one kind. `provider` is the root module's.
struct LiveReaders {
  Strings blocks;
  std::string entries;  // An expression, for nested lists of them.
};
LiveReaders live_readers(const GatewayKind& kind, const std::string& provider);

}  // namespace certledger::wiring
