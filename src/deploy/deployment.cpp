#include "deploy/deployment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checkout/authorities.hpp"
#include "checkout/settings.hpp"
#include "live/configuration.hpp"
#include "live/crl_store.hpp"
#include "system/process.hpp"

namespace certledger::deploy {
namespace {

using checkout::Setting;
using checkout::Settings;

// The ledger that a command would take there, in that workspace, if it were told none.
std::optional<Path> ledger_of(Settings settings, const std::string& workspace) {
  settings.workspace = workspace;
  for (const auto& set : settings.values(Setting::ledger)) return sys::real_path(set);
  for (const auto& directory : settings.directories) {
    if (sys::exists(directory / checkout::ledger_name))
      return sys::real_path(directory / checkout::ledger_name);
  }
  return std::nullopt;
}

// Selects the workspace whose ledger this is. Returns false if none is.
bool select_workspace(Settings& settings, const Path& ledger, Deployment& deployment) {
  if (ledger_of(settings, settings.workspace) == ledger) return true;
  std::set<std::string> owners{checkout::default_workspace};
  for (const auto& [name, values] : settings.file.workspaces) owners.insert(name);
  std::erase_if(owners, [&](const auto& name) { return ledger_of(settings, name) != ledger; });
  if (owners.empty()) return false;
  const auto wanted = *owners.begin();
  if (sys::environment("TF_WORKSPACE") || owners.size() > 1) {
    deployment.contradiction.emplace(
        Status::bad_input,
        Findings{failure(
            "wrong-workspace",
            fmt::format("{} is the ledger of the workspace {}, and the workspace here is {}",
                        sys::display_path(ledger), join({owners.begin(), owners.end()}, " or "),
                        settings.workspace),
            fmt::format("set TF_WORKSPACE={}, or leave out --ledger and CERTLEDGER_FILE",
                        shell_word(wanted)))});
  }
  deployment.terraform.workspace = settings.workspace = wanted;
  return true;
}

// Naming a ledger selects its settings, and with them its workspace and its gateways.
Settings settings_for(Deployment& deployment) {
  auto here = checkout::load_settings();
  if (!deployment.ledger.path) return here;
  const auto ledger = sys::real_path(checkout::find_ledger(deployment.ledger).value_or(""));
  if (select_workspace(here, ledger, deployment)) return here;

  // A gateway's root module may have no ledger, and use that of the certificates' root module.
  const auto own = ledger_of(here, here.workspace);
  deployment.owns_directory = !own || !sys::exists(*own);
  if (deployment.owns_directory && (here.path || live::has_terraform("."))) return here;

  const auto folder = ledger.parent_path();
  if (!sys::is_directory(folder) || folder == sys::current_directory()) return here;
  auto there = checkout::load_settings(folder);
  const bool is_a_home = there.path != here.path || live::has_terraform(folder);
  if (!is_a_home || !select_workspace(there, ledger, deployment)) return here;
  deployment.owns_directory = true;
  deployment.terraform.directory =
      live::has_terraform(folder) ? folder : there.path.value_or("").parent_path();
  return there;
}

// A setting is the default of what neither an option nor the environment gives.
class Defaults {
 public:
  explicit Defaults(Settings& settings) : settings_(settings) {}

  // Each returns whether the setting was taken.
  bool take(Setting setting, Strings& target) {
    if (!target.empty()) return false;
    target = settings_.values(setting);
    return !target.empty() && settings_.taken.insert(setting).second;
  }

  template <typename T, typename Parser = std::identity>
  bool take(Setting setting, std::optional<T>& target, const Parser& parse = {}) {
    Strings values;
    if (target || !take(setting, values)) return false;
    target = static_cast<T>(parse(values.front()));
    return true;
  }

 private:
  Settings& settings_;
};

std::int64_t whole_number(const std::string& text) { return parse_integer(text).value_or(0); }

void take_common_settings(Deployment& deployment, Defaults& defaults) {
  auto& rules = deployment.rules;
  auto& selection = rules.selection;
  defaults.take(Setting::ledger, deployment.ledger.path);
  defaults.take(Setting::order, deployment.order, [](const std::string& text) {
    return text == "id" ? ledger::Order::id : ledger::Order::append;
  });
  defaults.take(Setting::terraform, deployment.terraform.program);
  selection.match_is_setting = defaults.take(Setting::match, selection.match);
  selection.attributes_is_setting = defaults.take(Setting::attribute, selection.attributes);
  rules.gateways_is_setting = defaults.take(Setting::gateway, rules.gateways);
  rules.overlap_is_setting = defaults.take(Setting::overlap, deployment.overlap_days, whole_number);
  defaults.take(Setting::limit, rules.limit, whole_number);
  defaults.take(Setting::variable, deployment.list.variable);
  defaults.take(Setting::shape, deployment.list.shape, [](const std::string& text) {
    const auto names = terraform::shape_names();
    return std::ranges::find(names, text) - names.begin();
  });
  defaults.take(Setting::crl_days, deployment.crl.days, whole_number);
  Strings sessions;
  deployment.looks_at_sessions =
      !defaults.take(Setting::sessions, sessions) || sessions[0] == "true";
  deployment.crl.ends_sessions = deployment.looks_at_sessions;
  defaults.take(Setting::sessions_container, deployment.sessions_container,
                gateway::read_azure_container);
  Strings profiles;
  defaults.take(Setting::aws_profile, profiles);
  for (const auto& each : profiles) {
    auto [endpoint, profile] = gateway::read_aws_profile(each);
    deployment.crl.aws_profiles[lower(endpoint)] = std::move(profile);
  }
}

// Not everyone has the CA's files, and only signing a CRL needs them.
void take_ca_settings(live::CrlOptions& crl, Defaults& defaults) {
  defaults.take(Setting::ca_directory, crl.ca_directory);
  for (const Path file : crl.ca_directory ? Strings() : crl.ca_files) {
    const auto folder = sys::absolute_path(file).parent_path();
    if (file.filename() == "ca.crt" && sys::is_file(folder / "index.txt") &&
        live::is_ca_directory(folder))
      crl.ca_directory = folder;
  }
  if (defaults.take(Setting::ca, crl.ca_files))
    std::erase_if(crl.ca_files, std::not_fn(sys::exists));
  if (crl.key_files.empty()) defaults.take(Setting::ca_key, crl.set_key_files);
}

// These say where a ledger's revocations go, so they serve no other ledger.
void take_destinations(Deployment& deployment, Defaults& defaults) {
  try {
    defaults.take(Setting::gateway_id, deployment.set_gateway_ids);
    defaults.take(Setting::crl_variable, deployment.crl.variable);
    defaults.take(Setting::crl, deployment.crl.file);
    defaults.take(Setting::openvpn_server, deployment.crl.servers);
    take_ca_settings(deployment.crl, defaults);
    defaults.take(Setting::output, deployment.list.output);
  } catch (const Error& error) {
    deployment.contradiction = error;
  }
}

}  // namespace

Strings Deployment::gateway_ids() const {
  auto ids = typed_gateway_ids;
  ids.insert(ids.end(), set_gateway_ids.begin(), set_gateway_ids.end());
  return ids;
}

bool Deployment::takes_crl() const {
  return crl.file || crl.variable || !crl.servers.empty() ||
         std::ranges::any_of(gateway_ids(), live::is_aws_endpoint);
}

access::GateOptions Deployment::rules_at(Time now) const {
  auto options = rules;
  options.now = now;
  return options;
}

void resolve(Deployment& deployment, checkout::InputReader& inputs) {
  auto settings = settings_for(deployment);
  Defaults defaults(settings);
  take_common_settings(deployment, defaults);
  if (deployment.owns_directory) take_destinations(deployment, defaults);
  deployment.ledger.settings = std::make_shared<const Settings>(std::move(settings));

  auto& rules = deployment.rules;
  rules.overlap_days = deployment.overlap_days.value_or(0);
  rules.authorities = checkout::read_authorities(inputs, deployment.other_root_files);
  deployment.list.other_roots = rules.authorities;
  deployment.terraform.selection = rules.selection;
  deployment.crl.ledger_folder = checkout::find_ledger(deployment.ledger)
                                     .value_or(sys::absolute_path(checkout::ledger_name))
                                     .parent_path();
  deployment.crl.password_for = [&inputs](const std::string& file) {
    return inputs.password_for(file);
  };
}

bool lacks_terraform(const Deployment& deployment) {
  const auto& [crl, folder] = std::tie(deployment.crl, deployment.terraform.directory);
  return (crl.ca_directory || !crl.servers.empty() || !crl.ca_files.empty()) && !crl.variable &&
         !live::has_terraform(folder.empty() ? "." : folder);
}

bool takes_list(const Deployment& deployment) {
  const auto usual = deployment.crl.ledger_folder / terraform::tfvars_name;
  return !deployment.takes_crl() || deployment.list.output ||
         !std::ranges::all_of(deployment.gateway_ids(), live::is_aws_endpoint) ||
         sys::exists(usual) || sys::exists(usual.string() + ".json");
}

std::size_t list_limit(const Deployment& deployment) {
  if (deployment.rules.limit) return *deployment.rules.limit;
  return takes_list(deployment) ? live::default_limit() : 0;
}

}  // namespace certledger::deploy
