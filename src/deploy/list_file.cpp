#include "deploy/list_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "access/bans.hpp"
#include "base/limits.hpp"
#include "deploy/emit.hpp"
#include "live/configuration.hpp"
#include "terraform/other_roots.hpp"

namespace certledger::deploy {
namespace {

using checkout::Setting;
using terraform::Shape;

Path list_beside(const checkout::ExaminedLedger& ledger, bool hcl) {
  return ledger.named.parent_path() / (std::string(terraform::tfvars_name) + (hcl ? "" : ".json"));
}

std::string variable_of(const ListOptions& options) {
  return options.variable.value_or(options.shape == Shape::module ? terraform::module_variable
                                                                  : terraform::default_variable);
}

bool is_loaded_by_terraform(const Path& path) {
  const auto name = (path.extension() == ".json" ? path.stem() : path.filename()).string();
  return name.ends_with(".auto.tfvars") || name == "terraform.tfvars";
}

bool is_ledgers_list(const wiring::Variables& file, const checkout::ExaminedLedger& ledger) {
  if (!file.form) return false;
  if (file.form->shape == Shape::module) return file.ledger_id == ledger.id().hex();
  return file.form->hcl || file.form->variable == terraform::default_variable ||
         lists_a_revoked_one(file, ledger);
}

Path find_list(const checkout::ExaminedLedger& ledger, Strings candidates) {
  const std::string usual = terraform::tfvars_name;
  for (const auto& name : {usual + ".json", usual}) {
    if (sys::exists(name)) return name;
  }
  for (const auto& path : variables_files_in({"."})) {
    if (contains(path.string(), ".auto.tfvars")) candidates.push_back(path.filename());
  }
  const auto found = std::ranges::find_if(candidates, [&](const std::string& path) {
    return is_ledgers_list(wiring::read_variables(text_of(path)), ledger);
  });
  return found != candidates.end() ? Path(*found) : default_list_path(ledger);
}

Finding refusal_to_shrink(const Path& path, const terraform::RevokedList& entries,
                          bool is_readable) {
  Strings lines;
  for (const auto& [name, thumbprint] : entries)
    lines.push_back(name.empty() ? thumbprint.hex() : name + " (" + thumbprint.hex() + ")");
  const auto shown = sys::display_path(path);
  // A file with a merge's conflict in it cannot be imported.
  const auto command = is_readable ? "certledger import " + shell_word(shown)
                                   : "echo THUMBPRINT | certledger import --revoked -";
  return failure("list-shrinks",
                 shown + " lists certificates that the ledger does not revoke, and they stay on it",
                 fmt::format("run `git pull`, or record them with `{}`. If they are to work, "
                             "delete the file, and run `certledger tfvars`",
                             command),
                 abridged(lines));
}

// A damaged file is ours to mend if it has our name. Other variables are never ours.
void require_only_a_list(const ListFile& list) {
  const auto text = list.old_text.value_or("");
  auto old = wiring::read_variables(text);
  const bool ours = has_our_name(list.path);
  if (trim(text).empty() || trim(text) == "{}") return;
  if (ours && (old.form || old.names.empty() || (!old.readable && old.names.size() == 1))) return;
  if (old.readable && old.names.size() == 1 &&
      ((old.form && !old.listed.empty()) || old.names.contains(list.variable) ||
       old.names.contains(terraform::default_variable) ||
       old.names.contains(terraform::module_variable)))
    return;
  old.names.erase(list.variable);
  throw bad_input(
      fmt::format("{} {}, which writing the list would destroy", sys::display_path(list.path),
                  old.names.empty() ? "holds something other than certledger's list"
                                    : "sets other variables"),
      ours ? "move them to a file of their own, such as terraform.tfvars"
           : "give the list a file of its own: Terraform reads certledger.auto.tfvars.json by "
             "itself",
      abridged({old.names.begin(), old.names.end()}));
}

// Another workspace's list, or one that --without-root wrote for a second gateway, may differ.
bool is_stale_list(const Path& path, const checkout::ExaminedLedger& ledger,
                   const std::string& variable, bool shared_with_others) {
  const auto text = text_of(path);
  const auto file = wiring::read_variables(text);
  const bool ours = std::ranges::any_of(file.listed, [&](const Thumbprint& each) {
    return ledger.inventory().find(each) != nullptr;
  });
  if (!has_our_name(path) && !file.names.contains(variable)) return false;
  if (!ours && (shared_with_others || (!has_our_name(path) && !file.listed.empty()))) return false;
  return !is_current_list(ledger, text);
}

void require_declared(const checkout::Settings& settings, const std::string& variable,
                      const Path& folder) {
  const auto configuration = live::read_configuration(folder);
  if (configuration.empty() || wiring::declared_shape(configuration, variable)) return;
  throw refused(
      "unread-list",
      fmt::format("{} puts the list in the variable '{}', which the Terraform files beside "
                  "it do not declare, so Terraform would ignore it",
                  settings.shown(), variable),
      "correct `variable` or `shape` there, or declare that variable and give it to the gateway");
}

// Refuses when a setting sends the list to `output` or `variable`, and Terraform would go on
// reading an older one, or none.
void require_list_in_force(const checkout::ExaminedLedger& ledger, const Path& output,
                           const std::string& variable) {
  if (!ledger.options.settings) return;
  const auto& settings = *ledger.options.settings;
  const auto written = sys::absolute_path(output);
  if ((settings.taken.contains(Setting::variable) || settings.taken.contains(Setting::shape)) &&
      is_loaded_by_terraform(written) && sys::is_directory(written.parent_path()))
    require_declared(settings, variable, written.parent_path());

  const bool moved_with_ledger = settings.taken.contains(Setting::ledger) &&
                                 written.parent_path() == ledger.named.parent_path() &&
                                 has_our_name(written);
  if (!settings.taken.contains(Setting::output) && !moved_with_ledger) return;
  Strings stale;
  for (const auto& file :
       variables_files_in({sys::current_directory(), settings.path.value_or("").parent_path(),
                           ledger.named.parent_path(), written.parent_path()})) {
    if (file != written && is_loaded_by_terraform(file) &&
        is_stale_list(file, ledger, variable, settings.has_workspace_ledgers()))
      stale.push_back(sys::display_path(file));
  }
  if (stale.empty()) return;
  throw refused("stale-list",
                fmt::format("{} sends the list to {}, and Terraform would still load an older one",
                            settings.shown(), sys::display_path(written)),
                "delete the older list, or set `output` to it", stale);
}

}  // namespace

bool is_variables_file(std::string_view name) {
  return name.ends_with(".tfvars") || name.ends_with(".tfvars.json");
}

bool has_our_name(const Path& path) {
  return path.filename().string().starts_with(terraform::tfvars_name);
}

std::string text_of(const Path& path) {
  return sys::is_file(path) ? sys::read_file(path, limits::input_bytes) : "";
}

std::set<Path> variables_files_in(const std::set<Path>& folders) {
  std::set<Path> paths;
  for (const auto& folder : folders) {
    for (const auto& name : sys::is_directory(folder) ? sys::list_directory(folder) : Strings()) {
      if (is_variables_file(name)) paths.insert(folder / name);
    }
  }
  return paths;
}

// A file under another name could be any list of thumbprints, such as that of the trusted roots.
bool lists_a_revoked_one(const wiring::Variables& file, const checkout::ExaminedLedger& ledger) {
  return std::ranges::any_of(file.listed, [&](const Thumbprint& thumbprint) {
    const auto* record = ledger.inventory().find(thumbprint);
    return record != nullptr && !record->is_active();
  });
}

terraform::RevokedList unrecorded_entries(const wiring::Variables& file,
                                          const ledger::Inventory& inventory) {
  terraform::RevokedList entries;
  for (const auto& thumbprint : file.listed) {
    const auto* record = inventory.find_listed(thumbprint);
    if (record == nullptr || record->is_active())
      entries.push_back({record != nullptr ? record->name : "", thumbprint});
  }
  return entries;
}

std::string list_text(const checkout::ExaminedLedger& ledger, const ledger::Inventory& inventory,
                      const ListOptions& options) {
  auto list = terraform::revoked_list(inventory);
  terraform::leave_out_issued_by(list, inventory, options.other_roots);
  return list_text(ledger, inventory, list, options);
}

std::string list_text(const checkout::ExaminedLedger& ledger, const ledger::Inventory& inventory,
                      const terraform::RevokedList& list, const ListOptions& options) {
  const auto shape = options.shape.value_or(Shape::list);
  const auto variable = variable_of(options);
  terraform::require_variable_name(variable);
  if (shape != Shape::module) {
    return options.is_hcl() ? hcl_tfvars(list, variable, shape)
                            : json_tfvars(list, variable, shape);
  }
  const auto input =
      module_input(options.beside != nullptr ? *options.beside : ledger.judgement().valid,
                   inventory, list, options.module);
  return options.is_hcl() ? hcl_tfvars(input, variable) : json_tfvars(input, variable);
}

bool is_current_list(const checkout::ExaminedLedger& ledger, std::string_view text) {
  const auto file = wiring::read_variables(std::string(text));
  const auto shape = file.ledger_id.empty() ? Shape::thumbprints : Shape::module;
  const auto now = wiring::read_variables(
      list_text(ledger, access::with_covered(ledger.inventory(), ledger.now), {.shape = shape}));
  return file.readable && !file.conflicted && !file.names.empty() && file.listed == now.listed &&
         file.records == now.records;
}

// A checkout with autocrlf has changed nothing that Terraform sees.
bool ListFile::is_current() const {
  return old_text && replace_all(*old_text, "\r\n", "\n") == text;
}

void ListFile::require_current() const {
  if (is_current()) return;
  throw refused("stale-tfvars",
                sys::display_path(path) +
                    (old_text ? " is stale: it differs from the list that the ledger gives now"
                              : " does not exist"),
                "run `certledger tfvars` without --check");
}

ListFile prepare_list(const checkout::VerifiedLedger& ledger, const ledger::Inventory& inventory,
                      const ListOptions& options, const std::set<Thumbprint>& unlisted) {
  const bool hcl = options.is_hcl();
  ListFile list{options.output ? Path(*options.output) : list_beside(ledger, hcl)};
  if (sys::is_file(list.path)) list.old_text = sys::read_file(list.path, limits::input_bytes);
  auto shaped = options;
  const auto old = wiring::read_variables(list.old_text.value_or(""));
  if (!shaped.shape && !old.ledger_id.empty()) shaped.shape = Shape::module;
  auto kept = unrecorded_entries(old, inventory);
  std::erase_if(kept, [&](const terraform::Revoked& each) {
    const auto* record = inventory.find_listed(each.thumbprint);
    return unlisted.contains(record != nullptr ? record->thumbprint : each.thumbprint);
  });
  if (kept.empty()) {
    list.text = list_text(ledger, inventory, shaped);
  } else {
    list.unrecorded = {refusal_to_shrink(list.path, kept, old.readable && !old.conflicted)};
    for (const auto& [thumbprint, record] : inventory.to_list())
      kept.push_back({record->name, thumbprint});
    kept = terraform::with_gateway_names(std::move(kept));
    terraform::leave_out_issued_by(kept, inventory, shaped.other_roots);
    list.text = list_text(ledger, inventory, kept, shaped);
  }
  require_list_in_force(ledger, list.path, variable_of(shaped));
  list.variable = variable_of(shaped);
  if (!options.output && sys::exists(list_beside(ledger, !hcl))) {
    list.warnings.push_back(
        warning("two-files",
                "the list exists both as JSON and as HCL, and Terraform uses only the JSON one",
                "delete the one that you do not use"));
  }
  append(list.warnings, as_warnings(list.unrecorded));
  return list;
}

void write_list(const ListFile& list, bool dry_run) {
  if (list.is_current()) return;
  require_replaceable(list.path, list.old_text.value_or(""));
  require_only_a_list(list);
  if (!dry_run) sys::replace_file(list.path, list.text);
}

Path default_list_path(const checkout::ExaminedLedger& ledger) {
  return list_beside(
      ledger, sys::exists(list_beside(ledger, true)) && !sys::exists(list_beside(ledger, false)));
}

wiring::ListForm form_of_list_here(const checkout::Settings& settings) {
  const std::string usual = terraform::tfvars_name;
  auto paths = settings.values(Setting::output);
  paths.insert(paths.end(), {usual + ".json", usual});
  std::optional<wiring::ListForm> found;
  for (const auto& path : paths) {
    if (!found) found = wiring::read_variables(text_of(path)).form;
  }
  auto form = found.value_or(wiring::ListForm());
  for (const auto& variable : settings.values(Setting::variable)) form.variable = variable;
  const auto names = terraform::shape_names();
  for (const auto& shape : settings.values(Setting::shape))
    form.shape = static_cast<Shape>(std::ranges::find(names, shape) - names.begin());
  if (!form.shape) form.shape = wiring::declared_shape(live::read_configuration(), form.variable);
  return form;
}

void Permit::grant(terraform::ModuleOptions& options, const std::set<Thumbprint>& unlist) const {
  std::string text = "unlist";
  for (const auto& thumbprint : unlist) text += " " + thumbprint.hex();
  options.unlist = unlist;
  options.permit = sys::real_path(directory_.path() / "permit");
  sys::replace_file(options.permit, text);
}

DiscoveredList discover_list(const checkout::ExaminedLedger& ledger, const ListOptions& given,
                             const Strings& variable_files) {
  if (given.output == "-")
    throw bad_input("the list must go to a file, and - names none", "give --output FILE");
  DiscoveredList list{given,
                      given.output ? Path(*given.output) : find_list(ledger, variable_files)};
  list.exists = sys::exists(list.path);
  const auto text = text_of(list.path);
  const auto file = wiring::read_variables(text);
  const auto& form = file.form;
  if (list.exists && (file.conflicted || trim(text).empty())) {
    throw refused("stale-tfvars",
                  sys::display_path(list.path) +
                      " is empty or has conflict markers, so Terraform cannot read it",
                  "delete it, and run this command again; `certledger apply` writes it anew");
  }

  const auto configuration = live::read_configuration();
  const auto declared = [&](const std::string& variable) {
    return wiring::declared_shape(configuration, variable);
  };
  // A team that moves to the module, or away from it, still has the old file.
  Strings variables{terraform::module_variable, terraform::default_variable};
  if (form) variables.insert(variables.begin(), form->variable);
  if (given.shape) {
    std::erase_if(variables, [&](const std::string& variable) {
      const bool for_module = form && form->variable == variable
                                  ? form->shape == Shape::module
                                  : variable == terraform::module_variable;
      return for_module != (given.shape == Shape::module);
    });
  }
  const auto in_use = std::ranges::find_if(
      variables, [&](const std::string& variable) { return declared(variable).has_value(); });
  if (given.variable) {
    list.variable = *given.variable;
  } else if (in_use != variables.end()) {
    list.variable = *in_use;
  } else if (!variables.empty() && (form || given.shape)) {
    list.variable = variables.front();
  } else {
    list.variable = terraform::default_variable;
  }

  auto& options = list.options;
  if (!options.shape && form && form->variable == list.variable) options.shape = form->shape;
  if (!options.shape) options.shape = declared(list.variable).value_or(Shape::list);
  if (form) options.hcl = form->hcl;
  options.variable = list.variable;
  options.output = list.path;
  list.declared = declared(list.variable).has_value();
  list.unused =
      !configuration.empty() && std::ranges::none_of(configuration, [&](const auto& each) {
        return contains(each, '"' + list.variable + '"') || contains(each, "var." + list.variable);
      });
  return list;
}

}  // namespace certledger::deploy
