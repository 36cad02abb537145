#include "edit/retire.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "access/freshness.hpp"

namespace certledger::edit {
namespace {

// An entry is three lines, and a line has a limit.
constexpr std::size_t covers_per_entry = 1000;
constexpr const char* proof_hint =
    "give what is deployed now, with every gateway: `terraform state pull`, or `az network "
    "vnet-gateway show`";

std::string root_name(const crypto::Certificate& root) {
  return root.common_name.empty() ? root.thumbprint.brief() : root.common_name;
}

// The deployed gateways that take certificates.
std::vector<const gateway::Gateway*> proven_gateways(const crypto::Certificate& root,
                                                     const terraform::Snapshot& proof) {
  std::vector<const gateway::Gateway*> serving;
  for (const auto& [address, change] : proof.gateways) {
    if (!change.before || change.vanished) continue;
    const auto& gateway = *change.before;
    if (gateway::trusts(gateway, root.spki)) {
      throw refused("root-trusted",
                    fmt::format("{} still trusts the key of {}", address, root_name(root)),
                    "take the root off that gateway and apply; then retire it, with a new proof");
    }
    if (!gateway.takes_certificates()) continue;
    if (!gateway.roots_known) {
      throw refused("unknown-root",
                    fmt::format("not every root of {} can be read, so it may still trust {}",
                                address, root_name(root)),
                    std::string(proof_hint) + ". For a CRL's file, name its CAs with --ca");
    }
    serving.push_back(&gateway);
  }
  if (!serving.empty()) return serving;
  throw refused("no-gateway",
                "the proof has no gateway that takes certificates, so it proves nothing",
                proof_hint);
}

void require_current_proof(const access::Assessment& proof) {
  // A gateway may have a state of its own, which the ledger cannot date.
  if (proof.clients.all().empty() && proof.input().lineage != proof.inventory->state.lineage)
    return;
  auto findings = check_state(proof);
  for (auto& finding : findings) finding.hint = proof_hint;
  throw_if_errors(std::move(findings));
}

class Retirement {
 public:
  Retirement(const Inventory& inventory, const crypto::Certificate& root,
             const terraform::Snapshot& proof)
      : inventory_(inventory),
        root_(root),
        serving_(proven_gateways(root, proof)),
        proof_(proof, &inventory, {.authorities = {root}}),
        builder_(inventory) {
    require_current_proof(proof_);
  }

  RetireChange run() && {
    for (const auto* client : proof_.clients.all()) {
      if (is_covered(client->certificate.thumbprint))
        builder_.add(ledger::addition_of(client->certificate, client->name()));
      if (inventory_.find(client->certificate.thumbprint) == nullptr)
        cover(client->certificate.thumbprint, client->label(), true);
    }
    Strings staying;
    bool anyone_left = false;
    for (const auto* record : inventory_.by_name()) {
      if (record->standing == Standing::pruned ||
          cover(record->thumbprint, record->label(), record->is_active()))
        continue;
      anyone_left = anyone_left || record->is_active();
      if (!record->is_active() && may_be_the_roots(record->thumbprint))
        staying.push_back(record->label());
    }
    warn(staying, anyone_left);
    state_retirement();
    change_.statements = std::move(builder_).finish();
    return std::move(change_);
  }

 private:
  [[nodiscard]] bool is_covered(const Thumbprint& thumbprint) const {
    return proof_.clients.authorities().leads_to(proof_.clients.issuer_of(thumbprint),
                                                 root_.spki) &&
           std::ranges::none_of(serving_, [&](const gateway::Gateway* gateway) {
             return proof_.clients.authorities().may_accept(*gateway,
                                                            proof_.clients.issuer_of(thumbprint));
           });
  }

  [[nodiscard]] bool may_be_the_roots(const Thumbprint& thumbprint) const {
    const auto issuer = proof_.clients.issuer_of(thumbprint);
    const auto& authorities = proof_.clients.authorities();
    return authorities.leads_to(issuer, root_.spki) || !authorities.sees_root_of(issuer);
  }

  bool cover(const Thumbprint& thumbprint, std::string label, bool active) {
    if (!is_covered(thumbprint)) return false;
    if (active) builder_.revoke(thumbprint, Reason::cessation_of_operation, "its root was retired");
    (active ? change_.revoked : change_.unlisted).push_back(std::move(label));
    covers_.push_back(thumbprint);
    return true;
  }

  void warn(const Strings& staying, bool anyone_left) {
    if (!staying.empty()) {
      change_.findings.push_back(warning(
          "stays-listed",
          "these stay on the list, since the ledger does not reliably show which CA issued them",
          "if you have their certificates, run `certledger add FILE` as an admin and retire the "
          "root again; otherwise prune them once they have expired",
          abridged(staying)));
    }
    // The proof may well show another environment's gateway.
    if (!anyone_left) change_.inferred = {change_.revoked, change_.revoked.size()};
  }

  void state_retirement() {
    if (covers_.empty() &&
        std::ranges::find(inventory_.retired_roots, root_.spki, &ledger::Retire::spki) !=
            inventory_.retired_roots.end())
      return;
    std::ranges::sort(covers_);
    state_retirement_of(root_);
    // Were an issuing CA signed again, or uploaded, its certificates would work again too.
    std::set<std::string> told{root_.spki};
    for (const auto& copy : proof_.input().holdings) {
      if (copy.certificate.can_sign && told.insert(copy.certificate.spki).second)
        state_retirement_of(copy.certificate);
    }
  }

  void state_retirement_of(const crypto::Certificate& authority) {
    ledger::Retire entry{root_name(authority), authority.subject, authority.spki,
                         authority.subject_key_id};
    for (const auto& thumbprint : covers_) {
      if (!proof_.clients.authorities().leads_to(proof_.clients.issuer_of(thumbprint),
                                                 authority.spki))
        continue;
      if (entry.covers.size() == covers_per_entry) {
        builder_.append(entry);
        entry.covers.clear();
      }
      entry.covers.push_back(thumbprint);
    }
    if (&authority == &root_ || !entry.covers.empty()) builder_.append(std::move(entry));
  }

  const Inventory& inventory_;
  const crypto::Certificate& root_;
  std::vector<const gateway::Gateway*> serving_;
  access::Assessment proof_;
  access::ChangeBuilder builder_;
  RetireChange change_;
  std::vector<Thumbprint> covers_;
};

bool is_outlived(const crypto::Certificate& root, const terraform::Snapshot& proof) {
  return std::ranges::any_of(proof.gateways, [&](const auto& each) {
    return each.second.before &&
           std::ranges::any_of(each.second.before->roots, [&](const auto& other) {
             return other.not_before > root.not_before;
           });
  });
}

}  // namespace

RetireChange retire(const Inventory& inventory, const crypto::Certificate& root,
                    const terraform::Snapshot& proof) {
  if (!gateway::is_self_issued(root)) {
    throw bad_input(
        fmt::format("{} is not a root certificate: {} issued it", root_name(root), root.issuer),
        "give the root at the top of its chain, since trusting that one lets these "
        "certificates in");
  }
  return Retirement(inventory, root, proof).run();
}

std::vector<crypto::Certificate> roots_given_up(const terraform::Snapshot& plan) {
  std::set<std::string> settled;
  for (const auto& [address, gateway] : plan.gateways) {
    if (!gateway.after) continue;
    for (const auto& root : gateway.after->roots) settled.insert(root.spki);
  }
  std::vector<crypto::Certificate> roots;
  for (const auto& [address, gateway] : plan.gateways) {
    if (!gateway.before) continue;
    std::ranges::copy_if(gateway.before->roots, std::back_inserter(roots),
                         [&](const auto& root) { return settled.insert(root.spki).second; });
  }
  return roots;
}

std::vector<crypto::Certificate> retirable_roots(const Inventory& inventory,
                                                 const terraform::Snapshot& proof,
                                                 std::vector<crypto::Certificate> given_up) {
  // A root that no gateway trusts may also be one that none trusts yet.
  for (const auto& copy : proof.holdings) {
    if (copy.certificate.can_sign && is_outlived(copy.certificate, proof))
      given_up.push_back(copy.certificate);
  }
  std::set<std::string> tried;
  std::erase_if(given_up, [&](const crypto::Certificate& root) {
    try {
      return !tried.insert(root.spki).second || retire(inventory, root, proof).unlisted.empty();
    } catch (const Error&) {
      return true;
    }
  });
  return given_up;
}

void refuse_retired(const Inventory& inventory,
                    const std::vector<crypto::Certificate>& certificates) {
  if (inventory.retired_roots.empty()) return;
  std::set<std::string> key_ids;
  std::set<std::string> names;
  for (const auto& root : inventory.retired_roots) {
    key_ids.insert(root.ski);
    names.insert(root.subject);
  }
  for (const auto& [thumbprint, record] : inventory.records) {
    if (record.retired) key_ids.insert(record.issuer.key_id);  // It may be an intermediate's.
    // A name alone says nothing if the root's successor has it too.
    if (record.is_active()) names.erase(record.cert.issuer);
  }
  for (const auto& certificate : certificates) {
    const auto& [name, key_id] = gateway::issuer_of(certificate);
    // Completing a record that is still listed lets `retire` cover it.
    const auto* record = inventory.find(certificate.thumbprint);
    if ((record != nullptr && !record->retired) ||
        !(key_id.empty() ? names.contains(name) : key_ids.contains(key_id)))
      continue;
    throw refused(
        "retired-root",
        fmt::format("{} ({}) is from a retired root, by way of {}, so no gateway accepts it",
                    certificate.common_name, certificate.thumbprint.brief(), name),
        "issue a certificate from the root that the gateway trusts now");
  }
}

}  // namespace certledger::edit
