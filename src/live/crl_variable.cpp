#include "live/crl_variable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/limits.hpp"
#include "gateway/serials.hpp"

namespace certledger::live {
namespace {

class CarriedCrl final : public CrlStore {
 public:
  CarriedCrl(CrlPlace where, crypto::Crls crls)
      : CrlStore(std::move(where)), crls_(std::move(crls)) {}

  [[nodiscard]] std::string left_to_do() const override {
    return "Terraform has delivered it there. A session that is open on the server goes on until "
           "you end it.";
  }

 private:
  StoredCrls fetch() override { return {crls_}; }
  Findings put(const std::string&, const Announce&) override {
    throw std::logic_error("writing a CRL that Terraform delivers");
  }

  crypto::Crls crls_;
};

// A state may also hold the CRLs of other CAs, for other purposes.
class OurCrls {
 public:
  OurCrls(CaKeys& signer, const ledger::Inventory& inventory) {
    for (const auto& use : gateway::issuers_in(inventory)) issuers_.push_back(use.issuer);
    for (const auto& ca : signer.terms().authorities)
      issuers_.push_back(gateway::identity_of(ca.certificate));
  }

  [[nodiscard]] crypto::Crls in(const std::optional<std::string>& text) const {
    crypto::Crls crls;
    try {
      if (text) crls = crypto::read_crls(*text);
    } catch (const Error&) {
      return {};  // It carries nothing, which the gate will say.
    }
    std::erase_if(crls, [&](const crypto::Crl& crl) {
      return std::ranges::none_of(issuers_, [&](const ledger::Issuer& issuer) {
        return gateway::is_same_issuer(issuer, gateway::issuer_of(crl));
      });
    });
    return crls;
  }

 private:
  std::vector<ledger::Issuer> issuers_;
};

}  // namespace

auto CrlVariable::carriers_in(const terraform::Snapshot& snapshot) const
    -> decltype(snapshot.crl.carriers) {
  auto resources = snapshot.crl;
  if (const auto copy = sys::read_file_if_exists(copy_, limits::input_bytes))
    resources.recognise(*copy);
  if (!offered_.empty()) resources.recognise(crypto::pem_of(offered_));
  return resources.carriers;
}

CrlPlace CrlVariable::place(const std::string& where, const ledger::Inventory& inventory) const {
  return {.name = where,
          .id = lower("crl:" + where),
          .signer = signer_,
          .inventory = &inventory,
          .delivery = gateway::Delivery::crl_variable};
}

gateway::CrlReview CrlVariable::review_delivered(const terraform::Snapshot& snapshot,
                                                 const ledger::Inventory& inventory) const {
  const OurCrls ours(*signer_, inventory);
  StoredCrls all;
  for (const auto& [where, carrier] : carriers_in(snapshot))
    std::ranges::move(ours.in(carrier.before), std::back_inserter(all.crls));
  return review_stored(place(address(), inventory), all, inventory);
}

void CrlVariable::offer(Terraform& terraform, const ledger::Inventory& inventory,
                        OwnVariables& variables) {
  if (!state_) state_ = terraform.pull_state().value_or(terraform::Snapshot());
  signer_->take_authorities(*state_);
  offered_ = signer_->sign(review_delivered(*state_, inventory));
  variables.texts[name_] = crypto::pem_of(offered_);
}

bool CrlVariable::is_outdated(const ledger::Inventory& inventory) const {
  return state_ && !review_stored(place(address(), inventory), {offered_}, inventory).due.empty();
}

// One that goes away matters only if none stays, since a resource may well be renamed.
gateway::Gateways CrlVariable::carriers(const terraform::Snapshot& snapshot,
                                        const ledger::Inventory& inventory) const {
  const OurCrls ours(*signer_, inventory);
  const auto carrying = [&](const std::string& where,
                            const std::optional<std::string>& text) -> gateway::GatewayPtr {
    const StoredCrls stored{ours.in(text)};
    if (stored.crls.empty()) return nullptr;
    return review_stored(place(where, inventory), stored, inventory).before;
  };
  gateway::Gateways staying;
  gateway::Gateways going;
  for (const auto& [where, carrier] : carriers_in(snapshot)) {
    gateway::GatewayChange change{carrying(where, carrier.before), carrying(where, carrier.after),
                                  carrier.forgotten};
    if (change.before && !change.after && carrier.unknown) {
      const auto unknown = std::make_shared<gateway::CrlGateway>(crypto::Crls(), 0, Findings());
      unknown->delivery = gateway::Delivery::crl_variable;
      unknown->unknown_list = gateway::UnknownListReason::until_apply;
      change.after = unknown;
    }
    if (change.before || change.after) (change.after ? staying : going)[where] = change;
  }
  return staying.empty() ? going : staying;
}

Findings CrlVariable::check_wiring(const terraform::Snapshot& plan, bool is_lost) const {
  const auto declared = plan.crl.variables.find(name_);
  if (declared == plan.crl.variables.end()) {
    return {failure("crl-not-carried", "is not declared, so the CRL goes nowhere",
                    fmt::format("declare `variable \"{}\" {{ type = string }}` in the root module, "
                                "and give it to a resource",
                                name_))};
  }
  if (declared->second) {
    return {
        failure("crl-default",
                "has a default, which a plain `terraform apply` would deliver in place of the CRL",
                "remove the default")};
  }
  if (!is_lost) return {};
  return {failure("crl-not-carried", "has the CRL, but no planned resource carries it",
                  "give it to a file, an object or a secret, as it is, in base64, gzipped or as a "
                  "digest, in an attribute "
                  "that is known at plan time. With -target, include that resource")};
}

void CrlVariable::add_to(terraform::Snapshot& snapshot, const ledger::Inventory& inventory) const {
  auto& gateways = snapshot.gateways;
  gateways.erase(address());
  for (const auto& [where, carrier] : carriers_in(snapshot)) gateways.erase(where);
  const auto found = carriers(snapshot, inventory);
  gateways.insert(found.begin(), found.end());

  const auto wanted = review_delivered(snapshot, inventory);
  if (!snapshot.is_plan) {
    if (found.empty()) gateways[address()] = {wanted.before, wanted.before};
    return;
  }
  const bool has_value = !wanted.to_sign.empty() || !wanted.kept.empty();
  append(wanted.after->findings, check_wiring(snapshot, has_value && found.empty()));
  if (found.empty() || has_errors(wanted.after->findings))
    gateways[address()] = {nullptr, wanted.after};
}

CrlStores CrlVariable::stores(const terraform::Snapshot& snapshot,
                              const ledger::Inventory& inventory) const {
  auto delivered = snapshot.crl;
  if (!offered_.empty() && !snapshot.is_plan) delivered.recognise(crypto::pem_of(offered_));
  if (delivered.carriers.size() > snapshot.crl.carriers.size() &&
      crypto::pem_of(read_crl_file(copy_).crls) != crypto::pem_of(offered_))
    sys::replace_file(copy_, crypto::pem_of(offered_));

  CrlStores all;
  const auto put = [&](const std::string& where, crypto::Crls crls) {
    all[where] = std::make_unique<CarriedCrl>(place(where, inventory), std::move(crls));
  };
  const OurCrls ours(*signer_, inventory);
  for (const auto& [where, carrier] : carriers_in(snapshot)) {
    // A tainted resource has the CRL that it failed to deliver.
    if (auto crls = ours.in(carrier.before); !crls.empty())
      put(where, carrier.is_tainted ? crypto::Crls() : std::move(crls));
  }
  if (all.empty()) put(address(), {});
  return all;
}

}  // namespace certledger::live
