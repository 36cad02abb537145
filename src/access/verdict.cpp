#include "access/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "access/bans.hpp"
#include "access/gate_gateway.hpp"

namespace certledger::access {
namespace {

using gateway::Health;

gateway::Authorities authorities_of(const gateway::Gateway& gateway,
                                    const std::vector<crypto::Certificate>& more) {
  gateway::Authorities authorities;
  for (const auto* certificates : {&more, &gateway.roots}) {
    for (const auto& each : *certificates) authorities.add(each);
  }
  return authorities;
}

Refusing refusing_of(const Sighting& sighting) {
  return {sighting.id, sighting.gateway.get(), sighting.added, sighting.had_failed, sighting.at};
}

// Judges one gateway that was read.
class GatewayJudge {
 public:
  GatewayJudge(const Assessment& deployed, const Roll& roll, Verdict::AtGateway& result)
      : deployed_(deployed),
        roll_(roll),
        result_(result),
        sighting_(result.sighting),
        gateway_(*sighting_.gateway),
        assessed_(*std::ranges::find(deployed.gateways, sighting_.name, &AssessedGateway::address)),
        refusals_(gateway_.refusals(roll.identities())) {}

  void run(GateResult& scope) {
    faults = check_gateway(deployed_, assessed_, Side::before, scope);
    if (!gateway_.takes_certificates()) return;
    append(unseen, check_unseen_roots(
                       deployed_, assessed_, Side::before,
                       "give the whole gateway, as `az network vnet-gateway show` prints it"));
    result_.is_ours = is_ours(gateway_, *deployed_.inventory, deployed_.options.authorities,
                              !sighting_.address.empty());
    for (const auto& out : roll_.out()) result_.lines.push_back(line_for(out));
    check_health();
    check_refusals();
    check_twins();
    check_unrecorded();
    if (sighting_.open) check_sessions(*sighting_.open);
  }

  Findings faults;
  Findings unseen;

 private:
  [[nodiscard]] bool has_unknown_twin(const Out& out) const {
    const auto now = deployed_.options.now;
    return out.expires.value_or(now) >= now && gateway_.may_accept_twin_of(out.identity);
  }

  [[nodiscard]] Verdict::Line line_for(const Out& out) const {
    Verdict::Line line{&out, Answer::yes, Answer::yes, refusals_.contains(out.identity.thumbprint)};
    if (!sighting_.open && sighting_.why_no_sessions.empty() && roll_.needs_sessions())
      line.disconnected = Answer::not_seen;
    if (out.why == Out::Why::unlisted) return line;
    if (!deployed_.clients.authorities().may_accept(gateway_, out.identity.issuer)) return line;
    if (!line.is_listed || has_unknown_twin(out) || gateway_.health == Health::failed) {
      line.refused = Answer::no;
    } else if (gateway_.health == Health::updating) {
      line.refused = Answer::not_seen;
    }
    return line;
  }

  // Azure shows the list of an update that has not taken effect.
  void check_health() {
    const auto& name = sighting_.name;
    if (sighting_.write_failed && has_errors(sighting_.findings)) return;
    if (gateway_.health == Health::failed) {
      faults.push_back(failure(
          "gateway-failed",
          "the last update of " + name + " failed, so the list that it shows may not be in force",
          "`certledger enforce` writes it again"));
    } else if (gateway_.health == Health::updating) {
      unseen.push_back(
          failure("gateway-updating",
                  name + " is being updated, so the list that it shows may not be in force yet",
                  "check again when it is done; `certledger enforce` waits for that"));
    }
  }

  void check_refusals() {
    if (sighting_.write_failed && sighting_.status == Status::check_failed)
      return;  // It has said whom.
    std::map<Out::Why, Strings> accepted;
    for (const auto& line : result_.lines) {
      if (line.refused == Answer::no && !line.is_listed)
        accepted[line.out->why].push_back(line.out->name + " (" +
                                          line.out->identity.thumbprint.hex() + ")");
    }
    for (const auto& [why, labels] : accepted) {
      const auto accepts = fmt::format("{} still accepts {} that ", sighting_.name,
                                       counted(labels.size(), "certificate"));
      if (why == Out::Why::removed) {
        faults.push_back(failure("unrevoked-removal", accepts + "Terraform has destroyed",
                                 "run `certledger apply`, which revokes what has left Terraform",
                                 abridged(labels, 50)));
      } else if (why == Out::Why::returned) {
        faults.push_back(failure("leaver-returned", accepts + "a leaver can use",
                                 "run `certledger revoke THUMBPRINT --now`; if they are to come "
                                 "back, run `certledger apply --readmit NAME`",
                                 abridged(labels, 50)));
      } else {
        faults.push_back(failure("missing-revocation", accepts + "the ledger revokes",
                                 sighting_.write_failed
                                     ? "mend what kept the list from being written, and run "
                                       "`certledger enforce`"
                                     : gateway_.how_to_update(),
                                 abridged(labels, 50)));
      }
    }
  }

  void check_twins() {
    Strings labels;
    for (const auto& line : result_.lines) {
      if (line.refused == Answer::no && line.is_listed && has_unknown_twin(*line.out))
        labels.push_back(line.out->name + " (" + line.out->identity.thumbprint.hex() + ")");
    }
    if (labels.empty()) return;
    faults.push_back(failure(
        "ecdsa-ca",
        sighting_.name +
            " may still accept these: a certificate from an ECDSA CA has a second thumbprint, "
            "which its holder can work out and the ledger lacks",
        "put each certificate and its CA's into one file, run `certledger add FILE`, and deploy "
        "the list. If one is lost, replace the root, and run `certledger retire`",
        abridged(labels, 50)));
  }

  // It stays refused, since every list that is made for this gateway keeps it.
  void check_unrecorded() {
    Strings extra;
    for (const auto& each : deployed_.certificates) {
      if (each.at(assessed_).before == Acceptance::listed && each.cause < Cause::covered)
        extra.push_back(each.full_label());
    }
    if (extra.empty()) return;
    faults.push_back(warning("unrecorded-revocation",
                             fmt::format("{} revokes {} that the ledger does not", sighting_.name,
                                         counted(extra.size(), "certificate")),
                             "run `git pull`, or record them with `certledger apply` or "
                             "`certledger import FILE`",
                             abridged(extra, 50)));
  }

  void check_sessions(const gateway::Sessions& open) {
    std::map<Answer, std::set<std::string>> names;
    for (const auto& session : open) {
      const auto [certificates, is_certain] =
          roll_.suspicion_of(session, refusals_, refusing_of(sighting_));
      const auto answer = is_certain ? Answer::no : Answer::not_seen;
      if (!certificates.empty()) names[answer].insert(session.name);
      if (!roll_.knows(session.name)) names[Answer::yes].insert(session.name);
      for (const auto* out : certificates) {
        auto& line = result_.lines.at(static_cast<std::size_t>(out - roll_.out().data()));
        line.disconnected = std::max(line.disconnected, answer);
      }
    }
    const auto listed = [&](Answer answer) {
      return abridged({names[answer].begin(), names[answer].end()}, 50);
    };
    const auto* hint = "run `certledger enforce`, which ends those sessions";
    if (names.contains(Answer::no)) {
      faults.push_back(failure("still-connected", "these are still connected to " + sighting_.name,
                               hint, listed(Answer::no)));
    }
    if (names.contains(Answer::not_seen)) {
      unseen.push_back(failure("maybe-connected",
                               "these have a session on " + sighting_.name +
                                   " that may have been opened with their revoked certificate",
                               hint, listed(Answer::not_seen)));
    }
    if (names.contains(Answer::yes)) {
      faults.push_back(warning(
          "connected-without-certificate",
          "these are connected to " + sighting_.name + " without an active certificate",
          "record their certificates with `certledger add`, unless they sign in another way",
          listed(Answer::yes)));
    }
  }

  const Assessment& deployed_;
  const Roll& roll_;
  Verdict::AtGateway& result_;
  const Sighting& sighting_;
  const gateway::Gateway& gateway_;
  const AssessedGateway& assessed_;
  gateway::Refusals refusals_;
};

// What a gateway refuses proves nothing unless the ledger's clients connect to it.
void check_ownership(const Assessment& deployed, Verdict& verdict) {
  // One that the ledger's own state holds may simply have given up all of its CAs.
  const bool any_counts = std::ranges::any_of(verdict.gateways, [](const Verdict::AtGateway& each) {
    return each.is_ours || !each.sighting.gateway || !each.sighting.address.empty();
  });
  Strings doubtful;
  for (const auto& [sighting, is_ours, lines, answer] : verdict.gateways) {
    if (is_ours || !sighting.gateway || !sighting.gateway->takes_certificates()) continue;
    if (!any_counts ||
        !is_anothers(*sighting.gateway, *deployed.inventory, deployed.options.authorities))
      doubtful.push_back(sighting.name);
  }
  if (doubtful.empty()) return;
  verdict.add({failure("foreign-gateway",
                       join(doubtful, " and ") +
                           " may be another environment's gateway: it is not seen to trust the CA "
                           "of this ledger's certificates",
                       "check TF_WORKSPACE, --gateway-id and the setting gateway-id. If the "
                       "clients' CA is an intermediate one, give it with --ca FILE")},
              any_counts ? Status::cannot_check : Status::check_failed);
}

// One "no" outweighs whatever could not be seen.
Status worse(Status one, Status other) {
  return one == Status::check_failed || other == Status::check_failed ? Status::check_failed
                                                                      : std::max(one, other);
}

void settle(Verdict::AtGateway& result, Verdict& verdict, Findings faults, Findings unseen) {
  const auto& sighting = result.sighting;
  if (has_errors(unseen) || has_errors(sighting.findings)) result.answer = Answer::not_seen;
  if (has_errors(faults) || sighting.status == Status::check_failed) result.answer = Answer::no;
  for (const auto& line : result.lines)
    result.answer = std::max({result.answer, line.refused, line.disconnected});
  // A gateway's own account of a fault has the better hint.
  std::erase_if(faults, [&](const Finding& each) {
    return std::ranges::count(sighting.findings, each.message, &Finding::message) > 0;
  });
  verdict.add(sighting.findings, sighting.status);
  verdict.add(std::move(faults));
  verdict.add(std::move(unseen), Status::cannot_check);
  if (result.answer == Answer::no) verdict.status = Status::check_failed;
  if (result.answer == Answer::not_seen && verdict.status == Status::fine)
    verdict.status = Status::cannot_check;
}

}  // namespace

std::string_view name_of(Answer answer) {
  constexpr std::array names{"yes", "not-seen", "no"};
  return names.at(static_cast<std::size_t>(answer));
}

void Sighting::take(const Error& error) {
  append(findings, error.findings());
  status = worse(status, error.status());
}

void Verdict::add(Findings more, Status if_failed) {
  if (has_errors(more))
    status = worse(status, if_failed == Status::fine ? Status::check_failed : if_failed);
  append(findings, std::move(more));
}

Verdict judge(const Assessment& state, const Roll& roll, Sightings sightings) {
  Snapshot seen;
  for (const auto& each : sightings) {
    if (each.gateway) seen.gateways[each.name] = {each.gateway, each.gateway};
  }
  auto options = state.options;
  options.gateways.clear();
  options.no_gateway = false;
  const Assessment deployed(seen, state.inventory, options);

  Verdict verdict;
  for (auto& sighting : sightings) {
    auto& result = verdict.gateways.emplace_back(Verdict::AtGateway{std::move(sighting)});
    if (!result.sighting.gateway) {
      for (const auto& out : roll.out()) result.lines.push_back({&out});
      settle(result, verdict, {}, {});
      continue;
    }
    GatewayJudge one(deployed, roll, result);
    one.run(verdict.scope);
    settle(result, verdict, std::move(one.faults), std::move(one.unseen));
  }
  check_ownership(deployed, verdict);
  if (has_errors(verdict.scope.room)) verdict.add(std::exchange(verdict.scope.room, {}));
  verdict.add(check_doubts(*state.inventory, options.now));
  return verdict;
}

gateway::Sessions sessions_to_end(const Roll& roll, const Sighting& sighting) {
  const auto refusals = sighting.gateway->refusals(roll.identities());
  // Someone whom nobody has revoked yet would only connect again, and may be meant to stay.
  const auto is_decided = [&](const Out* out) {
    return out->why <= Out::Why::unlisted || refusals.contains(out->identity.thumbprint);
  };
  auto sessions = sighting.open.value_or(gateway::Sessions());
  std::erase_if(sessions, [&](const gateway::Session& each) {
    return std::ranges::none_of(
        roll.suspicion_of(each, refusals, refusing_of(sighting)).certificates, is_decided);
  });
  return sessions;
}

bool is_ours(const gateway::Gateway& gateway, const Inventory& inventory,
             const std::vector<crypto::Certificate>& authorities, bool is_in_state) {
  const auto known = authorities_of(gateway, authorities);
  bool names_an_issuer = false;
  for (const auto& [thumbprint, record] : inventory.records) {
    if (record.issuer.empty() || record.retired) continue;
    // Any branch can put another gateway into the settings, but not into the ledger's state.
    if (gateway.is_seen_to_trust(known, record.issuer) ||
        (is_in_state && known.may_accept(gateway, record.issuer)))
      return true;
    names_an_issuer = true;
  }
  return !names_an_issuer;
}

bool is_anothers(const gateway::Gateway& gateway, const Inventory& inventory,
                 const std::vector<crypto::Certificate>& authorities) {
  const auto known = authorities_of(gateway, authorities);
  const auto is_accepted = [&](const auto& each) {
    return known.may_accept(gateway, each.second.issuer);
  };
  return !inventory.records.empty() && std::ranges::none_of(inventory.records, is_accepted);
}

}  // namespace certledger::access
