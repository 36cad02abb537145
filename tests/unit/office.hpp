// All that the sequences reach, in memory: two gateways with sessions, a state, a remote, and
// clones of it. Any step can be told to fail.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "access/admission.hpp"
#include "access/bans.hpp"
#include "deploy/apply.hpp"
#include "deploy/check.hpp"
#include "deploy/revocations.hpp"
#include "world.hpp"

namespace certledger::test {

using Users = std::map<std::string, int>;  // Counting one up gives that person a new key.

struct Appliance {
  struct Open {
    gateway::Session session;
    Thumbprint certificate;
  };

  [[nodiscard]] bool admits(const Thumbprint& thumbprint) const {
    return !in_force.contains(thumbprint);
  }
  void write(std::set<Thumbprint> list, bool succeeds) {
    shown = std::move(list);
    has_failed = !succeeds;
    if (succeeds) in_force = shown;
  }

  std::string name;
  std::set<Thumbprint> shown;  // Like Azure, it shows the list of an update that failed.
  std::set<Thumbprint> in_force;
  bool has_failed = false;
  std::vector<Open> open;
  std::vector<Open> ended;
  int listings = 0;  // Of its sessions.
};

struct Repository {
  void merge(const Repository& other) {
    std::set<EntryId> held;
    for (const auto& entry : entries) held.insert(entry->id);
    std::ranges::copy_if(other.entries, std::back_inserter(entries),
                         [&](const auto& entry) { return !held.contains(entry->id); });
  }

  ledger::Entries entries;
  Users users;
  int commits = 0;
};

struct Office {
  static std::string id_of(const Appliance& appliance) {
    return "/subscriptions/00000000-0000-0000-0000-000000000000/resourcegroups/vpn/providers/"
           "microsoft.network/virtualnetworkgateways/" +
           appliance.name;
  }

  void step(const std::string& name) const {
    if (failing.contains(name)) throw cannot_check(name + " failed", "try again");
  }

  [[nodiscard]] gateway::GatewayPtr view(const Appliance& appliance,
                                         const std::set<Thumbprint>& list,
                                         bool shows_health) const {
    auto made = std::make_shared<gateway::AzureGateway>();
    made->id = id_of(appliance);
    made->roots = {world.root};
    made->roots_known = true;
    for (const auto& each : list) made->entries.push_back({"entry", "", each});
    if (shows_health && appliance.has_failed) made->health = gateway::Health::failed;
    return made;
  }

  [[nodiscard]] Input state() const {
    Input input;
    input.serial = serial;
    input.holdings.push_back({"tls_self_signed_cert.ca", world.root});
    for (const auto& [name, each] : held) input.holds({each.first});
    for (const auto& each : appliances) {
      const auto shown = view(each, each.shown, false);
      input.gateways["gateway." + each.name] = {shown, shown};
    }
    return input;
  }

  // Returns whether the gateway let it in.
  bool connect(const Cert& cert, Appliance& appliance) {
    if (!appliance.admits(cert.thumbprint)) return false;
    appliance.open.push_back(
        {{std::to_string(++sessions), cert.common_name, world.now}, cert.thumbprint});
    return true;
  }

  World world;
  std::array<Appliance, 2> appliances{{{"east"}, {"west"}}};
  std::map<std::string, std::pair<Cert, int>> held;  // Terraform's state.
  std::int64_t serial = 1;
  Certs issued;
  Repository remote{world.entries};
  std::set<std::string> failing;
  std::function<void()> during_apply;
  int sessions = 0;
};

class ApplianceInMemory final : public live::LiveGateway {
 public:
  ApplianceInMemory(const Office& office, Appliance& appliance)
      : office_(office), appliance_(appliance) {}

  [[nodiscard]] std::string name() const override { return appliance_.name; }
  [[nodiscard]] std::string id() const override { return Office::id_of(appliance_); }

  gateway::GatewayPtr read() override {
    office_.step("read " + name());
    return office_.view(appliance_, appliance_.shown, true);
  }

  live::Enforced enforce(const ledger::Inventory& inventory, const live::Announce&) override {
    live::Enforced result;
    auto list = appliance_.shown;
    for (const auto* record : inventory.with(ledger::Standing::revoked)) {
      if (list.insert(record->thumbprint).second) result.added.insert(record->thumbprint);
    }
    result.written = !result.added.empty() || appliance_.has_failed;
    if (result.written) {
      office_.step("write " + name());
      appliance_.write(list, !office_.failing.contains("update " + name()));
    }
    if (appliance_.has_failed)
      result.warnings = {failure("update-failed", "it failed", "try again")};
    result.gateway = read();
    return result;
  }

  live::Sessions sessions() override {
    office_.step("sessions " + name());
    ++appliance_.listings;
    live::Sessions all;
    for (const auto& each : appliance_.open) all.push_back(each.session);
    return all;
  }

  live::Disconnected disconnect(const live::Sessions& sessions) override {
    office_.step("disconnect " + name());
    std::erase_if(appliance_.open, [&](const Appliance::Open& each) {
      const bool ends = std::ranges::count(sessions, each.session.id, &live::Session::id) > 0;
      if (ends) appliance_.ended.push_back(each);
      return ends;
    });
    return {sessions};
  }

 private:
  const Office& office_;
  Appliance& appliance_;
};

// One colleague's clone, with their Terraform and their root module.
class Clone final : public deploy::Ledger, public live::Terraform, public deploy::RootModule {
 public:
  explicit Clone(Office& office) : here(office.remote), office_(office), fetched_(office.remote) {
    list_.variable = "list";
    list_.declared = true;
    for (const auto& each : office.appliances)
      deployment.set_gateway_ids.push_back(Office::id_of(each));
  }

  void pull() {
    fetched_ = office_.remote;
    here.merge(fetched_);
    here.users = fetched_.users;
    here.commits = fetched_.commits;
  }

  void push() {
    const auto before = office_.remote.entries.size();
    office_.remote.merge(here);
    if (office_.remote.entries.size() != before) note_commit();
  }

  // An edit of the configuration, which is pushed at once. 0 takes the person out.
  void set_user(const std::string& name, int generation) {
    for (auto* users : {&here.users, &office_.remote.users}) {
      (*users)[name] = generation;
      if (generation == 0) users->erase(name);
    }
    note_commit();
  }

  // Each of these four is one run, and gives its verdict.
  access::Verdict run_apply(const deploy::ApplyRequest& request = {
                                .attendance = access::Attendance::unattended}) {
    return run([&](const deploy::Site& site) {
      auto result = deploy::apply(request, site, *this, *this, {[](const auto&) {}, {}});
      append(result.outcome.verdict.findings, result.plan.findings);
      return result.outcome;
    });
  }

  access::Verdict run_enforce() {
    return run(
        [&](const deploy::Site& site) { return deploy::Enforcer(site).enforce(seen_state()); });
  }

  access::Verdict run_check() {
    return run([&](const deploy::Site& site) { return deploy::check(site, seen_state()); });
  }

  access::Verdict revoke_now(const std::string& name, ledger::Reason reason) {
    return run([&](const deploy::Site& site) {
      const auto state = seen_state();
      const auto sign = [&](const ledger::Inventory& inventory) {
        const auto wider = deploy::with_certificates_in(state.snapshot ? &*state.snapshot : nullptr,
                                                        {}, here.entries, inventory, now());
        const auto match = ledger::Lookup(wider).find(name);
        return access::Change(edit::revoke(inventory, {{name, match.records, true}}, reason, "",
                                           now(), {&wider, !state.snapshot}));
      };
      record(sign, Asking::allowed);
      on_signed();
      share();
      return deploy::Enforcer(site).enforce(state);
    });
  }

  Time now() override { return office_.world.now; }

  Findings fetch() override {
    if (office_.failing.contains("fetch"))
      return unfetched_ = {failure("fetch-failed", "no", "again")};
    fetched_ = office_.remote;
    return {};
  }

  void share() override { push(); }

  deploy::Revocations revocations() override {
    auto all = here;
    all.merge(fetched_);
    deploy::Revocations known{
        all.entries, access::with_covered(ledger::take_inventory(all.entries, now()), now())};
    if (fetched_.commits > here.commits) known.branches_ahead = {"origin/main"};
    known.unseen = unfetched_;
    return known;
  }

  const ledger::Entries& entries() override { return here.entries; }

  const ledger::Inventory& inventory() override {
    if (std::exchange(inventoried_, here.entries.size()) != here.entries.size())
      inventory_ = ledger::take_inventory(here.entries, now());
    return inventory_;
  }

  Findings check_current(bool) override {
    office_.step("open");
    const auto is_lacking = [&](const ledger::EntryPtr& entry) {
      const auto* record = inventory().find(entry->certificate().value_or(Thumbprint()));
      return is_revocation(entry->action()) && (record == nullptr || record->is_active());
    };
    if (std::ranges::none_of(fetched_.entries, is_lacking)) return {};
    return {failure("behind", "behind", "pull")};
  }

  void require_signer(ledger::Role, bool) override { office_.step("key"); }
  Findings check_signer() override {
    return office_.failing.contains("key") ? Findings{failure("unknown-signer", "no", "add")}
                                           : Findings();
  }
  void agree(const std::string&) override { office_.step("consent"); }

  ledger::Entries record(const Edit& edit, Asking) override {
    auto change = edit(inventory());
    access::admit(here.entries, inventory(), change, now());
    throw_if_errors(access::guard(change, false));
    if (!change.statements.empty()) office_.step(has_applied_ ? "record" : "sign");
    ledger::Entries fresh;
    for (const auto& statement : change.statements) {
      fresh.push_back(unsigned_entry(statement, "root", {here.entries.back()->id}, now()));
      here.entries.push_back(fresh.back());
    }
    return fresh;
  }

  const deploy::DiscoveredList& list() override { return list_; }
  std::string list_variable(const ledger::Inventory&, const terraform::RevokedList& list,
                            terraform::ModuleOptions) override {
    std::string text;
    for (const auto& each : list) text += each.thumbprint.hex() + " ";
    return text;
  }
  std::optional<deploy::ListFile> write_list(const access::Change&, const std::set<Thumbprint>&,
                                             bool dry_run) override {
    if (!dry_run) office_.step("list");
    return std::nullopt;
  }
  access::PastStates local_backup() override { return {}; }

  [[nodiscard]] const std::string& program() const override { return list_.variable; }
  [[nodiscard]] bool is_told_to_replace(const std::string&) const override { return false; }
  std::string load_plan(const Path&) override { return "saved"; }
  terraform::Snapshot refresh(const Strings&) override { return office_.state(); }
  live::TriedPlan try_plan(const std::string&) override { return {}; }

  std::string plan(const live::OwnVariables& variables) override {
    office_.step("plan");
    ++plans;
    planned_ = {office_.state(), variables.list};
    auto& snapshot = planned_.snapshot;
    snapshot.is_plan = true;
    for (auto& copy : snapshot.holdings) plan_certificate(copy);
    for (const auto& [name, generation] : here.users) {
      const auto old = office_.held.find(name);
      if (old != office_.held.end() && old->second.second == generation) continue;
      snapshot.issuing.push_back(
          {.address = "tls_locally_signed_cert.user[\"" + name + "\"]", .common_name = name});
      snapshot.needs_apply = true;
    }
    planned_list_.clear();
    const auto text = variables.list.value_or("");
    for (const auto word : words(text))
      planned_list_.insert(Thumbprint::parse(word).value_or(Thumbprint()));
    for (const auto& each : office_.appliances) {
      auto& change = snapshot.gateways["gateway." + each.name];
      change.after = office_.view(each, planned_list_, false);
      change.written = each.shown != planned_list_;
      snapshot.needs_apply = snapshot.needs_apply || change.written;
    }
    return "a plan";
  }

  live::ReadPlan read_plan(const std::string&) override {
    office_.step("show");
    return planned_;
  }

  void apply(const live::ReadPlan& plan, Strings& failed) override {
    office_.step("apply");
    has_applied_ = true;
    ++office_.serial;
    if (const auto meanwhile = std::exchange(office_.during_apply, {})) meanwhile();
    ++office_.world.now.seconds;
    std::erase_if(office_.held, [&](const auto& each) {
      return !here.users.contains(each.first) || here.users.at(each.first) != each.second.second;
    });
    for (const auto& [name, generation] : here.users) {
      if (!office_.held.contains(name))
        office_.held[name] = {office_.issued.emplace_back(office_.world.client(name)), generation};
    }
    office_.step("apply half way");
    for (auto& each : office_.appliances) {
      if (!plan.snapshot.gateways.at("gateway." + each.name).written) continue;
      each.write(planned_list_, !office_.failing.contains("update " + each.name));
      if (each.has_failed) failed.push_back("gateway." + each.name);
    }
    if (!failed.empty()) throw refused("terraform-failed", "it failed", "try again");
  }

  std::optional<terraform::Snapshot> pull_state() override {
    office_.step("state");
    return office_.state();
  }

  Repository here;
  deploy::Deployment deployment;
  std::function<void()> on_signed = [] {};
  int plans = 0;

 private:
  void note_commit() {
    if (here.commits == office_.remote.commits) ++here.commits;
    ++office_.remote.commits;
  }

  void plan_certificate(terraform::ManagedCertificate& copy) {
    const auto& name = copy.certificate.common_name;
    if (copy.certificate.is_ca) return;
    const auto wanted = here.users.find(name);
    if (wanted != here.users.end() && wanted->second == office_.held.at(name).second) return;
    copy.fate = wanted == here.users.end() ? terraform::Fate::removed : terraform::Fate::replaced;
    planned_.snapshot.needs_apply = true;
  }

  deploy::SeenState seen_state() {
    if (office_.failing.contains("state"))
      return {{}, failure("terraform-failed", "no state", "again")};
    return {office_.state()};
  }

  template <typename Sequence>
  access::Verdict run(const Sequence& sequence) {
    has_applied_ = false;
    unfetched_.clear();
    office_.world.now.seconds += 10;
    deploy::Gateways gateways(deployment, [&](const std::string&, const std::string& name) {
      return std::make_unique<ApplianceInMemory>(
          office_, *std::ranges::find(office_.appliances, name, &Appliance::name));
    });
    try {
      // What runs beside Terraform goes first, so that it sees the oldest facts that it could.
      const auto at_once = [](std::function<void()> work) {
        auto done = std::async(std::launch::deferred, std::move(work));
        done.wait();
        return done;
      };
      last_ =
          sequence(deploy::Site{deployment, *this, gateways, [](const std::string&) {}, at_once});
    } catch (const Error& error) {
      last_ = {.verdict = {.findings = error.findings(), .status = error.status()}};
    }
    push();
    office_.world.now.seconds += 10;
    return last_.verdict;
  }

  Office& office_;
  Repository fetched_;
  Findings unfetched_;
  ledger::Inventory inventory_;
  std::size_t inventoried_ = 0;
  deploy::DiscoveredList list_;
  live::ReadPlan planned_;
  std::set<Thumbprint> planned_list_;
  bool has_applied_ = false;
  deploy::Outcome last_;
};

// Five people, who are all connected to both gateways.
struct BusyOffice : Office {
  BusyOffice() {
    for (const auto* name : {"ana", "ben", "cy", "dee", "eve"}) mine.set_user(name, 1);
    REQUIRE(mine.run_apply().status == Status::fine);
    theirs.pull();
    for (const auto& cert : issued) {
      for (auto& each : appliances) connect(cert, each);
    }
  }

  [[nodiscard]] Cert certificate_of(const std::string& name) const { return held.at(name).first; }

  [[nodiscard]] bool is_out(const Cert& cert) const {
    return std::ranges::none_of(appliances, [&](const Appliance& each) {
      return each.admits(cert.thumbprint) ||
             std::ranges::count(each.open, cert.thumbprint, &Appliance::Open::certificate) > 0;
    });
  }

  Clone mine{*this};
  Clone theirs{*this};
};

}  // namespace certledger::test
