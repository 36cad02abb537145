#include "live/outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace certledger::live {
namespace {

constexpr int deepest_outline = 8;
constexpr std::array<std::string_view, 11> harmless_keys{"code",
                                                         "connectionestablishedtime",
                                                         "etag",
                                                         "gatewaytype",
                                                         "provisioningstate",
                                                         "status",
                                                         "tier",
                                                         "type",
                                                         "vpnauthenticationtypes",
                                                         "vpnclientprotocols",
                                                         "vpnconnectiontime"};

std::string outline_under(std::string_view key, terraform::Node node, int depth) {
  using enum terraform::Node::Kind;
  const auto kind = node.kind();
  if (node.is_null()) return "null";
  if (depth == deepest_outline || key == "tags") return "...";
  if (kind == text && !node.text().empty() && std::ranges::count(harmless_keys, lower(key)) == 0)
    return "\"...\"";
  if (kind == array) {
    const auto items = node.items(key);
    if (items.empty()) return "[]";
    return fmt::format("[{}{}]", outline_under(key, items.front(), depth + 1),
                       items.size() == 1 ? "" : fmt::format(", and {} more", items.size() - 1));
  }
  if (kind != object) return node.json();
  Strings fields;
  for (const auto& [name, value] : node.fields())
    fields.push_back(fmt::format("{}: {}", name, outline_under(name, value, depth + 1)));
  return "{" + join(fields, ", ") + "}";
}

}  // namespace

std::string outline(terraform::Node answer) { return outline_under("", answer, 0); }

}  // namespace certledger::live
