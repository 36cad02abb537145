// The open sessions of an Azure gateway, or of the hubs that use a server configuration.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "live/azure_resource.hpp"

namespace certledger::live {

class AzureSessions {
 public:
  explicit AzureSessions(std::optional<AzureContainer> container)
      : container_(std::move(container)) {}

  // `holders` are the one gateway, or the hubs' gateways.
  Sessions list(std::vector<AzureResource> holders);
  // Of those that were listed last.
  Disconnected end(const Sessions& sessions);

 private:
  [[nodiscard]] Sessions list_on(const AzureResource& holder) const;
  void end_on(const AzureResource& holder, Sessions left, Disconnected& result) const;

  std::optional<AzureContainer> container_;
  std::vector<AzureResource> holders_;
  std::map<std::string, std::size_t> holder_of_;  // By the session's id.
};

}  // namespace certledger::live
