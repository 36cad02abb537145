#include "deploy/adopt_wiring.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "access/client_certificates.hpp"
#include "base/limits.hpp"
#include "checkout/settings_edit.hpp"
#include "deploy/list_file.hpp"
#include "live/azure_resource.hpp"
#include "live/configuration.hpp"
#include "wiring/list_form.hpp"

namespace certledger::deploy {
namespace {

using checkout::Setting;

std::optional<std::string> present_text(const Path& path) {
  return sys::read_file_if_exists(path, limits::input_bytes);
}

// TF_CLI_ARGS is for plans, and these commands would refuse it.
sys::Outcome run_quietly(const std::string& program, Strings words) {
  words.insert(words.begin(), program);
  return sys::run({.arguments = std::move(words),
                   .environment = {{"TF_CLI_ARGS", std::nullopt}},
                   .errors = sys::Stream::capture});
}

Path module_manifest() { return live::terraform_data_folder() / "modules" / "modules.json"; }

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
  if (fresh != old) plan.changes.push_back({path, old, std::move(fresh)});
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
  const auto quoted = [](const std::string& value) {
    return std::string(trim(Json(value).text()));
  };

  // A file further up also serves other root modules, which may take their list otherwise.
  const auto ledger = from_here(inputs.ledger);
  if (!path.has_parent_path() && !request.has_other_shape && !request.gateways.empty()) {
    if (ledger.has_parent_path() && now[Setting::output].empty())
      set(Setting::output, quoted(std::string(terraform::tfvars_name) + ".json"));
    if (plan.module_folder && now[Setting::shape] != Strings{"module"})
      set(Setting::shape, quoted("module"));
    if (!now[Setting::variable].empty() && now[Setting::variable].front() != plan.variable)
      set(Setting::variable, quoted(plan.variable));
  }

  auto more = inputs.crl_settings;
  for (const auto& file : more[Setting::crl]) {
    set(Setting::crl, quoted(sys::absolute_path(file).lexically_relative(
                          sys::absolute_path(path).parent_path())));
  }
  const auto ids = with_gateway_ids(now[Setting::gateway_id], more[Setting::gateway_id], request);
  if (ids != now[Setting::gateway_id]) {
    std::string lines;
    for (const auto& id : ids) lines += "  " + quoted(id) + ",\n";
    set(Setting::gateway_id, "[\n" + lines + "]",
        settings.workspace != checkout::default_workspace || !settings.file.workspaces.empty());
  }

  if (!plan.early_renewal_hours.empty() && now[Setting::overlap].empty()) {
    const auto days = overlap_days(plan.early_renewal_hours);
    if (inputs.wants_overlap && inputs.wants_overlap(days)) {
      set(Setting::overlap, std::to_string(days));
    } else {
      plan.overlap_to_offer = days;
    }
  }
  if (text == old.value_or("")) return;
  if (!old && ledger != "ledger.toml") set(Setting::ledger, quoted(ledger));
  reading("the new " + path.string(), [&] { return checkout::parse_settings(text); });
  plan.changes.push_back({path, old, text});
}

// `get` installs the new module and needs no network. Only a new provider takes an `init`.
void validate(const Validator& validator) {
  const auto& program = validator.program;
  const auto run = [&](Strings words) {
    words.insert(words.end(), validator.variables.begin(), validator.variables.end());
    return run_quietly(program, std::move(words));
  };
  sys::Outcome outcome;
  for (const auto& install : {Strings{"get", "-no-color"},
                              Strings{"init", "-no-color", "-backend=false", "-input=false"}}) {
    outcome = run(install);
    if (outcome.succeeded) outcome = run({"validate", "-no-color"});
    if (sys::HeldInterrupts::pending())
      throw refused("interrupted", "interrupted, so every file is as it was", "run it again");
    if (outcome.succeeded) return;
  }
  const auto said = outcome.errors + outcome.output;
  Strings lines;
  for (const auto line : split(said, '\n')) {
    if (!trim(line).empty()) lines.emplace_back(line);
  }
  throw refused("invalid-wiring",
                program +
                    " does not accept the configuration with these changes, so every file "
                    "is as it was",
                fmt::format("mend what `{} validate` reports without them, or make them by hand; "
                            "without --write, adopt still records and revokes",
                            program),
                abridged(lines, 40));
}

}  // namespace

Validator validator_for(const live::TerraformProgram& terraform) {
  Validator validator{terraform.program()};
  // If the version cannot be read, validation finds out what it can do.
  const auto version = terraform::version_in(run_quietly(validator.program, {"version"}).output);
  if (!version) return validator;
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
  auto sources = live::open_sources();
  static_cast<wiring::Wiring&>(plan) = wiring::wire(sources, request);
  // Terragrunt's unit has its configuration elsewhere.
  if (!sources.files(".").empty()) plan.changes = sources.changes();
  if (plan.module_folder) {
    plan.variable = terraform::module_variable;
    plan_module(plan, *plan.module_folder, inputs.module_text);
  }
  plan_settings(plan, inputs, request);
  return plan;
}

WrittenWiring::WrittenWiring(const WiringPlan& plan) {
  try {
    write(plan);
  } catch (...) {
    undo();
    throw;
  }
}

WrittenWiring::~WrittenWiring() { undo(); }

void WrittenWiring::write(const WiringPlan& plan) {
  if (plan.changes.empty()) return;
  for (const auto& path : {Path(".terraform.lock.hcl"), module_manifest()})
    undone_by_.push_back({path, present_text(path)});
  for (const auto& change : plan.changes) {
    if (present_text(change.path) != change.before) {
      throw refused("changed-meanwhile", change.path.string() + " has changed since it was read",
                    "run the command again");
    }
    const auto folder = sys::absolute_path(change.path).parent_path();
    if (!sys::exists(folder)) new_folders_.push_back(folder);
    sys::make_directories(folder);
    sys::replace_file(change.path, change.after);
    undone_by_.push_back(change);
  }
  const auto is_settings = [](const auto& change) { return change.path.extension() == ".toml"; };
  if (!std::ranges::all_of(plan.changes, is_settings) && !live::read_configuration().empty())
    validate(plan.validator);
}

void WrittenWiring::keep() {
  undone_by_.clear();
  new_folders_.clear();
}

void WrittenWiring::undo() noexcept {
  for (const auto& change : undone_by_) {
    try {
      if (!change.before) {
        sys::remove_file(change.path);
      } else if (present_text(change.path) != change.before) {
        sys::replace_file(change.path, *change.before);
      }
    } catch (const std::exception&) {
      continue;  // The other files can still be put back.
    }
  }
  std::error_code ignored;
  for (const auto& folder : new_folders_) std::filesystem::remove(folder, ignored);
  keep();
}

}  // namespace certledger::deploy
