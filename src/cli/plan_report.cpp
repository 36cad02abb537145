#include "cli/plan_report.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace certledger::cli {
namespace {

using access::AccessChange;

Json json_of_holders(const std::vector<AccessChange::Holder>& holders) {
  auto all = Json::array();
  for (const auto& holder : holders) {
    auto json = Json::object();
    json.set("name", holder.name).set("thumbprint", holder.thumbprint.hex());
    json.set_unless_empty("address", holder.address);
    if (holder.works_until) json.set("works_until", holder.works_until->text());
    all.push(std::move(json));
  }
  return all;
}

Json json_of_access(const AccessChange& change) {
  auto joining = Json::array();
  for (const auto& joiner : change.joining) {
    auto json = Json::object();
    json.set_unless_empty("name", joiner.name)
        .set("address", joiner.address)
        .set("returning", joiner.returns);
    joining.push(std::move(json));
  }
  auto lists = Json::array();
  for (const auto& fill : change.lists) {
    auto json = Json::object();
    json.set_unless_empty("gateway", fill.gateway)
        .set("listed", fill.listed)
        .set("limit", fill.limit);
    lists.push(std::move(json));
  }
  auto json = Json::object();
  json.set("losing", json_of_holders(change.losing))
      .set("renewing", json_of_holders(change.renewing))
      .set("joining", std::move(joining))
      .set("gateways", change.gateways)
      .set("lists", std::move(lists));
  return json;
}

std::string certificate_of(const AccessChange::Holder& holder) {
  return holder.thumbprint.brief() + (holder.address.empty() ? "" : " at " + holder.address);
}

Section section_of(std::string heading, const Strings& lines) {
  Section section{std::move(heading)};
  for (const auto& line : lines) section.items.push_back({line});
  return section;
}

}  // namespace

void report_access(Report& report, const AccessChange& change) {
  auto lines = change.gateways;
  const auto where = change.lists.size() == 1 && !change.lists.front().gateway.empty()
                         ? " on " + change.lists.front().gateway
                         : "";
  for (const auto& holder : change.losing) {
    lines.push_back(fmt::format("{} {}: {} is revoked{}", holder.name,
                                holder.keeps_another ? "loses one certificate, and keeps another"
                                                     : "loses access, for good",
                                holder.thumbprint.brief(), where));
  }
  for (const auto& holder : change.renewing) {
    if (holder.works_until) {
      lines.push_back(fmt::format("{} renews: {} works until {}, beside the new one", holder.name,
                                  certificate_of(holder), holder.works_until->date()));
      continue;
    }
    lines.push_back(fmt::format("{} renews: {} is revoked, and a new one takes its place",
                                holder.name, certificate_of(holder)));
  }
  for (const auto& joiner : change.joining) {
    if (joiner.name.empty()) {
      lines.push_back(joiner.address + " joins, with a new certificate");
    } else if (joiner.has_another) {
      lines.push_back(
          fmt::format("{} gets another certificate, at {}", joiner.name, joiner.address));
    } else {
      lines.push_back(fmt::format("{} {}, with a new certificate at {}", joiner.name,
                                  joiner.returns ? "returns, and gets access again" : "joins",
                                  joiner.address));
    }
  }
  if (lines.empty()) lines.emplace_back("nobody gains or loses access");
  for (const auto& [gateway, listed, limit] : change.lists) {
    lines.push_back(fmt::format(
        "{} will list {}{}", gateway.empty() ? "the ledger" : gateway,
        counted(listed, "revoked certificate"),
        limit == 0 ? "" : fmt::format(": {} of {} ({}%)", listed, limit, listed * 100 / limit)));
  }
  report.sections.push_back(section_of("Access", lines));
  report.facts.set("access", json_of_access(change));
}

void report_scope(Report& report, const access::GateResult& result, bool verbose) {
  report.facts.set("examined", result.examined).set("left_out", result.left_out);
  if (!verbose || has_errors(report.findings)) return;
  if (!result.examined.empty()) report.sections.push_back(section_of("Examined", result.examined));
  if (!result.left_out.empty()) report.sections.push_back(section_of("Left out", result.left_out));
}

Report plan_report(const terraform::Snapshot& plan, const AccessChange& change,
                   access::GateResult result, bool has_ledger, bool verbose) {
  Report report;
  report.findings = result.all_findings();
  const bool passes = !has_errors(report.findings);
  report.title = std::string(passes ? "The plan passes" : "The plan must not be applied") +
                 (has_ledger ? "" : " (checked without a ledger)");
  if (passes) {
    report_access(report, change);
    result.examined.push_back(
        fmt::format("a plan made at {}, over {}; {}",
                    plan.timestamp ? plan.timestamp->text() : "an unknown time",
                    counted(plan.managed_resources, "managed resource"),
                    plan.needs_apply ? "it has changes, and needs an apply"
                                     : "it has no changes, and needs no apply"));
  }

  report.facts.set("needs_apply", plan.needs_apply)
      .set("managed_resources", plan.managed_resources)
      .set("leaving", result.leaving);
  if (plan.timestamp) report.facts.set("timestamp", plan.timestamp->text());
  report_scope(report, result, verbose);
  return report;
}

}  // namespace certledger::cli
