// adopt's sequence over a project in memory, with each step failing in turn.
#include "deploy/adopt.hpp"

#include <doctest/doctest.h>

#include "world.hpp"

namespace certledger::test {
namespace {

// ana and cy are in the state, and ben was removed before anyone kept a ledger.
class ProjectInMemory final : public deploy::Project {
 public:
  ProjectInMemory() { deployment.rules.limit = 300; }

  deploy::AdoptResult run(const deploy::AdoptRequest& request = {.write = true}) {
    has_agreed_ = false;
    return deploy::adopt(request, deployment, *this,
                         {[](const auto&) {}, {}, [](const auto&) { return true; }});
  }
  [[nodiscard]] bool has_revoked_ben() const {
    const auto inventory = ledger::take_inventory(entries, world.now);
    const auto* record = inventory.find(ben.thumbprint);
    return record != nullptr && !record->is_active();
  }

  Time now() override { return world.now; }
  access::PastStates past_states(Findings&) override {
    step("old states");
    access::PastStates past;
    past.add("backup", state().holds({ben}), {});
    return past;
  }
  std::optional<terraform::Snapshot> current_state() override {
    step("state");
    auto current = state();
    current.serial = 2;
    return current;
  }
  OpenedLedger open_ledger(Findings&) override {
    step("open");
    if (entries.empty()) return {"ledger.toml", {}, edit::NewLedger()};
    return {"ledger.toml", entries};
  }
  bool takes_the_list() override { return is_wired; }
  void note_comments(access::Change&) override { step("comments"); }
  FromCa read_ca(const ledger::Inventory&) override {
    step("ca");
    return {};
  }
  std::optional<deploy::CrlAdoption> read_crls(const ledger::Inventory&) override {
    step("crls");
    return std::nullopt;
  }
  deploy::WiringPlan plan_wiring(const ledger::Inventory&, const WantsOverlap&) override {
    step("plan wiring");
    deploy::WiringPlan plan;
    if (!is_wired) plan.changes.push_back({"revocations.tf", std::nullopt, "module"});
    return plan;
  }
  void agree() override {
    if (std::exchange(has_agreed_, true)) return;
    ++questions;
    step("consent");
  }
  std::unique_ptr<deploy::PendingWiring> write(const deploy::WiringPlan& plan) override {
    if (!plan.changes.empty()) step("validate");
    return std::make_unique<Written>(*this, !plan.changes.empty());
  }
  edit::NewLedger start_ledger() override {
    step("start");
    entries = world.entries;
    return {};
  }
  ledger::Entries sign(const access::Change& change) override {
    if (change.statements.empty()) return {};
    agree();
    step("sign");
    ledger::Entries fresh;
    for (const auto& statement : change.statements) {
      fresh.push_back(unsigned_entry(statement, "root", {entries.back()->id}, now()));
      entries.push_back(fresh.back());
    }
    return fresh;
  }

  World world;
  Certs staying = world.clients("ana cy");
  Cert ben = world.client("ben");
  deploy::Deployment deployment;
  ledger::Entries entries;  // None until the ledger is started.
  bool is_wired = false;
  std::string failing;
  int questions = 0;

 private:
  class Written final : public deploy::PendingWiring {
   public:
    Written(ProjectInMemory& project, bool changes) : project_(project), undoes_(changes) {
      project.is_wired = project.is_wired || changes;
    }
    Written(const Written&) = delete;
    Written& operator=(const Written&) = delete;
    ~Written() override { project_.is_wired = project_.is_wired && !undoes_; }

    deploy::WiringOutcome finish() override {
      CHECK(project_.has_revoked_ben());  // The proof must be of the list that will be deployed.
      deploy::WiringOutcome outcome;
      if (project_.failing == "proof") {
        outcome.findings = {failure("wrong-wiring", "it drops someone", "mend it")};
      } else {
        outcome.is_written = std::exchange(undoes_, false);
      }
      return outcome;
    }

   private:
    ProjectInMemory& project_;
    bool undoes_;
  };

  void step(const std::string& name) const {
    if (failing == name) throw cannot_check(name + " failed", "try again");
  }
  [[nodiscard]] Input state() const {
    return Input().holds(staying).with(gateway_with({world.root}));
  }

  bool has_agreed_ = false;
};

TEST_CASE("adopt asks once, revokes who slipped through, and has nothing to do a second time") {
  ProjectInMemory project;
  const auto first = project.run();
  CHECK(first.adoption.recorded.size() == 2);
  CHECK(first.adoption.leftovers.former_users == 1);
  CHECK(first.wired);
  CHECK(project.is_wired);
  CHECK(project.has_revoked_ben());

  const auto second = project.run();
  CHECK(second.signed_entries.empty());
  CHECK_FALSE(second.outcome.is_written);
  CHECK(project.questions == 1);
}

TEST_CASE("an adoption that fails before it signs leaves no wiring, and the next one finishes") {
  for (const std::string step : {"old states", "state", "open", "comments", "ca", "crls",
                                 "plan wiring", "consent", "validate", "start", "sign"}) {
    CAPTURE(step);
    ProjectInMemory project;
    project.failing = step;
    CHECK_THROWS_AS(project.run(), Error);
    CHECK_FALSE(project.is_wired);
    CHECK(project.entries.size() == (step == "sign" ? project.world.entries.size() : 0));
    project.failing.clear();
    CHECK(project.run().wired);
    CHECK(project.has_revoked_ben());
  }
}

TEST_CASE("a wiring that fails its proof is taken out, and the revocation stays") {
  ProjectInMemory project;
  project.failing = "proof";
  const auto result = project.run();
  CHECK(error_codes(result.outcome.findings) == CodeSet{"wrong-wiring"});
  CHECK_FALSE(result.wired);
  CHECK_FALSE(project.is_wired);
  CHECK(project.has_revoked_ben());
}

TEST_CASE("without --write, no fault of the wiring keeps a former user from being revoked") {
  for (const auto* step : {"plan wiring", "validate"}) {
    CAPTURE(step);
    ProjectInMemory project;
    project.failing = step;
    CHECK(project.run({}).later_warnings.size() == 1);
    CHECK(project.has_revoked_ben());
    CHECK_FALSE(project.is_wired);
  }
}

TEST_CASE("a dry run and a check of adopt find the same, and ask and write nothing") {
  for (const auto& request : {deploy::AdoptRequest{.write = true, .dry_run = true},
                              deploy::AdoptRequest{.check = true}}) {
    ProjectInMemory project;
    CHECK(project.run(request).adoption.leftovers.former_users == 1);
    CHECK(project.entries.empty());
    CHECK_FALSE(project.is_wired);
    CHECK(project.questions == 0);
  }
}

}  // namespace
}  // namespace certledger::test
