#include "access/renewals.hpp"

#include <algorithm>

#include "access/assessment.hpp"
#include "ledger/lookup.hpp"

namespace certledger::access {
namespace {

using ledger::person_key;

bool is_superseded(const Record& record) {
  return record.revocation && record.revocation->reason == Reason::superseded;
}

CertificateHolder holder_of(const AssessedCertificate& each) {
  if (each.copy == nullptr) return {each.name, each.address};
  return {each.name, recorded_address(each.address), each.copy->certificate.common_name};
}

CertificateHolder holder_of(const ManagedCertificate& client) {
  return {client.name(), recorded_address(client.address), client.certificate.common_name};
}

// Someone who was renewed, and then lost that certificate too, is not renewed by a third.
std::set<std::string> names_last_superseded(const std::deque<AssessedCertificate>& certificates) {
  const auto order = [](const Record& record) {
    return std::pair(record.revoked_at, !is_superseded(record));
  };
  std::map<std::string, const Record*> last_lost;
  for (const auto& each : certificates) {
    if (!each.is_revoked()) continue;
    auto& last = last_lost[person_key(each.name)];
    if (last == nullptr || order(*last) < order(*each.record)) last = each.record;
  }
  std::set<std::string> names;
  for (const auto& [name, last] : last_lost) {
    if (is_superseded(*last)) names.insert(name);
  }
  return names;
}

// The certificates that could be renewed, and those that could have renewed them earlier.
struct Candidates {
  explicit Candidates(std::deque<AssessedCertificate>& certificates) {
    const auto superseded = names_last_superseded(certificates);
    for (auto& each : certificates) {
      if (each.copy != nullptr && !each.leaves()) {
        staying_at.emplace(recorded_address(each.address), &each);
        staying_names.emplace(holder_of(each).person(), &each);
      } else if (each.departs() || (each.cause == Cause::revoked && is_superseded(*each.record) &&
                                    superseded.contains(person_key(each.name)))) {
        going.push_back(&each);
      }
    }
    staying_names.erase("");
    // A colleague may have revoked it in a commit that this checkout lacks. A new one is then a
    // return.
    std::erase_if(going, [&](const AssessedCertificate* each) {
      return each->departs() && each->refused_already &&
             !staying_names.contains(person_key(each->name));
    });
  }

  std::vector<AssessedCertificate*> going;
  std::multimap<std::string, const AssessedCertificate*> staying_at;
  std::multimap<std::string, const AssessedCertificate*> staying_names;
};

void renew(AssessedCertificate& old, Arrival& arrival, Renewal how) {
  old.renewal = how;
  if (old.planned_heir == nullptr) old.planned_heir = arrival.issuance;
  arrival.renews = true;
  arrival.name = old.name;
}

void match_by_address(const Candidates& candidates,
                      const std::map<std::string, Arrival*>& arriving) {
  for (auto* old : candidates.going) {
    const auto holder = holder_of(*old);
    const auto& address = holder.address;
    const auto [first, last] = candidates.staying_at.equal_range(address);
    const auto is_heir = [&](const auto& each) { return holder.is_renewed_by(each.second->name); };
    const auto next = arriving.find(address);
    if (next != arriving.end() && holder.is_renewed_by(next->second->issuance->common_name)) {
      renew(*old, *next->second, Renewal::in_place);
    } else if (const auto heir = std::find_if(first, last, is_heir);
               !address.empty() && heir != last) {
      old->renewal = Renewal::in_place;
      old->held_heir = heir->second;
    }
  }
}

void match_by_name(const Candidates& candidates, std::vector<Arrival>& arrivals) {
  std::multimap<std::string, Arrival*> unclaimed;
  for (auto& arrival : arrivals) {
    if (!arrival.renews && !arrival.name.empty())
      unclaimed.emplace(person_key(arrival.name), &arrival);
  }
  const auto& staying = candidates.staying_names;
  for (auto* old : candidates.going) {
    if (old->renewal != Renewal::none) continue;
    const auto person = person_key(old->name);
    const auto next = unclaimed.find(person);
    if (next != unclaimed.end() && (old->leaves() || old->departs())) {
      renew(*old, *next->second, Renewal::moved);
      unclaimed.erase(next);
    } else if (old->is_revoked() || (old->cause == Cause::absent && staying.contains(person))) {
      old->renewal = Renewal::moved;  // What took its place came earlier.
      if (staying.count(person) == 1) old->held_heir = staying.find(person)->second;
    }
  }
}

}  // namespace

std::string CertificateHolder::person() const {
  return name == address && is_counted(address) ? "" : person_key(name);
}

bool CertificateHolder::is_renewed_by(const std::string& next_name) const {
  if (!next_name.empty() && next_name != address) {
    const auto next = person_key(next_name);
    return next == person() || next == person_key(common_name);
  }
  if (name == address) return !is_counted(address);
  return contains(address, '"' + name + '"') || contains("." + address + ".", "." + name + ".");
}

CurrentHolders::CurrentHolders(const Clients& clients) {
  for (const auto* client : clients) {
    const auto holder = holder_of(*client);
    people_.insert(holder.person());
    names_.emplace(holder.address, holder.name);
  }
  people_.erase("");
}

bool CurrentHolders::include_holder_of(const ManagedCertificate& old) const {
  const auto holder = holder_of(old);
  const auto there = names_.find(holder.address);
  return people_.contains(holder.person()) ||
         (there != names_.end() && holder.is_renewed_by(there->second));
}

// Each arrival renews at most one certificate, and those in place come first, since several people
// may have one name.
void Assessment::find_renewals() {
  const Candidates candidates(certificates);
  std::map<std::string, Arrival*> arriving;
  for (auto& arrival : arrivals) arriving[recorded_address(arrival.issuance->address)] = &arrival;
  match_by_address(candidates, arriving);
  // A copy that is renewed with its original is no further certificate.
  for (const auto& copy : input().holdings) {
    const auto old = index_.find(copy.certificate.thumbprint);
    const auto next = arriving.find(recorded_address(copy.address));
    if (old != index_.end() && old->second->renewal == Renewal::in_place && next != arriving.end())
      renew(*old->second, *next->second, Renewal::in_place);
  }
  match_by_name(candidates, arrivals);
}

}  // namespace certledger::access
