#include "live/crls.hpp"

#include <algorithm>
#include <utility>

#include "live/crl_variable.hpp"

namespace certledger::live {

using terraform::Snapshot;

struct Crls::State {
  CrlOptions options;
  std::shared_ptr<CaKeys> signer;
  std::map<std::string, std::string, std::less<>> named;  // The ids that were given, by endpoint.
  std::map<std::string, CrlPlace> places;                 // By id, so that each is read once.
  std::map<std::string, crypto::Crls> replaced;           // What such endpoints had, by address.
  std::set<std::string> delivered;                        // Addresses.
  std::set<std::string> leaving;  // The endpoints that a plan destroys or replaces.
  std::optional<CrlVariable> variable;

  [[nodiscard]] CrlPlace place(const std::string& name, const std::string& id,
                               const ledger::Inventory& inventory) const {
    return {name, id, signer, &inventory};
  }

  std::unique_ptr<CrlStore> endpoint(const std::string& address, const terraform::Endpoint& known,
                                     const ledger::Inventory& inventory) {
    const std::string name(endpoint_name(known.id));
    const auto given = named.find(name);
    const auto& id = given == named.end() ? known.id : given->second;
    auto where = place(given == named.end() ? name : id, lower(id), inventory);
    where.seen = places.try_emplace(name, where).first->second.seen;
    where.endpoint_roots = known.roots;
    if (const auto old = replaced.find(address); old != replaced.end())
      where.inherited = old->second;
    return aws_endpoint(std::move(where), known.id.starts_with("arn:") ? known.id : id);
  }

  CrlStores deliverable(const Snapshot* snapshot, const ledger::Inventory& inventory) {
    CrlStores stores;
    if (snapshot != nullptr) signer->take_authorities(*snapshot);
    if (const auto& file = options.file) {
      const auto name = sys::display_path(*file);
      stores[name] =
          crl_file(place(name, lower("crl:" + file->filename().string()), inventory), *file);
    }
    auto others = named;
    if (snapshot != nullptr) {
      for (const auto& [address, each] : snapshot->crl.endpoints) {
        if (!each.before) continue;
        stores[address] = endpoint(address, *each.before, inventory);
        const std::string name(endpoint_name(each.before->id));
        others.erase(name);
        if (!each.after || each.after->id != each.before->id) leaving.insert(name);
      }
    }
    for (const auto& [name, id] : others) {
      if (!leaving.contains(name)) stores[id] = endpoint(id, {id, {}}, inventory);
    }
    return stores;
  }

  void add(Snapshot& snapshot, const ledger::Inventory& inventory, bool delivers) {
    for (const auto& [address, store] : deliverable(&snapshot, inventory)) {
      const auto review = review_stored(store->place, store->last_read(), inventory);
      snapshot.gateways[address] = {review.before, delivers ? review.after : review.before};
      delivered.insert(address);
      if (snapshot.crl.endpoints.contains(address) &&
          leaving.contains(std::string(endpoint_name(store->place.id))))
        replaced[address] = store->last_read().crls;
    }
    for (const auto& [address, each] : snapshot.crl.endpoints) {
      auto& change = snapshot.gateways[address];
      change.forgotten = each.forgotten;
      delivered.insert(address);
      if (!each.after) change.after = nullptr;
      if (!each.after || !snapshot.is_plan) continue;
      const bool stays = each.before && each.before->id == each.after->id;
      auto where = place(address, stays ? change.before->id : "", inventory);
      where.endpoint_roots = each.after->roots;
      if (replaced.contains(address)) where.inherited = replaced.at(address);
      const auto review = review_stored(
          where, stays ? endpoint(address, *each.before, inventory)->last_read() : StoredCrls(),
          inventory);
      change.after = delivers ? review.after : review.before;
    }
    if (variable) variable->add_to(snapshot, inventory);
  }

  CrlStores all(const Snapshot* snapshot, const ledger::Inventory& inventory) {
    auto stores = deliverable(snapshot, inventory);
    if (variable) stores.merge(variable->stores(snapshot, inventory));
    return stores;
  }
};

namespace {

LiveGateways as_live(CrlStores stores) {
  LiveGateways all;
  for (auto& [address, store] : stores) all.push_back(std::move(store));
  return all;
}

}  // namespace

Crls::Crls(CrlOptions options, const Strings& gateway_ids, Time now,
           const std::vector<crypto::Certificate>& other_roots)
    : state_(std::make_shared<State>()) {
  state_->signer = std::make_shared<CaKeys>(options, now, other_roots);
  if (options.variable) state_->variable.emplace(*options.variable, state_->signer);
  state_->options = std::move(options);
  for (const auto& id : gateway_ids) {
    if (is_aws_endpoint(id)) state_->named.emplace(endpoint_name(id), id);
  }
}

void Crls::watch(Terraform& terraform) {
  terraform.observe([signer = state_->signer](terraform::Node root) {
    signer->take_keys(terraform::read_ca_keys(root));
  });
}

void Crls::take_keys(const Strings& keys) { state_->signer->take_keys(keys); }

void Crls::offer(Terraform& terraform, const ledger::Inventory& inventory) {
  if (auto& variable = state_->variable) variable->offer(terraform, inventory);
}

bool Crls::is_outdated(const ledger::Inventory& inventory) const {
  const auto& variable = state_->variable;
  return variable && variable->is_outdated(inventory);
}

void Crls::add_planned(Snapshot& plan, const ledger::Inventory& inventory) {
  state_->add(plan, inventory, true);
}

void Crls::add_live(Snapshot& snapshot, const ledger::Inventory& inventory) {
  state_->add(snapshot, inventory, false);
}

bool Crls::delivers_to(const std::string& address) const {
  return state_->delivered.contains(address);
}

Findings Crls::check_current(const Snapshot* snapshot, const ledger::Inventory& inventory) {
  Findings findings;
  // Only a state shows what the variable has delivered.
  for (const auto& [address, store] : snapshot == nullptr ? state_->deliverable(nullptr, inventory)
                                                          : state_->all(snapshot, inventory)) {
    const auto review = review_stored(store->place, store->last_read(), inventory);
    auto found = review.before->check_list(address);
    std::erase_if(found, [](const Finding& each) { return each.severity != Severity::error; });
    if (!review.lacking.empty() || (found.empty() && !review.due.empty())) {
      found.push_back(failure("crl-stale", address + " is stale, and is to be signed again",
                              "run `certledger apply`; a plain `terraform apply` cannot sign a CRL",
                              abridged(review.lacking.empty() ? review.due : review.lacking)));
    }
    append(findings, std::move(found));
  }
  return findings;
}

crypto::Crls Crls::stored(const Snapshot& snapshot, const ledger::Inventory& inventory) {
  crypto::Crls crls;
  for (const auto& [address, store] : state_->all(&snapshot, inventory)) {
    std::ranges::move(review_stored(store->place, store->last_read(), inventory).valid,
                      std::back_inserter(crls));
  }
  return crls;
}

LiveGateways Crls::deliverable(const Snapshot* snapshot, const ledger::Inventory& inventory) {
  return as_live(state_->deliverable(snapshot, inventory));
}

LiveGateways Crls::live(const Snapshot* snapshot, const ledger::Inventory& inventory) {
  return as_live(state_->all(snapshot, inventory));
}

}  // namespace certledger::live
