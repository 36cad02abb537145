#include "live/azure_gateway.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "gateway/azure_update.hpp"
#include "gateway/capacity.hpp"
#include "live/azure_sessions.hpp"
#include "system/process.hpp"
#include "terraform/azure_gateway.hpp"
#include "terraform/other_roots.hpp"

namespace certledger::live {
namespace {

using gateway::AzureGateway;
using gateway::Health;

constexpr int most_writes = 5;
constexpr int most_stale_reads = 3;
constexpr std::int64_t longest_pause_seconds = 10;
constexpr std::int64_t progress_seconds = 30;

struct AzureReading {
  AzureAnswer answer;
  std::shared_ptr<const AzureGateway> gateway;

  [[nodiscard]] std::string etag() const {
    return std::string(answer.document.root()["etag"].text());
  }
};

// If there is room for only some, it goes to those that can still be used, stolen ones first.
void most_urgent_first(terraform::RevokedList& list, const ledger::Inventory& inventory) {
  const auto now = sys::now();
  std::ranges::stable_sort(list, std::greater(), [&](const terraform::Revoked& each) {
    const auto& record = inventory.records.at(each.thumbprint);
    return std::tuple(!record.expires || *record.expires >= now, record.is_compromised(),
                      record.revoked_at);
  });
}

class LiveAzure final : public LiveGateway {
 public:
  LiveAzure(AzureResource resource, std::optional<std::size_t> limit,
            std::vector<crypto::Certificate> other_roots)
      : resource_(std::move(resource)), limit_(limit), other_roots_(std::move(other_roots)) {}

  [[nodiscard]] std::string name() const override { return resource_.name(); }
  [[nodiscard]] std::string id() const override { return lower(resource_.id()); }
  gateway::GatewayPtr read() override { return fetch().gateway; }

  Enforced enforce(const ledger::Inventory& inventory, const Announce& announce) override {
    const auto began = sys::now().seconds;
    for (bool done = false; !done;) {
      const auto& reading = wait_for_update(began, announce);
      done = (result_.written && reading.gateway->health == Health::failed) ||
             !write(reading, inventory, announce);
    }
    writes_ = 0;
    auto result = std::exchange(result_, {});
    const auto& last = last_reading().gateway;
    result.gateway = last;
    if (last->health == Health::failed && last->takes_certificates()) {
      result.warnings.push_back(failure(
          "update-failed",
          fmt::format("the update of {} failed, so its list may not be in force", name()),
          "run `certledger enforce`, which writes to it again. If that fails too, the gateway's "
          "activity log in the portal has Azure's reason"));
    } else if (const auto left = lacking(*last, inventory); !left.empty()) {
      result.warnings.push_back(no_room(*last, left, inventory));
    }
    return result;
  }

  Sessions sessions() override {
    const auto& reading = last_reading();
    if (!reading.gateway->virtual_wan) return list_sessions(resource_);
    require_no_hub_sessions(resource_, reading.answer.document.root());
    return {};
  }

  Disconnected disconnect(const Sessions& sessions) override {
    end_sessions(resource_, sessions);
    return {sessions};
  }

 private:
  const AzureReading& fetch() {
    auto answer = resource_.get();
    const auto root = answer.document.root();
    auto gateway = reading(name(), [&] { return terraform::read_azure_gateway(root); });
    if (!gateway || !root["properties"].exists()) {
      throw refused("no-gateway", name() + " has no point-to-site configuration",
                    "check its id; if the configuration was removed, `certledger apply` makes it "
                    "again, with its list");
    }
    gateway->id = id();
    return last_.emplace(
        AzureReading{std::move(answer), std::make_shared<const AzureGateway>(std::move(*gateway))});
  }

  const AzureReading& last_reading() { return last_ ? *last_ : fetch(); }

  const AzureReading& wait_for_update(std::int64_t began, const Announce& announce) {
    std::int64_t next_word = 0;
    std::int64_t pause = 1;
    for (int reads = 1;; ++reads) {
      const auto& reading = fetch();
      // A read just after a write may still show the version that was written over.
      const bool stale =
          reads <= most_stale_reads && !replaced_etag_.empty() && reading.etag() == replaced_etag_;
      if (reading.gateway->health != Health::updating && !stale) return reading;
      const auto waited = sys::now().seconds - began;
      if (waited >= resource_.timeout()) {
        throw Error(Status::cannot_check,
                    {failure("timeout",
                             fmt::format("{} is still updating after {}", name(),
                                         counted(static_cast<std::size_t>(waited), "second")),
                             "Azure goes on with the update; --timeout SECONDS waits longer")});
      }
      if (waited >= next_word) {
        announce(fmt::format("waiting for {} update of {} ({}:{:02})",
                             result_.written ? "the" : "an earlier", name(), waited / 60,
                             waited % 60));
        next_word = waited + progress_seconds;
      }
      pause_for(std::min(pause, resource_.timeout() - waited));
      pause = std::min(pause * 2, longest_pause_seconds);
    }
  }

  // Under the names that Terraform will give them, so that its next plan has nothing to change.
  [[nodiscard]] terraform::RevokedList lacking(const AzureGateway& gateway,
                                               const ledger::Inventory& inventory) const {
    if (!gateway.takes_certificates()) return {};
    auto list = terraform::revoked_list(inventory);
    terraform::leave_out_issued_by(list, inventory, other_roots_);
    const auto listed = gateway.refusals({});
    std::erase_if(list, [&](const auto& each) { return listed.contains(each.thumbprint); });
    return list;
  }

  [[nodiscard]] std::size_t limit_of(const AzureGateway& gateway) const {
    return gateway.capacity(limit_);
  }

  [[nodiscard]] std::vector<gateway::Listed> additions(const AzureGateway& gateway,
                                                       const ledger::Inventory& inventory) const {
    auto list = lacking(gateway, inventory);
    if (const auto limit = limit_of(gateway); limit != 0 && gateway.size() + list.size() > limit) {
      most_urgent_first(list, inventory);
      list.resize(limit - std::min(limit, gateway.size()));
    }
    std::set<std::string> taken;
    for (const auto& entry : gateway.entries) taken.insert(lower(entry.name));
    std::vector<gateway::Listed> more;
    for (auto& [name, thumbprint] : list) {
      for (int n = 1; !taken.insert(lower(name)).second; ++n)
        name = fmt::format("{}-{}", thumbprint.hex(), n);
      more.push_back({name, thumbprint.hex(), thumbprint});
    }
    return more;
  }

  [[nodiscard]] gateway::RadiusSecrets radius_secrets(const std::string& resource) const {
    gateway::RadiusSecrets secrets;
    if (gateway::missing_secrets(resource, secrets).empty()) return secrets;
    Strings reasons;
    try {
      const auto answer = resource_.act("listRadiusSecrets", "list the RADIUS secrets of");
      for (const auto& server : answer.document.root()["value"].items("Azure's RADIUS servers"))
        secrets.emplace(server["radiusServerAddress"].text(), server["radiusServerSecret"].text());
    } catch (const AzError& error) {
      reasons = {error.what()};
    }
    const auto missing = gateway::missing_secrets(resource, secrets);
    if (missing.empty()) return secrets;
    throw refused("radius-secret",
                  fmt::format("nothing was written to {}, which could lose its RADIUS secret for "
                              "{}: Azure does not show it",
                              name(), join(missing, " and ")),
                  "get a role that allows the action listRadiusSecrets on it, or run `certledger "
                  "apply`, since Terraform has the secret",
                  reasons);
  }

  // Returns false if there is nothing to write, and otherwise the gateway must be read again.
  bool write(const AzureReading& reading, const ledger::Inventory& inventory,
             const Announce& announce) {
    const auto& gateway = *reading.gateway;
    const auto more = additions(gateway, inventory);
    if (more.empty() && (gateway.health == Health::settled || !gateway.takes_certificates()))
      return false;
    if (++writes_ > most_writes) {
      throw refused("gateway-busy", fmt::format("someone else keeps changing {}", name()),
                    "wait for their change to end");
    }
    const auto& text = reading.answer.text;
    const auto body = gateway::update_request(text, more, radius_secrets(text));
    announce(more.empty()
                 ? fmt::format("the last update of {} failed, so it is written again", name())
                 : fmt::format("adding {} to {}", counted(more.size(), "revocation"), name()));
    try {
      resource_.put(body, reading.etag());
    } catch (const AzError& error) {
      if (error.kind != AzError::Kind::conflict) throw;
      announce(fmt::format("someone else has changed {}, so it is read again", name()));
      pause_for(writes_ - 1);
      return true;
    }
    result_.written = true;
    replaced_etag_ = reading.etag();
    for (const auto& each : more) result_.added.insert(each.thumbprint.value_or(Thumbprint()));
    return true;
  }

  [[nodiscard]] Finding no_room(const AzureGateway& gateway, const terraform::RevokedList& left,
                                const ledger::Inventory& inventory) const {
    const auto limit = limit_of(gateway);
    const auto pruned =
        static_cast<std::size_t>(std::ranges::count_if(gateway.entries, [&](const auto& entry) {
          const auto* record = entry.thumbprint ? inventory.find(*entry.thumbprint) : nullptr;
          return record != nullptr && record->standing == ledger::Standing::pruned;
        }));
    const auto needed = gateway.size() + left.size();
    auto hint = fmt::format("`certledger apply` takes off {} that the ledger has pruned",
                            counted(pruned, "entry"));
    if (needed - pruned > limit) {
      hint = gateway::how_to_make_room(needed - pruned - limit, inventory, sys::now()) +
             ". Then run `certledger apply`, since `enforce` only adds";
    }
    Strings labels;
    for (const auto& each : left) labels.push_back(inventory.records.at(each.thumbprint).label());
    return failure("over-limit",
                   fmt::format("the list of {} is full at {}, and has no room for {}", name(),
                               limit, counted(left.size(), "revoked certificate")),
                   hint, abridged(labels, 50));
  }

  AzureResource resource_;
  std::optional<std::size_t> limit_;
  std::vector<crypto::Certificate> other_roots_;
  std::optional<AzureReading> last_;
  Enforced result_;
  std::string replaced_etag_;
  int writes_ = 0;
};

}  // namespace

std::unique_ptr<LiveGateway> live_azure(AzureResource resource, std::optional<std::size_t> limit,
                                        std::vector<crypto::Certificate> other_roots) {
  return std::make_unique<LiveAzure>(std::move(resource), limit, std::move(other_roots));
}

}  // namespace certledger::live
