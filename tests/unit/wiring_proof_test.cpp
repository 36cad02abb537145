#include "access/wiring_proof.hpp"

#include <doctest/doctest.h>

#include "world.hpp"

namespace certledger::test {
namespace {

// ana and ben are recorded, and the gateway refuses cy.
struct Wired : World {
  Cert ana = client("ana");
  Cert ben = client("ben");
  Cert cy = client("cy");
  Cert probe = client("probe");

  Wired() {
    probe.thumbprint = access::probe_thumbprint();
    record(Input().holds({ana, ben}).with(gateway_with({root}, {cy})));
  }

  [[nodiscard]] Input plan(const Certs& given, const Certs& listed) const {
    Input input;
    input.is_plan = true;
    input.holds({ana, ben}).with(gateway_with({root}, {cy}), gateway_with({root}, listed));
    auto& view = input.revocations.emplace();
    for (const auto& each : given) view.certificates["user." + each.common_name] = each.thumbprint;
    return input;
  }
  [[nodiscard]] CodeSet judged(const Input& trial) const {
    return error_codes(access::judge_trial(assess(trial)));
  }
};

}  // namespace

TEST_CASE_FIXTURE(Wired, "a trial passes only if the list is the old one and the probe") {
  CHECK(access::judge_trial(assess(plan({ana, ben}, {cy, probe}))).empty());
  CHECK(judged(plan({ana}, {ben, cy, probe})) == CodeSet{"unwired-certificates"});
  CHECK(judged(plan({ana, ben}, {cy})) == CodeSet{"list-not-taken"});
  CHECK(judged(plan({ana, ben}, {probe})) == CodeSet{"list-shrinks"});
  CHECK(judged(plan({ana, ben}, {cy, cy, probe})) == CodeSet{"listed-twice"});
  CHECK(judged(plan({ana, ben}, {ana, cy, probe})) == CodeSet{"listed-by-mistake"});
  CHECK(access::judge_trial(assess(plan({ana, ben}, {cy})), {"gateway.vpn"}).empty());
}

TEST_CASE_FIXTURE(Wired, "a trial that cannot see the list proves nothing") {
  auto trial = plan({ana, ben}, {});
  gateway::AzureGateway unknown;
  unknown.unknown_list = gateway::UnknownListReason::until_apply;
  trial.with(gateway_with({root}, {cy}), std::make_shared<gateway::AzureGateway>(unknown));
  const auto findings = access::judge_trial(assess(trial));
  REQUIRE(findings.size() == 1);
  CHECK(findings.front().code == "unproven-wiring");
}

TEST_CASE_FIXTURE(Wired, "a block that is not applied yet must reach the module too") {
  const auto missing = [&](const Strings& pending_keys) {
    auto input = plan({ana, ben}, {cy});
    input.issuing = {{.address = "module.x[0].tls_locally_signed_cert.guest"},
                     {.address = "tls_locally_signed_cert.user[\"dee\"]"}};
    auto view = input.revocations.value_or(terraform::ModuleView());
    for (const auto& key : pending_keys) view.certificates[key];
    input.revocations = view;
    const auto findings = access::check_module_is_given_all(assess(input));
    return findings.empty() ? Strings() : findings.front().details;
  };
  CHECK(missing({"user.dee"}) == Strings{"module.x.tls_locally_signed_cert.guest"});
  CHECK(missing({"x.0.guest"}) == Strings{"tls_locally_signed_cert.user"});
  CHECK(missing({"dee", "x.0.guest"}).empty());
  CHECK(missing({"dee", "a key of their own"}).empty());
}

TEST_CASE_FIXTURE(Wired, "only a list that gains an entry is proven without a trial") {
  CHECK(access::leaves_a_list_unproven(assess(plan({ana, ben}, {cy}))));
  CHECK_FALSE(access::leaves_a_list_unproven(assess(plan({ana}, {ben, cy}))));
}

}  // namespace certledger::test
