// Brings the gateways into line with the ledger, or only looks at them, and gives the verdict.
// `apply`, `enforce`, `revoke --now` and `check` all end here.
#pragma once

#include <future>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "deploy/state.hpp"
#include "deploy/visit.hpp"

namespace certledger::deploy {

// Who should be out, at one moment.
struct Standing {
  Standing(const Site& site, SeenState seen, bool needs_clients);
  Standing(const Standing&) = delete;
  Standing& operator=(const Standing&) = delete;
  ~Standing() = default;

  [[nodiscard]] const terraform::Snapshot* snapshot() const {
    return state.snapshot ? &*state.snapshot : nullptr;
  }
  // With what kept the ledger or the state from being seen.
  [[nodiscard]] access::Verdict verdict_on(access::Sightings sightings) const;

  Revocations known;
  SeenState state;
  std::vector<crypto::Certificate> authorities;
  terraform::Snapshot nothing;
  std::unique_ptr<access::Assessment> assessment;
  std::unique_ptr<access::Roll> roll;
};

struct Outcome {
  std::shared_ptr<const Standing> standing;  // The verdict points into it.
  access::Verdict verdict;
  ledger::Entries evidence;  // What was written to the ledger.
};

// What Terraform has just done to the gateways whose lists it writes. Each is by address.
struct TerraformsPart {
  bool succeeded = false;
  std::map<std::string, std::set<Thumbprint>> written;  // With what each newly lists.
  Strings failed;
};

// The verdict on gateways that a file shows: Azure's own JSON, or a plan that has just read them.
Outcome judge_file(const Site& site, terraform::Snapshot shown);

// One gateway's failure or delay never holds back another.
class Enforcer {
 public:
  explicit Enforcer(const Site& site) : site_(site) {}

  // It changes nothing.
  Outcome look(SeenState state);
  // Writes the CRLs that Terraform has no part in, so that they need not wait for an apply.
  void deliver_crls(const terraform::Snapshot& plan);
  // Starts to log in, and to list the sessions of each gateway that this plan does not write, so
  // that `enforce` need not wait for either after Terraform. It changes nothing.
  void look_early(const terraform::Snapshot& plan);
  // Writes, looks again, and records the evidence.
  Outcome enforce(const SeenState& state, const std::optional<TerraformsPart>& terraform = {});

  bool has_fetched = false;    // The caller has just done so.
  bool needs_clients = false;  // See keep_if_ours.
  bool checks_readiness = false;
  live::Announce trace;

 private:
  using Choice = std::function<std::optional<Reach>(const FoundGateway&, access::Sighting& so_far)>;
  bool visit_all(const Standing& standing, const Choice& reach_for,
                 const TerraformsPart& terraform);
  Outcome conclude(std::shared_ptr<const Standing> standing, bool may_have_none);
  ledger::Entries record_evidence(const access::Verdict& verdict);

  const Site& site_;
  access::Sightings sightings_;
  struct EarlyLook {
    std::shared_ptr<const Standing> standing;
    FoundGateway found;
    std::optional<access::Sighting> seen;  // Only if it left nothing to do.
    std::future<void> done;
  };
  std::map<std::string, EarlyLook> early_;  // By the gateway's id.
};

}  // namespace certledger::deploy
