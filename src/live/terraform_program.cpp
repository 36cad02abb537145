#include "live/terraform_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/json.hpp"
#include "base/limits.hpp"
#include "live/ca_keys.hpp"
#include "live/configuration.hpp"
#include "system/filtered_run.hpp"
#include "terraform/input.hpp"
#include "terraform/saved_plan.hpp"
#include "wiring/list_form.hpp"

namespace certledger::live {
namespace {

// Terraform would add the first to every command, and `state pull` takes none of plan's options.
constexpr std::array argument_variables{"TF_CLI_ARGS", "TF_CLI_ARGS_plan", "TF_CLI_ARGS_apply"};

bool is_on_path(const char* program) {
  const auto path = sys::environment("PATH").value_or("");
  return std::ranges::any_of(split(path, ':'), [&](std::string_view directory) {
    return sys::is_executable(Path(directory) / program);
  });
}

std::string usual_program(const Path& directory) {
  if (sys::exists(directory / "terragrunt.hcl") || sys::exists(directory / "terragrunt.hcl.json"))
    return "terragrunt";
  if (!is_on_path("tofu")) return "terraform";
  const auto locks =
      sys::read_file_if_exists(directory / ".terraform.lock.hcl", limits::input_bytes);
  return !is_on_path("terraform") || contains(locks.value_or(""), "tofu init") ? "tofu"
                                                                               : "terraform";
}

bool is_program(const std::string& program, std::string_view name) {
  return Path(program).filename().string().starts_with(name);
}

Strings operator+(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string output_of(sys::Outcome outcome, const sys::Program& program, const std::string& hint) {
  const auto& name = program.arguments.front();
  if (!outcome.started) {
    throw cannot_check(outcome.not_found
                           ? name + " is not installed, or not on the PATH"
                           : fmt::format("cannot run {}: {}", name, outcome.start_error.message()),
                       "install it, or choose terraform, tofu or terragrunt with --terraform");
  }
  const auto command = fmt::format(
      "`{} {}`", name, program.arguments.at(1) == "state" ? "state pull" : program.arguments.at(1));
  if (outcome.timed_out) {
    throw cannot_check(
        fmt::format("{} did not answer within {} seconds", command, program.time_limit.value_or(0)),
        "check that the state's backend can be reached, and run this command again");
  }
  if (outcome.cut_off) {
    throw bad_input(fmt::format("{} printed over the limit of {} MiB", command,
                                limits::terraform_bytes / limits::mebibyte),
                    "keep the certificates and the gateway in a smaller state");
  }
  if (outcome.succeeded) return std::move(outcome.output);
  throw refused("terraform-failed",
                command + (sys::HeldInterrupts::pending() ? " was interrupted" : " failed"), hint);
}

std::string run_terraform(const sys::Program& program, const std::string& hint) {
  return output_of(sys::run(program), program, hint);
}

std::string how_to_plan(const std::string& program, std::string_view errors) {
  if (const auto address = terraform::protected_address(errors)) {
    const auto line = prevent_destroy_line(*address);
    return fmt::format(
        "if {} is really to be destroyed or replaced, remove its prevent_destroy{} and run this "
        "again, with no other change; a teardown also needs --allow-teardown",
        *address, line ? " at " + *line : "");
  }
  return fmt::format(
      "fix what it reports above; a new checkout needs `{} init` first. If it is about the list's "
      "variable, pass --variable or --shape",
      program);
}

}  // namespace

TerraformProgram::TerraformProgram(const TerraformOptions& options, terraform::ArgumentRules rules,
                                   CaKeys* keys)
    : options_(options),
      program_(options.program ? *options.program : usual_program(options.directory)),
      rules_(rules),
      keys_(keys) {
  std::vector<terraform::EnvironmentArguments> environment;
  for (const char* variable : argument_variables) {
    if (const auto text = sys::environment(variable)) environment.push_back({variable, *text});
  }
  rules_.terragrunt = is_program(program_, "terragrunt");
  arguments_ = terraform::sort_arguments(environment, options.arguments, rules_);
}

sys::Program TerraformProgram::command(const Strings& verb, Reader reader, const Groups& groups,
                                       const Strings& ours) const {
  const bool plain =
      !options_.colour ||
      std::ranges::count(arguments_.typed.running + arguments_.inherited.running, "-no-color") > 0;
  sys::Program program{.arguments = Strings{program_} + verb,
                       .directory = options_.directory,
                       .errors = sys::Stream::inherit,
                       .capture_limit = limits::terraform_bytes};
  if (reader == Reader::person && plain) program.arguments.emplace_back("-no-color");
  for (const char* variable : argument_variables) program.environment[variable] = std::nullopt;
  // Everyone on the machine can read a command line, so what came in the environment stays there.
  const auto own_variable = "TF_CLI_ARGS_" + join(verb, "_");
  std::string inherited;
  if (!program.environment.contains(own_variable))
    inherited = sys::environment(own_variable.c_str()).value_or("");
  for (const auto group : groups) {
    for (const auto& option : arguments_.inherited.*group) inherited += " " + shell_word(option);
    program.arguments = program.arguments + arguments_.typed.*group;
  }
  if (!inherited.empty()) program.environment[own_variable] = inherited;
  program.arguments = program.arguments + ours;
  if (options_.workspace) program.environment["TF_WORKSPACE"] = options_.workspace;
  // Terraform then does not tell people to apply a file that will be gone.
  program.environment["TF_IN_AUTOMATION"] = "1";
  // With this, Terragrunt puts no prefix on a plan's lines, but adds the output of `init` to them.
  program.environment["TG_TF_FORWARD_STDOUT"] = reader == Reader::person ? "true" : "false";
  if (plain) program.environment["TG_NO_COLOR"] = "true";
  // Neither Terraform nor a provisioner has any use for these.
  for (const char* secret : {"CERTLEDGER_KEY_PASSWORD", "CERTLEDGER_PASSWORD"})
    program.environment[secret] = std::nullopt;
  return program;
}

terraform::Version TerraformProgram::version() const {
  if (version_) return *version_;
  auto program = rules_.terragrunt ? command({"run"}, Reader::program, {}, {"--", "version"})
                                   : command({"version"}, Reader::program);
  program.environment["CHECKPOINT_DISABLE"] = "1";  // It would wait to hear of a newer one.
  program.errors = sys::Stream::discard;
  program.time_limit = options_.state_time_limit;
  // If it cannot start, the command that follows says why.
  version_ = terraform::version_in(sys::run(program).output)
                 .value_or(terraform::Version{.is_tofu = is_program(program_, "tofu")});
  return *version_;
}

// To show a plan or a state, OpenTofu may need a passphrase from a variable, and Terraform 1.15
// its `const` variables. Older versions of Terraform refuse variables there.
TerraformProgram::Groups TerraformProgram::groups_for_reading() const {
  if (arguments_.typed.variables.empty() && arguments_.inherited.variables.empty()) return {};
  const auto known = version();
  return known.is_from(known.is_tofu ? 8 : 15) ? Groups{&Options::variables} : Groups{};
}

void TerraformProgram::check_terragrunt() const {
  if (!rules_.terragrunt || std::exchange(checked_terragrunt_, true)) return;
  auto json = terraform::document_in(
      run_terraform(command({"render"}, Reader::program, {}, {"--json"}),
                    "fix what it reports above; certledger needs Terragrunt's `render` to see "
                    "which options it adds"),
      "extra_arguments");
  if (!json) return;
  const auto document = reading("the output of `terragrunt render`",
                                [&] { return terraform::read_json(std::move(*json)); });
  terraform::check_extra_arguments(document.root()["terraform"]["extra_arguments"], rules_);
}

std::string TerraformProgram::variable_file(const std::string& name,
                                            const std::string& json) const {
  const auto path = directory_.path() / (name + ".tfvars.json");
  sys::replace_file(path, json);
  return "-var-file=" + path.string();
}

Strings TerraformProgram::own_variables(const std::optional<std::string>& list) const {
  Strings options;
  for (const auto& [name, text] : texts_)
    options.push_back(variable_file("set-" + name, Json::object().set(name, text).text()));
  if (list) options.push_back(variable_file("certledger", *list));
  return options;
}

std::string TerraformProgram::planned_values(
    const std::function<bool(std::string_view)>& take) const {
  Strings members;
  for (const auto& [name, json] : planned_) {
    if (take(name)) members.push_back(Json(name).text() + ":" + json);
  }
  return variable_file("planned", "{" + join(members, ",") + "}");
}

std::string TerraformProgram::plan(const OwnVariables& variables) {
  sys::stop_if_interrupted();
  texts_ = variables.texts;
  check_terragrunt();
  sys::remove_file(plan_path());
  auto program = command(
      {"plan"}, Reader::person, {&Options::running, &Options::planning, &Options::variables},
      Strings{"-input=false", "-out=" + plan_path().string()} + own_variables(variables.list));
  program.errors = sys::Stream::capture_and_show;
  auto outcome = sys::run(program);
  const auto hint = how_to_plan(program_, outcome.errors);
  auto text = output_of(std::move(outcome), program, hint);
  if (sys::exists(plan_path())) return text;
  throw bad_input(
      fmt::format("`{} plan` saved no plan", program_),
      "check --terraform, the options after the --, and that nothing adds its own -out");
}

std::string TerraformProgram::load_plan(const Path& saved) {
  const auto bytes = sys::read_file(saved, limits::terraform_bytes);
  is_saved_ = true;
  sys::stop_if_interrupted();
  check_terragrunt();
  sys::replace_file(plan_path(), bytes);
  return run_terraform(
      command({"show"}, Reader::person, groups_for_reading(), {plan_path()}),
      "give the file that `certledger plan --out FILE` wrote, in the directory where it was made");
}

std::string TerraformProgram::plan_bytes() const {
  return sys::read_file(plan_path(), limits::terraform_bytes);
}

void TerraformProgram::save_plan(const Path& path) const {
  // An older file would pass its mode on.
  sys::remove_file(path);
  sys::replace_file(path, plan_bytes(), 0600);
}

terraform::JsonDocument TerraformProgram::show(const Path& plan) const {
  sys::stop_if_interrupted();
  auto json = terraform::document_in(
      run_terraform(command({"show"}, Reader::program, groups_for_reading(), {"-json", plan}),
                    "fix what it reports above"),
      "format_version");
  return reading(fmt::format("the output of `{} show`", program_), [&] {
    if (!json) throw bad_input("it has no plan", "check --terraform, and what it wraps");
    return terraform::read_json(std::move(*json));
  });
}

// A plan's JSON does not say which state it was made from, but its file does.
void TerraformProgram::date(ReadPlan& plan) {
  auto made_from = terraform::state_of_saved_plan(plan_bytes());
  if (is_saved_ || !made_from) {
    const auto state = pull_state().value_or(terraform::Snapshot());
    const terraform::StateVersion current{state.lineage, state.serial.value_or(0)};
    if (made_from && (made_from->serial != current.serial ||
                      (!made_from->lineage.empty() && made_from->lineage != current.lineage))) {
      throw refused("stale-plan",
                    "the plan is stale: the state has changed since it was made, or is another one",
                    "check the workspace, and plan again with `certledger plan --out FILE`");
    }
    if (!made_from && is_saved_) {
      plan.warnings.push_back(warning(
          "unchecked-plan",
          "the plan is encrypted or remote, so only the apply can tell whether it is stale, and "
          "its revocations are signed before that",
          "if the state may have changed since, run `certledger apply` without the plan"));
      return;
    }
    made_from = current;
  }
  plan.snapshot.lineage = made_from->lineage;
  if (!made_from->lineage.empty()) plan.snapshot.serial = made_from->serial;
}

ReadPlan TerraformProgram::read_plan(const std::string& list_variable) {
  const auto document = show(plan_path());
  const auto root = document.root();
  auto plan = reading(fmt::format("the output of `{} show`", program_), [&] {
    ReadPlan read{terraform::read_snapshot(root, options_.selection),
                  wiring::planned_list(root, list_variable), arguments_.warnings};
    if (!read.snapshot.is_plan)
      throw bad_input("it is a state, not a plan", "make one with `certledger plan --out FILE`");
    return read;
  });
  if (!options_.verbose) plan.quiet_module = terraform::module_call_in(root);
  planned_.clear();
  for (const auto& [name, each] : root["variables"].fields())
    planned_.emplace(name, each["value"].json());
  // From 1.11 on, both programs apply alike, so this spares asking which one it is.
  const auto planner = terraform::parse_version(root["terraform_version"].text(), false);
  if (!version_ && planner.is_from(11)) version_ = planner;
  if (keys_ != nullptr) keys_->take_keys(terraform::read_private_keys(root));
  date(plan);
  return plan;
}

terraform::Snapshot TerraformProgram::refresh(const Strings& addresses) {
  sys::stop_if_interrupted();
  const auto path = directory_.path() / "refreshed";
  Strings ours{"-input=false", "-refresh-only", "-out=" + path.string(),
               planned_values([](std::string_view) { return true; })};
  for (const auto& address : addresses) ours.push_back("-target=" + address);
  run_terraform(command({"plan"}, Reader::person, {&Options::running, &Options::variables}, ours),
                "fix what it reports above; an ephemeral variable must be given again");
  const auto document = show(path);
  return reading(fmt::format("the output of `{} show`", program_),
                 [&] { return terraform::read_snapshot(document.root(), options_.selection); });
}

TriedPlan TerraformProgram::try_plan(const std::string& list) {
  const auto path = directory_.path() / "trial";
  auto program =
      command({"plan"}, Reader::program, {&Options::running, &Options::variables},
              Strings{"-no-color", "-input=false", "-lock=false", "-out=" + path.string()} +
                  own_variables(std::nullopt) + Strings{variable_file("trial", list)});
  program.output = sys::Stream::discard;
  program.errors = sys::Stream::capture;
  auto outcome = sys::run(program);
  if (!outcome.succeeded || !sys::exists(path)) return {.errors = std::move(outcome.errors)};
  return {terraform::read_snapshot(show(path).root(), options_.selection)};
}

// Older versions refuse variables beside a saved plan. Newer ones need the ephemeral ones again,
// and some fail if the list's file in this directory says something else than was planned.
void TerraformProgram::apply(const ReadPlan& plan, Strings& failed) {
  sys::stop_if_interrupted();
  Groups groups{&Options::running};
  Strings ours{"-input=false"};
  if (const auto known = version(); known.is_from(known.is_tofu ? 11 : 10)) {
    groups.push_back(&Options::variables);
    // Terraform 1.10 takes a list or a map in -var for a changed one, unless a file repeats it.
    if (!known.is_from(11)) {
      ours.push_back(planned_values([&](std::string_view name) {
        return std::ranges::count(arguments_.variable_names, name) > 0;
      }));
    }
    ours = ours + own_variables(plan.list);
  }
  auto program = command({"apply"}, Reader::person, groups, ours + Strings{plan_path()});
  program.output =
      options_.keeps_standard_output ? sys::Stream::to_standard_error : sys::Stream::inherit;
  program.errors = sys::Stream::capture_and_show;
  terraform::OwnLines own(plan.quiet_module);
  auto outcome = plan.quiet_module.empty()
                     ? sys::run(program)
                     : sys::run_filtered(program, directory_.path() / "output",
                                         [&](std::string_view line) { return own.hides(line); });
  failed = terraform::failed_addresses(outcome.errors);
  output_of(std::move(outcome), program,
            "fix what it reports above, and run `certledger apply` again");
}

std::optional<terraform::Snapshot> TerraformProgram::pull_state() {
  auto program = command({"state", "pull"}, Reader::program, groups_for_reading());
  program.time_limit = options_.state_time_limit;
  auto json = terraform::document_in(
      run_terraform(program, fmt::format("fix what it reports above, and run this command again; a "
                                         "new checkout needs `{} init` first",
                                         program_)),
      "terraform_version");
  if (!json) return std::nullopt;
  return reading(fmt::format("the output of `{} state pull`", program_), [&] {
    const auto document = terraform::read_json(std::move(*json));
    auto state = terraform::read_snapshot(document.root(), options_.selection);
    if (keys_ != nullptr) keys_->take_keys(terraform::read_private_keys(document.root()));
    return state;
  });
}

void require_plan_destination(const Path& path) {
  if (!sys::is_directory(sys::absolute_path(path).parent_path())) {
    throw bad_input("there is no directory for " + sys::display_path(path),
                    "create it, or give --out another file");
  }
  if (!sys::exists(path) || (sys::is_file(path) && terraform::may_be_saved_plan(sys::read_file(
                                                       path, limits::terraform_bytes))))
    return;
  throw bad_input(sys::display_path(path) + " is not a saved plan, and would be overwritten",
                  "give --out another file");
}

}  // namespace certledger::live
