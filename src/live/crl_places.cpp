#include "live/crl_places.hpp"

#include <algorithm>

namespace certledger::live {

using terraform::Snapshot;

CrlPlaces::CrlPlaces(const CrlOptions& options, const Strings& gateway_ids,
                     const std::vector<crypto::Certificate>& other_roots)
    : options_(options), keys_(std::make_shared<CaKeys>(options, other_roots)) {
  if (options.variable) variable_.emplace(*options.variable, keys_, options.ledger_folder);
  for (const auto& text : options.servers) {
    const auto where = sys::Location::parse(text);
    servers_.try_emplace(where.text(), std::make_shared<OpenVpnHost>(where));
  }
  for (const auto& id : gateway_ids) {
    if (is_aws_endpoint(id)) named_.emplace(endpoint_name(id), id);
  }
}

std::unique_ptr<CrlStore> CrlPlaces::endpoint(const std::string& address,
                                              const terraform::Endpoint& known,
                                              const ledger::Inventory& inventory) {
  const std::string name(endpoint_name(known.id));
  const auto given = named_.find(name);
  const auto& id = given == named_.end() ? known.id : given->second;
  CrlPlace where{given == named_.end() ? name : id, lower(id), keys_, &inventory, known.roots};
  where.seen = places_.try_emplace(name, where).first->second.seen;
  if (const auto old = replaced_.find(address); old != replaced_.end())
    where.inherited = old->second;
  const auto profile = options_.aws_profiles.find(lower(name));
  return aws_endpoint(
      std::move(where), known.id.starts_with("arn:") ? known.id : id,
      {profile == options_.aws_profiles.end() ? "" : profile->second, options_.ends_sessions});
}

CrlStores CrlPlaces::deliverable(const Snapshot* snapshot, const ledger::Inventory& inventory) {
  CrlStores all;
  if (snapshot != nullptr) keys_->take_authorities(*snapshot);
  if (const auto& file = options_.file) {
    const auto name = sys::display_path(*file);
    const auto path = sys::absolute_path(*file).lexically_relative(options_.ledger_folder);
    all[name] = crl_file({name, lower("crl:" + path.string()), keys_, &inventory}, *file);
  }
  for (const auto& [name, server] : servers_) all[name] = openvpn_server(server, keys_, inventory);
  auto others = named_;
  if (snapshot != nullptr) {
    for (const auto& [address, each] : snapshot->crl.endpoints) {
      if (!each.before) continue;
      all[address] = endpoint(address, *each.before, inventory);
      const std::string name(endpoint_name(each.before->id));
      others.erase(name);
      if (!each.after || each.after->id != each.before->id) leaving_.insert(name);
    }
  }
  for (const auto& [name, id] : others) {
    if (!leaving_.contains(name)) all[id] = endpoint(id, {id, {}}, inventory);
  }
  return all;
}

void CrlPlaces::add(Snapshot& snapshot, const ledger::Inventory& inventory, bool delivers) {
  std::optional<Error> server_down;
  for (const auto& [address, store] : deliverable(&snapshot, inventory)) {
    try {
      store->last_read();
    } catch (const Error& error) {
      // One server that is down must not keep a leaver on the others. The verdict will fail for it.
      if (!delivers || !servers_.contains(address)) throw;
      server_down = error;
      continue;
    }
    const auto review = store->review();
    snapshot.gateways[address] = {review.before, delivers ? review.after : review.before};
    if (snapshot.crl.endpoints.contains(address) &&
        leaving_.contains(std::string(endpoint_name(store->place.id))))
      replaced_[address] = store->last_read().crls;
  }
  for (const auto& [address, each] : snapshot.crl.endpoints) {
    auto& change = snapshot.gateways[address];
    change.forgotten = each.forgotten;
    if (!each.after) change.after = nullptr;
    if (!each.after || !snapshot.is_plan) continue;
    const bool stays = each.before && each.before->id == each.after->id;
    CrlPlace where{address, stays ? change.before->id : "", keys_, &inventory, each.after->roots};
    if (replaced_.contains(address)) where.inherited = replaced_.at(address);
    const auto review = review_stored(
        where, stays ? endpoint(address, *each.before, inventory)->last_read() : StoredCrls(),
        inventory);
    change.after = delivers ? review.after : review.before;
  }
  if (variable_) variable_->add_to(snapshot, inventory);
  if (server_down && snapshot.gateways.empty()) throw Error(*server_down);
}

void CrlPlaces::add_planned(Snapshot& plan, const ledger::Inventory& inventory) {
  add(plan, inventory, true);
}

void CrlPlaces::add_live(Snapshot& snapshot, const ledger::Inventory& inventory) {
  add(snapshot, inventory, false);
}

CrlStores CrlPlaces::stores(const Snapshot* snapshot, const ledger::Inventory& inventory) {
  auto all = deliverable(snapshot, inventory);
  // Only a state shows what the variable has delivered.
  if (variable_ && snapshot != nullptr) all.merge(variable_->stores(*snapshot, inventory));
  return all;
}

}  // namespace certledger::live
