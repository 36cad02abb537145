#include "deploy/adopt_wiring.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "access/client_certificates.hpp"
#include "base/limits.hpp"
#include "checkout/file_transaction.hpp"
#include "checkout/settings_edit.hpp"
#include "deploy/list_file.hpp"
#include "deploy/shared_files.hpp"
#include "git/command.hpp"
#include "live/azure_resource.hpp"
#include "live/configuration.hpp"
#include "wiring/entry_notes.hpp"
#include "wiring/list_form.hpp"

namespace certledger::deploy {
namespace {

using checkout::Setting;

std::optional<std::string> present_text(const Path& path) {
  return sys::read_file_if_exists(path, limits::input_bytes);
}

std::map<std::string, Path> installed_modules() {
  std::map<std::string, Path> folders;
  auto text = present_text(module_manifest()).value_or("");
  if (const auto document = terraform::JsonDocument::parse(text)) {
    for (const auto module : document->root()["Modules"].items("Terraform's list of modules"))
      folders.emplace(module["Key"].text(), module["Dir"].text());
  }
  return folders;
}

Path from_here(const Path& path) { return path.lexically_relative(sys::current_directory()); }

std::string ledger_expression(const WiringInputs& inputs) {
  const auto inside = [](const Path& path) {
    return std::string(wiring::hcl::unquoted(wiring::hcl_string(from_here(path).string())));
  };
  if (!inputs.settings.has_workspace_ledgers())
    return fmt::format("\"${{path.root}}/{}\"", inside(inputs.ledger));
  auto settings = inputs.settings;
  const auto ledger_of = [&](const std::string& workspace) {
    settings.workspace = workspace;
    const auto set = settings.values(Setting::ledger);
    return inside(set.empty() ? settings.path.value_or("").parent_path() / "ledger.toml"
                              : Path(set.front()));
  };
  Strings pairs;
  for (const auto& [name, values] : inputs.settings.file.workspaces)
    pairs.push_back(fmt::format("{} = \"{}\"", wiring::hcl_string(name), ledger_of(name)));
  return fmt::format(R"x("${{path.root}}/${{lookup({{ {} }}, terraform.workspace, "{}")}}")x",
                     join(pairs, ", "), ledger_of(""));
}

wiring::WiringRequest wiring_request(const WiringInputs& inputs) {
  wiring::WiringRequest request{.attributes = inputs.gate.selection.attributes,
                                .ledger_file = ledger_expression(inputs),
                                .variable = terraform::default_variable,
                                .can_run_module = inputs.validator.can_run_module,
                                .installed = installed_modules()};
  const access::ClientCertificates clients(inputs.state, nullptr, inputs.gate.selection);
  for (const auto* client : clients.all()) request.clients.push_back(client->address);
  for (const auto& holding : inputs.state.holdings)
    request.other_certificates.push_back(holding.address);
  for (const auto& [address, gateway] : inputs.state.gateways) {
    if (gateway.before && gateway.before->takes_certificates() &&
        selected_by(inputs.gate.gateways, address))
      request.gateways[address] = gateway.before->id;
  }
  for (const auto& [thumbprint, record] : inputs.inventory.records) {
    if (!record.is_active()) request.revoked.insert(thumbprint);
  }
  const auto form = form_of_list_here(inputs.settings);
  if (form.shape == terraform::Shape::module) return request;
  if (!form.variable.empty()) request.variable = form.variable;
  request.has_other_shape = form.shape && form.shape != terraform::Shape::list;
  return request;
}

void plan_module(WiringPlan& plan, const Path& folder, const std::string& text) {
  const auto path = folder / "main.tf";
  const auto old = present_text(path);
  const auto others = live::read_configuration(folder);
  if (!others.empty() && !wiring::declared_shape({old.value_or("")}, terraform::module_variable)) {
    throw refused("foreign-module", folder.string() + " holds a module that is not certledger's",
                  "move it to a folder of another name, and run this command again");
  }
  auto fresh = wiring::with_line_ends_of(old.value_or(""), text);
  if (fresh == old) return;
  plan.changes.push_back({path, old, std::move(fresh)});
  append(plan.warnings, check_shared_files({plan.changes.back()}, {"."}, {}));
}

// So many days cover the time by which a certificate is renewed early.
std::size_t overlap_days(const std::string& hours) {
  constexpr std::int64_t a_month = std::int64_t{30} * 24;
  const auto days =
      ((std::max<std::int64_t>(parse_integer(hours).value_or(a_month), 1) - 1) / 24) + 1;
  return std::min(static_cast<std::size_t>(days),
                  static_cast<std::size_t>(access::longest_overlap_days));
}

Strings with_gateway_ids(Strings ids, Strings endpoints, const wiring::WiringRequest& request) {
  auto found = std::move(endpoints);
  for (const auto& [address, id] : request.gateways) {
    if (live::is_azure_gateway_id(id)) found.push_back(id);
  }
  for (const auto& id : found) {
    if (std::ranges::none_of(ids, [&](const std::string& each) { return lower(each) == id; }))
      ids.push_back(id);
  }
  return ids;
}

std::string toml_text(const std::string& value) { return std::string(trim(Json(value).text())); }

std::string toml_value(Setting setting, const Strings& values) {
  if (setting == Setting::crl_days) return join(values, "");
  Strings items;
  std::ranges::transform(values, std::back_inserter(items), toml_text);
  return items.size() == 1 ? items.front() : "[" + join(items, ", ") + "]";
}

std::string toml_column(const Strings& values) {
  std::string lines;
  for (const auto& each : values) lines += "  " + toml_text(each) + ",\n";
  return "[\n" + lines + "]";
}

void plan_settings(WiringPlan& plan, const WiringInputs& inputs,
                   const wiring::WiringRequest& request) {
  const auto& settings = inputs.settings;
  const auto path = settings.path ? from_here(*settings.path) : Path(checkout::settings_name);
  const auto old = present_text(path);
  auto text = old.value_or("");
  auto now = settings.file.in_workspace(settings.workspace);
  const auto set = [&](Setting setting, const std::string& value, bool for_workspace = false) {
    const bool own = for_workspace || settings.file.overrides(settings.workspace, setting);
    text = checkout::with_setting(text, own ? std::optional(settings.workspace) : std::nullopt,
                                  setting, value);
  };

  // A file further up also serves other root modules, which may take their list otherwise.
  const auto ledger = from_here(inputs.ledger);
  if (!path.has_parent_path() && !request.has_other_shape && !request.gateways.empty()) {
    if (ledger.has_parent_path() && now[Setting::output].empty())
      set(Setting::output, toml_text(std::string(terraform::tfvars_name) + ".json"));
    if (plan.module_folder && now[Setting::shape] != Strings{"module"})
      set(Setting::shape, toml_text("module"));
    if (!now[Setting::variable].empty() && now[Setting::variable].front() != plan.variable)
      set(Setting::variable, toml_text(plan.variable));
  }

  // A server or a gateway takes one ledger's revocations.
  const bool has_workspaces =
      settings.workspace != checkout::default_workspace || !settings.file.workspaces.empty();
  auto more = inputs.crl_settings;
  for (const auto& [setting, values] : more) {
    if (setting == Setting::gateway_id) continue;
    set(setting, toml_value(setting, values), setting == Setting::openvpn_server && has_workspaces);
  }
  const auto ids = with_gateway_ids(now[Setting::gateway_id], more[Setting::gateway_id], request);
  if (ids != now[Setting::gateway_id]) set(Setting::gateway_id, toml_column(ids), has_workspaces);

  if (!plan.early_renewal_hours.empty() && now[Setting::overlap].empty()) {
    const auto days = overlap_days(plan.early_renewal_hours);
    if (inputs.wants_overlap && inputs.wants_overlap(days)) {
      set(Setting::overlap, std::to_string(days));
    } else {
      plan.overlap_to_offer = days;
    }
  }
  if (text == old.value_or("")) return;
  if (!old && ledger != "ledger.toml") set(Setting::ledger, toml_text(ledger));
  plan.changes.push_back({path, old, text});
}

// What a killed run left out is read as if it were written, so it is written now.
void plan_configuration(WiringPlan& plan, const wiring::WiringRequest& request) {
  const auto pending = checkout::unfinished_changes();
  auto sources = live::open_sources(".", plan.validator.is_tofu, pending);
  static_cast<wiring::Wiring&>(plan) = wiring::wire(sources, request);
  // Terragrunt's unit has its configuration elsewhere.
  if (sources.files(".").empty()) return;
  plan.changes = sources.changes();
  const auto folders = sources.folders();
  for (const auto& change : pending) {
    const auto folder = change.path.has_parent_path() ? change.path.parent_path() : ".";
    const auto again = std::ranges::find(plan.changes, change.path, &wiring::FileChange::path);
    if (again != plan.changes.end()) {
      again->before = change.before;
    } else if (wiring::is_configuration_file(change.path) && folders.contains(folder) &&
               folder != plan.module_folder) {
      plan.changes.push_back(change);
    }
  }
  append(plan.warnings, check_shared_files(plan.changes, folders, plan.changed_inputs));
}

// The usual .gitignore for Terraform hides every variables file, for the secrets in them. A file
// that it names outright was meant to be hidden, and so was an override file.
void plan_gitignore(WiringPlan& plan, const WiringInputs& inputs) {
  const Path path = ".gitignore";
  const auto repository = git::Repository::around(sys::current_directory());
  if (!repository || plan.changes.empty() || sys::real_path(path) != sys::absolute_path(path))
    return;
  const std::string usual = terraform::tfvars_name;
  std::vector<Path> wanted{inputs.ledger, sys::exists(usual) ? usual : usual + ".json"};
  for (const auto& output : inputs.settings.values(Setting::output)) wanted.back() = output;
  for (const auto& change : plan.changes) wanted.push_back(change.path);
  const auto old = present_text(path);
  auto text = old.value_or("");
  std::string rules;
  for (const auto& each : wanted) {
    const auto file = sys::absolute_path(each);
    const auto name = sys::path_within(sys::current_directory(), file);
    if (!name || wiring::is_override_file(file) || contains(text, file.filename().native()) ||
        !git::is_ignored(*repository, checkout::path_in(*repository, file)))
      continue;
    rules += "!/" + replace_all(*name, "[", "\\[") + "\n";
  }
  if (rules.empty()) return;
  rules = "# These hold no secret, and a colleague needs them to plan.\n" + rules;
  text +=
      wiring::with_line_ends_of(text, (text.empty() || text.ends_with('\n') ? "" : "\n") + rules);
  plan.changes.push_back({path, old, text});
}

}  // namespace

// TF_CLI_ARGS is for plans, and these commands would refuse it.
sys::Outcome Validator::run(Strings words) const {
  words.insert(words.begin(), program);
  words.insert(words.end(), variables.begin(), variables.end());
  return sys::run({.arguments = std::move(words),
                   .environment = {{"TF_CLI_ARGS", std::nullopt}},
                   .errors = sys::Stream::capture});
}

Path module_manifest() { return live::terraform_data_folder() / "modules" / "modules.json"; }

Validator validator_for(const live::TerraformProgram& terraform) {
  Validator validator{terraform.program()};
  // If the version cannot be read, validation finds out what it can do.
  const auto version = terraform::version_in(validator.run({"version"}).output);
  if (!version) return validator;
  validator.is_tofu = version->is_tofu;
  validator.can_run_module = version->is_from(version->is_tofu ? 11 : 10);
  if (!version->is_from(version->is_tofu ? 8 : 15)) return validator;
  for (const auto* options : {&terraform.arguments().inherited, &terraform.arguments().typed})
    validator.variables.insert(validator.variables.end(), options->variables.begin(),
                               options->variables.end());
  return validator;
}

WiringPlan plan_wiring(const WiringInputs& inputs) {
  const auto request = wiring_request(inputs);
  WiringPlan plan{.validator = inputs.validator, .variable = request.variable};
  if (request.gateways.empty()) {
    plan_settings(plan, inputs, request);
    return plan;
  }
  plan.has_gateways = true;
  plan_configuration(plan, request);
  if (plan.module_folder) {
    plan.variable = terraform::module_variable;
    plan_module(plan, *plan.module_folder, inputs.module_text);
  }
  plan_settings(plan, inputs, request);
  plan_gitignore(plan, inputs);
  return plan;
}

void note_comments(access::Change& change, const terraform::Snapshot& state,
                   const Validator& validator) {
  wiring::EntryNotes notes;
  auto sources = live::open_sources(".", validator.is_tofu);
  for (const auto& [address, gateway] : state.gateways) {
    const auto way = sources.way_to(terraform::parse_address(address));
    if (way.empty()) continue;
    for (const auto& layer : sources.layers(way.back()))
      notes.merge(wiring::entry_notes(*layer.item));
  }
  // A killed run may have taken the entries out before it could sign.
  for (const auto& journaled : checkout::journaled_changes()) {
    if (journaled.before && wiring::is_configuration_file(journaled.path))
      notes.merge(wiring::entry_notes(wiring::hcl::parse(*journaled.before)));
  }
  for (auto& statement : change.statements) {
    auto* revoke = std::get_if<ledger::Revoke>(&statement);
    if (revoke != nullptr && notes.contains(revoke->sha1)) revoke->note = notes.at(revoke->sha1);
  }
}

}  // namespace certledger::deploy
