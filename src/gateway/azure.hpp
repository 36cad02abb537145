// Azure's gateways and Virtual WAN server configurations, which refuse certificates by thumbprint.
#pragma once

#include <optional>

#include "gateway/gateway.hpp"

namespace certledger::gateway {

constexpr std::size_t azure_limit = 300;  // Azure's published figure for one gateway.

struct Listed {
  std::string name;
  std::string text;                      // The thumbprint as written.
  std::optional<Thumbprint> thumbprint;  // Nothing if that revokes nothing.
  bool misplaced = false;                // It stands where Azure does not look.
};

class AzureGateway final : public Gateway {
 public:
  explicit AzureGateway(bool is_virtual_wan = false) : virtual_wan(is_virtual_wan) {}

  [[nodiscard]] Refusals refusals(const Identities& known) const override;
  [[nodiscard]] Findings check_list(const std::string& address, const ledger::Inventory& inventory,
                                    Time now) const override;
  [[nodiscard]] bool may_accept_twin_of(const Identity& identity) const override;
  [[nodiscard]] std::size_t entries_for(const Identity& identity) const override {
    return 1 + identity.twins.size();
  }
  [[nodiscard]] std::size_t size() const override { return entries.size(); }
  // Virtual WAN publishes no limit.
  [[nodiscard]] std::size_t capacity(std::optional<std::size_t> stated) const override {
    return stated.value_or(virtual_wan ? 0 : azure_limit);
  }
  [[nodiscard]] std::string how_to_update() const override {
    return "run `certledger enforce` or `certledger apply`; or `certledger tfvars`, and `terraform "
           "apply`";
  }

  std::vector<Listed> entries;
  bool virtual_wan;
};

}  // namespace certledger::gateway
