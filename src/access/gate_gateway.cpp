#include "access/gate_gateway.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gateway/capacity.hpp"
#include "gateway/serials.hpp"

namespace certledger::access {
namespace {

using gateway::UnknownListReason;

const Gateway* side_of(const AssessedGateway& gateway, Side side) {
  return (side == Side::before ? gateway.change->before : gateway.change->after).get();
}

Acceptance acceptance_of(const AssessedCertificate& each, const AssessedGateway& gateway,
                         Side side) {
  return side == Side::before ? each.at(gateway).before : each.at(gateway).after;
}

Finding unknown_list(const std::string& address, UnknownListReason why, const Workflow& workflow) {
  if (why == UnknownListReason::sensitive_body) {
    return failure("unknown-list",
                   address +
                       " has a sensitive_body, which can change its revocation list and which the "
                       "plan does not show",
                   "move what it sets into `body`, marked sensitive() if need be");
  }
  if (why == UnknownListReason::partial_update) {
    return failure("unknown-list",
                   address +
                       " changes whom a gateway trusts, and the plan does not show that gateway's "
                       "revocation list",
                   "set vpnClientRevokedCertificates in the same body");
  }
  return failure(
      "unknown-list",
      fmt::format("the revocation list of {} is not known until apply, so it cannot be checked",
                  address),
      hint_for(Remedy::know_list, workflow));
}

Findings check_retired(const Assessment& assessment, const AssessedGateway& gateway, Side side) {
  Findings findings;
  if (assessment.inventory == nullptr) return findings;
  std::set<std::string> told;
  for (const auto& root : assessment.inventory->retired_roots) {
    if (!trusts(*side_of(gateway, side), root.spki) || !told.insert(root.spki).second) continue;
    findings.push_back(
        failure("retired-root",
                fmt::format("{} trusts the key of the retired root {}, whose revoked certificates "
                            "are off the list and would work again",
                            gateway.address, root.name),
                "take that root off the gateway; a new root needs a new key"));
  }
  Strings revived;
  for (const auto& each : assessment.certificates) {
    if (each.cause == Cause::retired && acceptance_of(each, gateway, side) == Acceptance::accepted)
      revived.push_back(each.label());
  }
  if (!findings.empty() || revived.empty()) return findings;
  return {failure("retired-root",
                  fmt::format("{} may trust a retired root's issuing CA, whose revoked "
                              "certificates are off the list and would work again",
                              gateway.address),
                  "neither upload that CA nor sign it again: make a new issuing CA, with a new key",
                  abridged(revived))};
}

// Whether the roots that are not known until apply are CAs that the plan makes on other keys
// than the retired ones, as in the next rotation.
bool makes_its_roots(const Assessment& plan, const Gateway& after) {
  const auto& retired = plan.inventory->retired_roots;
  std::size_t made = 0;
  std::size_t on_new_keys = 0;
  for (const auto& issuance : plan.input().issuing) {
    if (issuance.kind != Issuance::Kind::authority) continue;
    if (std::ranges::find(retired, issuance.spki, &ledger::Retire::spki) != retired.end())
      return false;
    ++made;
    if (issuance.spki.empty()) ++on_new_keys;
  }
  return after.roots_pending > 0 && !after.roots_unreadable && after.roots_pending <= made &&
         on_new_keys <= plan.input().new_keys;
}

// The one rule: a certificate that must not work is not accepted after the plan.
void check_refused(const Assessment& plan, const AssessedGateway& gateway,
                   const AssessedCertificate& each, bool revoked, Findings& findings) {
  const auto& address = gateway.address;
  const auto fail = [&](const char* code, std::string message, Remedy remedy) {
    auto hint = hint_for(revoked ? Remedy::list_revoked : remedy, plan.options.workflow);
    if (plan.inventory == nullptr)
      hint =
          fmt::format("put {} on the gateway's list in the configuration", each.thumbprint.hex());
    if (gateway.change->forgotten)
      hint =
          "the plan only removes this gateway from the state, and it goes on serving: apply the "
          "revocations first, and remove it in a later plan";
    findings.push_back(failure(code, std::move(message), hint));
  };
  if (each.at(gateway).before == Acceptance::listed)
    fail("list-shrinks",
         fmt::format("{} is revoked on {} now, and this plan takes it off the list",
                     each.full_label(), address),
         Remedy::keep_listed);
  if (!gateway.change->after) return;
  if (each.leaves() && !each.runs_out)
    fail("unrevoked-removal",
         fmt::format("{} leaves Terraform at {}, but {} would still accept it", each.full_label(),
                     each.address, address),
         Remedy::list_leaver);
  if (revoked) {
    fail("missing-revocation",
         fmt::format("the ledger revokes {}, but the planned list of {} lacks it",
                     each.full_label(), address),
         Remedy::list_revoked);
  } else if (each.cause == Cause::covered) {
    fail("missing-revocation",
         fmt::format("the revocation of {} covers {}, but {} would still accept it",
                     each.covered_by->name, each.full_label(), address),
         Remedy::list_leaver);
  } else if (each.cause == Cause::absent) {
    fail("missing-revocation",
         fmt::format(
             "{} is active in the ledger and absent from Terraform, but {} would still accept it",
             each.full_label(), address),
         Remedy::list_absent);
  }
}

}  // namespace

void check_planned_gateway(const Assessment& plan, const AssessedGateway& gateway,
                           const std::set<Thumbprint>& revoking, Objections& objections) {
  const auto& [before, after, forgotten, vanished, written] = *gateway.change;
  const auto& address = gateway.address;
  const auto& workflow = plan.options.workflow;
  if (!after) {
    if (!before || plan.options.allow_teardown ||
        (!before->takes_certificates() && before->size() == 0))
      return;
    objections.others.push_back(
        failure("gateway-removed",
                address + " or its client configuration goes away, and its revocation list with it",
                "if that is meant, pass --allow-teardown"));
  } else if (!after->takes_certificates()) {
    return;
  } else if (after->unknown_list != UnknownListReason::none) {
    objections.mendable.push_back(unknown_list(address, after->unknown_list, workflow));
    return;
  } else if (plan.inventory != nullptr && !makes_its_roots(plan, *after)) {
    append(objections.others,
           check_unseen_roots(plan, gateway, Side::after,
                              "give the gateway each root as a value that is known at plan time; "
                              "create a new root first, with -target"));
  }
  if (forgotten) {
    objections.others.push_back(warning(
        "gateway-forgotten",
        address + " leaves Terraform but goes on serving, and no later revocation will reach it",
        "import it into another state that takes the list, or destroy it"));
  }
  for (const auto& each : plan.certificates) {
    if (each.cause > Cause::revoked ||
        (each.cause == Cause::none && plan.options.unlisted.contains(each.thumbprint)))
      continue;
    const bool revoked = each.is_revoked() || revoking.contains(each.thumbprint);
    const auto& sides = each.at(gateway);
    if (!after || sides.after == Acceptance::accepted) {
      check_refused(plan, gateway, each, revoked,
                    sides.before == Acceptance::listed ? objections.others : objections.mendable);
    } else if (sides.after == Acceptance::listed && !revoked && each.cause != Cause::covered &&
               plan.inventory != nullptr) {
      objections.mendable.push_back(
          warning("unrecorded-revocation",
                  fmt::format("{} is on the list of {}, but not revoked in the ledger",
                              each.full_label(), address),
                  hint_for(Remedy::sign_listed, workflow)));
    }
  }
}

Findings check_gateway(const Assessment& assessment, const AssessedGateway& gateway, Side side,
                       GateResult& result) {
  const auto& shown = *side_of(gateway, side);
  const auto& address = gateway.address;
  auto findings = check_retired(assessment, gateway, side);
  if (shown.authentication == gateway::Authentication::radius) {
    result.left_out.push_back(address + ": its RADIUS server decides who connects");
    findings.push_back(warning(
        "radius-decides",
        address + " authenticates by RADIUS, so its revocation list does not decide who connects",
        "give the RADIUS server the revocations, as `certledger crl` writes them"));
  } else if (!shown.takes_certificates()) {
    result.left_out.push_back(address + ": it takes Entra ID alone, and no certificates");
  } else {
    const Inventory no_ledger;
    const auto& inventory = assessment.inventory != nullptr ? *assessment.inventory : no_ledger;
    const auto& options = assessment.options;
    append(findings, shown.check_list(address, inventory, options.now));
    append(result.room, gateway::check_room("the list of " + address, shown.size(),
                                            shown.capacity(options.limit), inventory, options.now));
    result.examined.push_back(
        fmt::format("{}, with {} and {}", address, counted(shown.size(), "revoked certificate"),
                    shown.roots_known ? counted(shown.roots.size(), "root")
                                      : "CAs that were not all seen; give them with --ca"));
  }
  return findings;
}

Findings check_unseen_roots(const Assessment& assessment, const AssessedGateway& gateway, Side side,
                            const char* hint) {
  const auto unlisted = [&](const AssessedCertificate& each) {
    return each.cause == Cause::retired && acceptance_of(each, gateway, side) != Acceptance::listed;
  };
  if (side_of(gateway, side)->roots_known ||
      std::ranges::none_of(assessment.certificates, unlisted))
    return {};
  return {failure("unknown-root",
                  fmt::format("not every root of {} can be read, so it may trust a retired one, "
                              "whose certificates are off the list",
                              gateway.address),
                  hint)};
}

Findings check_selection(const Assessment& assessment, Side side, GateResult& result) {
  const auto& options = assessment.options;
  Findings findings;
  Strings others;
  for (const auto& gateway : assessment.gateways) {
    if (gateway.selected) continue;
    others.push_back(gateway.address);
    result.left_out.push_back(gateway.address + ": outside --gateway");
    const auto is_ours = [&](const AssessedCertificate& each) {
      return each.is_known() && acceptance_of(each, gateway, side) != Acceptance::untrusted;
    };
    if (!options.gateways_is_setting || std::ranges::none_of(assessment.certificates, is_ours))
      continue;
    findings.push_back(failure(
        "hidden-gateway",
        fmt::format(
            "the setting `gateway` leaves out {}, which may accept the ledger's certificates",
            gateway.address),
        "add it to the setting, or remove the setting; if it must go unchecked, say so with "
        "--gateway"));
  }
  for (const auto& glob : options.gateways) {
    const auto selects = [&](const AssessedGateway& each) {
      return glob_matches(glob, each.address);
    };
    if (others.empty() || std::ranges::any_of(assessment.gateways, selects)) continue;
    findings.push_back(
        failure("no-gateway",
                fmt::format("{} {} selects no gateway, and the input has these others",
                            options.gateways_is_setting ? "the setting gateway =" : "--gateway",
                            shell_word(glob)),
                "correct the glob; it must match the whole address", abridged(others)));
  }
  return findings;
}

}  // namespace certledger::access
