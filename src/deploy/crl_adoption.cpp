#include "deploy/crl_adoption.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/limits.hpp"
#include "edit/import_rules.hpp"
#include "gateway/crl.hpp"
#include "gateway/serials.hpp"
#include "system/paths.hpp"

namespace certledger::deploy {
namespace {

using checkout::Setting;
constexpr const char* usual_crl_file = "crl.pem";

// Azure brings its own server certificate, so one from the clients' CA is some other server's.
bool has_own_server(const terraform::Snapshot& state) {
  std::array<std::set<std::string>, 2> issuers;  // Of servers, and of clients.
  for (const auto& held : state.holdings) {
    if (!held.certificate.is_ca)
      issuers.at(held.certificate.allows_client_authentication ? 1 : 0)
          .insert(held.certificate.issuer);
  }
  return std::ranges::any_of(issuers[0],
                             [&](const auto& issuer) { return issuers[1].contains(issuer); });
}

class CrlAdopter {
 public:
  CrlAdopter(const terraform::Snapshot& state, const ledger::Inventory& inventory,
             live::CrlOptions options, live::CrlPlaces& places)
      : state_(state), inventory_(inventory), options_(std::move(options)), places_(places) {}

  CrlAdoption run(checkout::Prompter* asked) && {
    if (state_.crl.endpoints.empty() && !options_.file && !options_.variable &&
        options_.servers.empty()) {
      options_.file = sys::absolute_path(usual_crl_file);
      adoption_.settings[Setting::crl] = {*options_.file};
      places_.add_file(*options_.file);
    }
    describe();
    read_crls_in_use();
    if (options_.file && in_use_.empty() && options_.servers.empty()) ask_for_the_crl(asked);
    take_over();
    check_keys();
    advise();
    return std::move(adoption_);
  }

 private:
  void warn(Findings findings) {
    append(adoption_.revocations.findings, as_warnings(std::move(findings)));
  }

  template <typename Step>
  void attempt(std::string_view consequence, const Step& step) {
    try {
      step();
    } catch (const Error& error) {
      auto findings = error.findings();
      for (auto& finding : findings) finding.message.insert(0, consequence);
      warn(std::move(findings));
    }
  }

  void describe() {
    auto& gateways = adoption_.gateways;
    for (const auto& [address, endpoint] : state_.crl.endpoints) {
      if (!endpoint.before) continue;
      gateways.push_back(address + ", an AWS Client VPN endpoint");
      adoption_.settings[Setting::gateway_id].push_back(endpoint.before->id);
    }
    for (const auto& server : options_.servers) gateways.push_back(server + ", an OpenVPN server");
    if (const auto& file = options_.file)
      gateways.push_back(sys::display_path(*file) + ", the CRL of a server such as OpenVPN");
    if (const auto& name = options_.variable)
      gateways.push_back("var." + *name + ", the CRL that Terraform delivers");
  }

  // Whatever the state carries counts, whether or not a variable put it there.
  void read_crls_in_use() {
    stores_ = places_.stores(&state_, inventory_);
    auto carried = options_.variable || state_.crl.carriers.empty()
                       ? live::CrlStores()
                       : live::CrlPlaces({.variable = "crl"}, {}).stores(&state_, inventory_);
    for (auto* all : {&stores_, &carried}) {
      std::erase_if(*all, [&](const auto& each) {
        bool is_read = false;
        attempt("the live CRL was not imported: ", [&] {
          std::ranges::copy(each.second->valid_crls(), std::back_inserter(in_use_));
          is_read = true;
        });
        return !is_read;
      });
    }
    if (auto* directory = places_.keys().directory())
      std::ranges::copy(directory->crls(), std::back_inserter(in_use_));
  }

  void ask_for_the_crl(checkout::Prompter* asked) {
    const auto answer =
        asked == nullptr
            ? std::nullopt
            : asked->ask("The CRL that the server has today, as FILE or HOST:/FILE [none]: ",
                         false);
    if (!answer) {
      adoption_.advice.push_back(fmt::format(
          "If the server already has a CRL, first copy it to {} and run `certledger adopt --write` "
          "again. Otherwise the new one lets in whom the old one revokes.",
          sys::display_path(options_.file.value_or(""))));
    }
    if (!answer || trim(*answer).empty()) return;
    const auto where = sys::Location::parse(trim(*answer));
    const auto file =
        live::Host(where.host).read(sys::absolute_path(where.path), limits::input_bytes);
    in_use_ = reading(where.text(), [&] { return crypto::read_crls(file ? file->bytes : ""); });
    if (in_use_.empty()) {
      throw bad_input(where.text() + (file ? " holds no CRL" : " does not exist"),
                      "name the file of the server's `crl-verify`");
    }
  }

  void take_over() {
    importers::Serials serials;
    std::int64_t days = 0;
    for (const auto& crl : in_use_) {
      std::ranges::move(edit::serials_of(crl), std::back_inserter(serials));
      const auto end = crl.next_update.value_or(crl.this_update);
      days = std::max(days, (end.seconds - crl.this_update.seconds) / seconds_per_day);
    }
    if (!options_.days && days > gateway::crl_days)
      adoption_.settings[Setting::crl_days] = {std::to_string(std::min<std::int64_t>(days, 36500))};
    auto match = edit::match_serials(inventory_, {}, serials);
    adoption_.revocations.statements =
        edit::import_rows(inventory_, match.revocations,
                          edit::new_serials(std::move(match.unmatched), inventory_))
            .statements;
  }

  // The day on which someone must be shut out is too late to learn this.
  void check_keys() {
    std::set<std::string> said;
    attempt("", [&] {
      places_.keys().look_for_keys();
      for (const auto& [address, store] : stores_) {
        auto findings = store->check_can_sign();
        std::erase_if(findings,
                      [&](const Finding& each) { return !said.insert(each.code).second; });
        warn(std::move(findings));
      }
    });
    if (!inventory_.records.empty()) return;
    warn({failure("no-certificates",
                  "no client's certificate is known, so nobody could be revoked by name",
                  "run `certledger adopt --write --ca-directory DIR` with easy-rsa's directory. Or "
                  "run `certledger add FILE...`, and then adopt with --ca CERT and --ca-key KEY")});
  }

  void advise() {
    auto& advice = adoption_.advice;
    if (!state_.crl.endpoints.empty()) {
      advice.emplace_back(
          "The configuration needs no change: `certledger apply` imports the CRL with your own "
          "`aws`, whenever the revocations change. Each import resets the endpoint's connections.");
    }
    if (options_.file && options_.servers.empty()) {
      advice.push_back(
          fmt::format("`certledger apply` keeps {0} current. Get that file to the server after "
                      "each change, and "
                      "name it there, as with OpenVPN's `crl-verify {0}`.",
                      sys::display_path(*options_.file)));
      advice.emplace_back(
          "Or have certledger do that, and end sessions too: run `certledger adopt --write "
          "--openvpn-server HOST:/etc/openvpn/server/server.conf`.");
    }
    const bool issues = std::ranges::any_of(
        inventory_.records, [](const auto& each) { return !each.second.cert.from.empty(); });
    if (options_.file && issues) {
      advice.emplace_back(
          "Or let Terraform deliver it: declare a string variable with no default, give it to the "
          "resource that reaches the server, and replace the setting crl with crl-variable = "
          "\"NAME\".");
    }
    advice.emplace_back(
        issues ? "From now on run `certledger apply`. A plain `terraform apply` cannot sign a CRL, "
                 "so whoever it removes keeps their access until the next `certledger apply`."
               : "Issue certificates as before. `certledger revoke NAME --now` shuts someone out, "
                 "and `certledger apply` renews the CRL.");
    advice.emplace_back(
        "Run `certledger check` every night. It fails when someone who should be out is not, and "
        "before the CRL expires, which would lock everyone out.");
  }

  const terraform::Snapshot& state_;
  const ledger::Inventory& inventory_;
  live::CrlOptions options_;
  live::CrlPlaces& places_;
  live::CrlStores stores_;  // Those that could be read.
  crypto::Crls in_use_;
  CrlAdoption adoption_;
};

}  // namespace

bool takes_crls(const terraform::Snapshot& state, const live::CrlOptions& options) {
  return !state.crl.endpoints.empty() || options.file || options.variable ||
         !options.servers.empty() ||
         (state.gateways.empty() && (!state.crl.carriers.empty() || has_own_server(state) ||
                                     options.ca_directory || !options.ca_files.empty()));
}

CrlAdoption adopt_crls(const terraform::Snapshot& state, const ledger::Inventory& inventory,
                       const live::CrlOptions& options, live::CrlPlaces& places,
                       checkout::Prompter* asked) {
  return CrlAdopter(state, inventory, options, places).run(asked);
}

}  // namespace certledger::deploy
