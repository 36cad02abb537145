// The variable through which Terraform delivers a CRL. Each resource that carries the CRL is a
// gateway, so the gate sees one that a plan leaves behind.
#pragma once

#include "live/crl_store.hpp"
#include "live/terraform.hpp"

namespace certledger::live {

// Where the state keeps only a digest of the CRL, this file keeps the CRL itself.
inline Path copy_of_delivered(const Path& ledger_folder, const std::string& variable) {
  return ledger_folder / (variable + ".delivered.pem");
}

class CrlVariable {
 public:
  CrlVariable(std::string name, std::shared_ptr<CaKeys> signer, const Path& folder)
      : name_(std::move(name)),
        copy_(copy_of_delivered(folder, name_)),
        signer_(std::move(signer)) {}

  // Gives the next plan its variable. The first call pulls the state.
  void offer(Terraform& terraform, const ledger::Inventory& inventory, OwnVariables& variables);
  // Whether `offer` would now give another CRL.
  [[nodiscard]] bool is_outdated(const ledger::Inventory& inventory) const;
  void add_to(terraform::Snapshot& snapshot, const ledger::Inventory& inventory) const;
  // Never empty: the variable itself stands in until something carries it.
  [[nodiscard]] CrlStores stores(const terraform::Snapshot& snapshot,
                                 const ledger::Inventory& inventory) const;

 private:
  [[nodiscard]] std::string address() const { return "var." + name_; }
  [[nodiscard]] auto carriers_in(const terraform::Snapshot& snapshot) const
      -> decltype(snapshot.crl.carriers);
  [[nodiscard]] CrlPlace place(const std::string& where, const ledger::Inventory& inventory) const;
  [[nodiscard]] gateway::CrlReview review_delivered(const terraform::Snapshot& snapshot,
                                                    const ledger::Inventory& inventory) const;
  [[nodiscard]] gateway::Gateways carriers(const terraform::Snapshot& snapshot,
                                           const ledger::Inventory& inventory) const;
  [[nodiscard]] Findings check_wiring(const terraform::Snapshot& plan, bool is_lost) const;

  std::string name_;
  Path copy_;
  std::shared_ptr<CaKeys> signer_;
  std::optional<terraform::Snapshot> state_;
  crypto::Crls offered_;
};

}  // namespace certledger::live
