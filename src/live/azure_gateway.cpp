#include "live/azure_gateway.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "gateway/azure_update.hpp"
#include "gateway/capacity.hpp"
#include "live/azure_actions.hpp"
#include "live/azure_hub.hpp"
#include "live/azure_rights.hpp"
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

struct AzureReading {
  AzureAnswer answer;
  std::shared_ptr<const AzureGateway> gateway;

  [[nodiscard]] std::string etag() const { return std::string(answer.root()["etag"].text()); }
};

// If there is room for only some, it goes to those that can still be used, stolen ones first.
void most_urgent_first(terraform::RevokedList& list, const ledger::Inventory& inventory) {
  const auto now = sys::now();
  std::ranges::stable_sort(list, std::greater(), [&](const terraform::Revoked& each) {
    const auto& record = *inventory.find_listed(each.thumbprint);
    return std::tuple(!record.expires || *record.expires >= now, record.is_compromised(),
                      record.revoked_at);
  });
}

// One run of `enforce`.
struct AzureUpdate {
  Wait wait;
  int refusals = 0;  // Of a write, while Azure was busy.
  int writes = 0;
  bool written = false;
  std::string replaced_etag;
  std::optional<Finding> failure;  // As the operation's status gives it.
};

class LiveAzure final : public LiveGateway {
 public:
  LiveAzure(std::string id, std::string name, AzureOptions options)
      : options_(std::move(options)),
        resource_(std::move(id), std::move(name),
                  {options_.timeout_seconds, [this](const auto& step) { waiting(step); },
                   [this](const auto& line) { trace(line); }}),
        sessions_(options_.sessions_container) {}

  [[nodiscard]] std::string name() const override { return resource_.name(); }
  [[nodiscard]] std::string id() const override { return lower(resource_.id()); }
  gateway::GatewayPtr read() override {
    auto wait = resource_.begin_wait();
    return fetch(wait).gateway;
  }

  Enforced enforce(const ledger::Inventory& inventory, const Announce& announce) override {
    AzureUpdate update{{options_.timeout_seconds, announce}};
    Enforced result;
    for (bool goes_on = true; goes_on;) {
      const auto& reading = fetch_settled(update);
      // A write that got no answer may still have added these.
      for (const auto& each : lacking(*reading.gateway, inventory))
        result.added.insert(each.thumbprint);
      goes_on = !has_failed(update) && write(reading, inventory, update, announce);
    }
    const auto& last = last_reading().gateway;
    const auto left = lacking(*last, inventory);
    for (const auto& each : left) result.added.erase(each.thumbprint);
    result.gateway = last;
    result.written = update.written;
    if (has_failed(update)) {
      result.warnings.push_back(
          failure("update-failed",
                  fmt::format("the update of {} failed, so its list may not be in force", name()),
                  "run `certledger enforce`, which writes to it again. If that fails too, see the "
                  "gateway's activity log in the portal",
                  update.failure ? update.failure->details : Strings()));
    } else if (!left.empty()) {
      result.warnings.push_back(no_room(*last, left, inventory));
    }
    return result;
  }

  Sessions sessions() override {
    const auto& reading = last_reading();
    return sessions_.list(reading.gateway->virtual_wan ? hubs_of(resource_, reading.answer.root())
                                                       : std::vector{resource_});
  }

  Disconnected disconnect(const Sessions& sessions) override { return sessions_.end(sessions); }

  Findings check_ready() override {
    const auto& [answer, gateway] = last_reading();
    if (!gateway->takes_certificates()) return {};
    return check_rights(resource_, answer.root(),
                        {.is_virtual_wan = gateway->virtual_wan,
                         .has_radius = !gateway::missing_secrets(answer.reply.body, {}).empty(),
                         .ends_sessions = options_.ends_sessions,
                         .container = options_.sessions_container});
  }

 private:
  const AzureReading& fetch(Wait& wait) {
    auto answer = resource_.get(wait);
    const auto root = answer.root();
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

  const AzureReading& last_reading() {
    auto wait = resource_.begin_wait();
    return last_ ? *last_ : fetch(wait);
  }

  const AzureReading& fetch_settled(AzureUpdate& update) {
    const auto what = fmt::format("{} update of {}", update.written ? "the" : "an earlier", name());
    for (int round = 0;; ++round) {
      const auto& reading = fetch(update.wait);
      // A read just after a write may still show the version that was written over.
      const bool stale = round < most_stale_reads && !update.failure &&
                         !update.replaced_etag.empty() && reading.etag() == update.replaced_etag;
      if (reading.gateway->health != Health::updating && !stale) return reading;
      if (!update.wait.pause(what, round)) throw still_running(what, update.wait);
    }
  }

  [[nodiscard]] bool has_failed(const AzureUpdate& update) {
    return update.failure || (update.written && last_reading().gateway->health == Health::failed);
  }

  // Under the names that Terraform will give them, so that its next plan has nothing to change.
  [[nodiscard]] terraform::RevokedList lacking(const AzureGateway& gateway,
                                               const ledger::Inventory& inventory) const {
    if (!gateway.takes_certificates()) return {};
    auto list = terraform::revoked_list(inventory);
    terraform::leave_out_issued_by(list, inventory, options_.other_roots);
    const auto listed = gateway.refusals({});
    std::erase_if(list, [&](const auto& each) { return listed.contains(each.thumbprint); });
    return list;
  }

  [[nodiscard]] std::size_t limit_of(const AzureGateway& gateway) const {
    return gateway.capacity(options_.limit);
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
      const auto listed = resource_.list(azure_actions::radius_secrets);
      for (const auto& server : listed.items)
        secrets.emplace(server["radiusServerAddress"].text(), server["radiusServerSecret"].text());
    } catch (const AzError& error) {
      if (error.kind != AzError::Kind::forbidden) throw;
      reasons = {error.what()};
    }
    for (const auto& [address, secret] : secrets) resource_.client().conceal(secret);
    const auto missing = gateway::missing_secrets(resource, secrets);
    if (missing.empty()) return secrets;
    throw refused("radius-secret",
                  fmt::format("nothing was written to {}, which could lose its RADIUS secret for "
                              "{}: Azure does not show it",
                              name(), join(missing, " and ")),
                  fmt::format("get a role that allows {}, or run `certledger apply`, since "
                              "Terraform has the secret",
                              resource_.right(azure_actions::radius_secrets.operation())),
                  reasons);
  }

  // Returns false if there is nothing to write, and otherwise the gateway must be read again.
  bool write(const AzureReading& reading, const ledger::Inventory& inventory, AzureUpdate& update,
             const Announce& announce) {
    const auto& gateway = *reading.gateway;
    const auto more = additions(gateway, inventory);
    if (more.empty() && (gateway.health == Health::settled || !gateway.takes_certificates()))
      return false;
    if (update.writes >= most_writes) {
      throw refused("gateway-busy", fmt::format("someone else keeps changing {}", name()),
                    "wait for their change to end");
    }
    const auto& text = reading.answer.reply.body;
    const auto body = gateway::update_request(text, more, radius_secrets(text));
    if (update.refusals == 0) {
      announce(more.empty()
                   ? fmt::format("the last update of {} failed, so it is written again", name())
                   : fmt::format("adding {} to {}", counted(more.size(), "revocation"), name()));
    }
    try {
      update.failure = resource_.await_update(resource_.put(body, reading.etag()), update.wait);
    } catch (const AzError& error) {
      if (!waits_out(error, update, announce)) throw;
      return true;
    }
    ++update.writes;
    update.written = true;
    update.replaced_etag = reading.etag();
    return true;
  }

  bool waits_out(const AzError& error, AzureUpdate& update, const Announce& announce) const {
    using enum AzError::Kind;
    if (error.kind == busy) {
      return update.wait.pause("Azure, which is busy, to update " + name(), update.refusals++,
                               error.retry_after);
    }
    if (error.kind == changed)
      announce(fmt::format("someone else has changed {}, so it is read again", name()));
    if (error.kind != changed && error.kind != passing && error.kind != unanswered) return false;
    const int round = update.writes++;
    return update.writes < most_writes &&
           update.wait.pause("another try at " + name(), round, error.retry_after);
  }

  [[nodiscard]] Finding no_room(const AzureGateway& gateway, const terraform::RevokedList& left,
                                const ledger::Inventory& inventory) const {
    const auto limit = limit_of(gateway);
    const auto pruned =
        static_cast<std::size_t>(std::ranges::count_if(gateway.entries, [&](const auto& entry) {
          const auto* record =
              entry.thumbprint ? inventory.find_listed(*entry.thumbprint) : nullptr;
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
    for (const auto& each : left) labels.push_back(inventory.find_listed(each.thumbprint)->label());
    return failure("over-limit",
                   fmt::format("the list of {} is full at {}, and has no room for {}", name(),
                               limit, counted(left.size(), "revoked certificate")),
                   hint, abridged(labels, 50));
  }

  AzureOptions options_;
  AzureResource resource_;
  AzureSessions sessions_;
  std::optional<AzureReading> last_;
};

}  // namespace

std::unique_ptr<LiveGateway> live_azure(std::string id, std::string name, AzureOptions options) {
  return std::make_unique<LiveAzure>(std::move(id), std::move(name), std::move(options));
}

}  // namespace certledger::live
