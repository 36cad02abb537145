#include "access/gate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "access/gate_gateway.hpp"
#include "access/leavers.hpp"
#include "access/mass_guard.hpp"

namespace certledger::access {
namespace {

// The rules about the plan as a whole. gate_gateway has those about each gateway.
class PlanGate {
 public:
  PlanGate(const Assessment& plan, const Change* to_sign)
      : plan_(plan),
        clients_(plan.clients),
        options_(plan.options),
        will_sign_(to_sign != nullptr) {
    if (to_sign == nullptr) return;
    for (const auto& statement : to_sign->statements) {
      if (const auto* revoke = std::get_if<ledger::Revoke>(&statement))
        revoking_.insert(revoke->sha1);
    }
  }

  GateResult run() && {
    const bool reviewing = options_.workflow.kind == Workflow::Kind::review;
    if (plan_.gateways.empty() && !options_.no_gateway && !(reviewing && plan_.finds_absent)) {
      found_.unseen.push_back(failure(
          "no-gateway", "the plan has no point-to-site gateway to check",
          "check the plan of the root module that holds the gateway; if the certificates have a "
          "state of their own, check theirs with --no-gateway"));
    }
    append(found_.unseen, check_selection(plan_, Side::after, result_));
    for (const auto& gateway : plan_.gateways) {
      if (gateway.selected) examine(gateway);
    }
    if (!will_sign_) check_ledger_keeps_up();
    if (!will_sign_ || !plan_.finds_absent) {
      append(found_.unseen, clients_.check_match());
      append(found_.others, clients_.findings(options_.workflow));
    }
    check_unseen();
    append(found_.others, check_returns(plan_));

    account_for_certificates();

    auto& findings = result_.findings = std::move(found_.unseen);
    if (!reviewing) {
      append(findings, std::move(found_.others));
      append(findings, std::move(found_.mendable));
      return std::move(result_);
    }
    if (plan_.inventory != nullptr && plan_.finds_absent)
      append(found_.others, guard({.inferred = weigh_departures(plan_)}, false));
    append(found_.others, std::exchange(result_.room, {}));
    append(findings, as_warnings(std::move(found_.others)));
    return std::move(result_);
  }

 private:
  void examine(const AssessedGateway& gateway) {
    const auto& after = gateway.change->after;
    if (after) {
      append(found_.others, check_gateway(plan_, gateway, Side::after, result_));
      if (after->takes_certificates()) serving_.push_back(&gateway);
    } else {
      result_.left_out.push_back(gateway.address + ": it stops serving clients");
    }
    check_planned_gateway(plan_, gateway, revoking_, found_);
  }

  [[nodiscard]] bool is_anywhere(const AssessedCertificate& each, Acceptance acceptance) const {
    return std::ranges::any_of(
        serving_, [&](const auto* gateway) { return each.at(*gateway).after == acceptance; });
  }

  // Whether a certificate could work on any gateway that this plan or another may have.
  [[nodiscard]] bool matters(const AssessedCertificate& each) const {
    return options_.no_gateway || serving_.empty() || is_anywhere(each, Acceptance::accepted) ||
           is_anywhere(each, Acceptance::listed);
  }

  void check_ledger_keeps_up() {
    for (const auto& each : plan_.certificates) {
      if (options_.no_gateway && (each.departs() || each.cause == Cause::covered)) {
        found_.mendable.push_back(failure(
            each.leaves() ? "unrevoked-removal" : "missing-revocation",
            fmt::format("no ledger entry revokes {}, so its gateway would still accept it",
                        each.describe_departure()),
            plan_.inventory == nullptr
                ? "leave out --no-ledger, since without a gateway only the ledger can revoke it"
                : "run `certledger sync PLAN.json`, and apply the gateway's state afterwards"));
      }
      if (plan_.inventory == nullptr || each.copy == nullptr || each.record != nullptr ||
          !matters(each))
        continue;
      found_.mendable.push_back(
          failure("unrecorded",
                  fmt::format("Terraform holds {} at {}, and the ledger lacks it",
                              each.full_label(), each.address),
                  "run `certledger sync PLAN.json`; --match leaves out certificates that are not "
                  "for the VPN"));
    }
  }

  // Active certificates that the plan does not show, and that are not plainly gone.
  void check_unseen() {
    ledger::Records doubtful;
    ledger::Records unchanged;
    Strings hidden;
    for (const auto* records : {&clients_.unread(), &clients_.outside_match()}) {
      for (const auto* record : *records) {
        if (!options_.no_gateway &&
            !is_anywhere(plan_.of(record->thumbprint), Acceptance::accepted))
          continue;
        const auto& address = record->cert.from.address;
        const auto resource = plan_.input().unread.find(address);
        if (resource == plan_.input().unread.end()) {
          hidden.push_back(record->label() + ", last seen at " + address);
          continue;
        }
        const auto& [changes, embedded] = resource->second;
        (!changes && embedded.contains(record->thumbprint) ? unchanged : doubtful)
            .push_back(record);
      }
    }
    if (!doubtful.empty()) found_.unseen.push_back(unread_resources(doubtful));
    if (!unchanged.empty()) append(found_.others, as_warnings({unread_resources(unchanged)}));
    if (hidden.empty() || !plan_.finds_absent) return;
    // --match can leave another state's certificates alone, but not those of this very state.
    const bool same_state =
        std::ranges::any_of(plan_.certificates, [&](const AssessedCertificate& each) {
          return each.copy != nullptr && each.record != nullptr && !each.is_revoked() &&
                 !clients_.watches(*each.record);
        });
    found_.others.push_back((same_state ? failure : warning)(
        "outside-match",
        "these active certificates are not in the plan, and --match hides where they were",
        "if they are gone, run `certledger sync` without --match, or `certledger revoke`",
        abridged(hidden)));
  }

  void account_for_certificates() {
    auto& leaving = result_.leaving;
    std::size_t harmless = 0;
    for (const auto& each : plan_.certificates) {
      if (each.leaves()) leaving.push_back(each.thumbprint.hex());
      if (each.copy != nullptr && !matters(each)) ++harmless;
    }
    std::ranges::sort(leaving);
    result_.examined.push_back(fmt::format(
        "{} in Terraform, of which {} {}", counted(clients_.all().size(), "client certificate"),
        leaving.size(), leaving.size() == 1 ? "leaves" : "leave"));
    for (auto& line : clients_.left_out()) result_.left_out.push_back(std::move(line));
    if (harmless > 0)
      result_.left_out.push_back(counted(harmless, "client certificate") +
                                 ": from a root that no gateway here trusts");
    if (!plan_.finds_absent && !clients_.absent().empty()) {
      result_.left_out.push_back(fmt::format(
          "{} of the ledger: this plan holds no client certificates, so check the plan that does",
          counted(clients_.absent().size(), "active certificate")));
    }
    if (options_.no_gateway && plan_.gateways.empty())
      result_.left_out.emplace_back(
          "the gateway: it learns of revocations when its own state is applied");
  }

  const Assessment& plan_;
  const ClientCertificates& clients_;
  const GateOptions& options_;
  bool will_sign_;
  std::set<Thumbprint> revoking_;
  std::vector<const AssessedGateway*> serving_;  // The examined ones that will take certificates.
  Objections found_;
  GateResult result_;
};

}  // namespace

Findings GateResult::all_findings() const {
  auto all = findings;
  append(all, room);
  return all;
}

GateResult check_plan(const Assessment& plan, const Change* to_sign) {
  if (plan.input().errored) {
    return {{failure("errored", "the plan errored, so it cannot be checked or applied",
                     "fix the error and plan again")}};
  }
  return PlanGate(plan, to_sign).run();
}

}  // namespace certledger::access
