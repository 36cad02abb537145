// Runs Terraform, OpenTofu or Terragrunt in the current directory. Plans hold private keys, so
// they are kept in a private directory that goes with this object.
//
// The caller holds sys::HeldInterrupts for as long as this lives, so that it is cleaned up.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "system/private_directory.hpp"
#include "system/process.hpp"
#include "terraform/arguments.hpp"
#include "terraform/json_node.hpp"
#include "terraform/output.hpp"
#include "terraform/snapshot.hpp"

namespace certledger::live {

struct TerraformOptions {
  std::optional<std::string> program;  // By default the one that this directory is made for.
  Strings arguments;                   // Terraform's own, as typed.
  bool colour = false;
  bool keeps_standard_output = false;  // It is for a report, so Terraform's goes with the errors.
  std::optional<std::int64_t> state_time_limit;  // Seconds for `state pull`.
};

struct ReadPlan {
  terraform::Snapshot snapshot;
  // What the list's variable was planned with, as a JSON variables file. Nothing if the
  // configuration has no such variable.
  std::optional<std::string> list;
};

class Terraform {
 public:
  Terraform(const TerraformOptions& options, terraform::ArgumentRules rules);

  [[nodiscard]] const std::string& program() const { return program_; }
  [[nodiscard]] bool is_terragrunt() const { return rules_.terragrunt; }
  [[nodiscard]] const terraform::Arguments& arguments() const { return arguments_; }

  // The observer gets each plan and state that is read, keys and all, while the document lives.
  void observe(std::function<void(terraform::Node root)> observer) {
    observer_ = std::move(observer);
  }
  // One more variable for the plans from now on, in a private file that wins over every other.
  void set_variable(const std::string& name, const std::string& value);

  // These two replace the plan that is kept, and return it as Terraform shows it to people.
  // `list` is a JSON variables file, which wins over every other.
  std::string plan(const std::optional<std::string>& list);
  std::string load_plan(const std::string& bytes);

  [[nodiscard]] std::string plan_bytes() const;
  void save_plan(const Path& path) const;  // For its owner's eyes only.
  [[nodiscard]] ReadPlan read_plan(const terraform::Selection& selection,
                                   const std::string& variable) const;
  // Reads these resources afresh, with the variables of the plan that was read last. That plan and
  // the state stay as they are.
  [[nodiscard]] terraform::Snapshot refresh(const Strings& addresses,
                                            const terraform::Selection& selection) const;
  // Terraform's output goes straight to the user.
  void apply(const ReadPlan& plan) const;
  // The addresses that the last apply's errors named.
  [[nodiscard]] Strings failed_resources() const { return failed_; }
  // Nothing before the first apply. This runs after an interrupt too.
  [[nodiscard]] std::optional<terraform::Snapshot> pull_state(
      const terraform::Selection& selection) const;

 private:
  using Options = terraform::OptionGroups;
  enum class Reader : std::uint8_t { person, program };
  using Groups = std::vector<Strings Options::*>;

  // `groups` are those of the user's options that this command takes, and `ours` follow them.
  [[nodiscard]] sys::Program command(const Strings& verb, Reader reader, const Groups& groups = {},
                                     const Strings& ours = {}) const;
  [[nodiscard]] Groups groups_for_reading() const;
  [[nodiscard]] std::string variable_file(const std::string& name, const std::string& json) const;
  [[nodiscard]] Strings own_variables(const std::optional<std::string>& list) const;
  [[nodiscard]] std::string planned_values(const std::function<bool(std::string_view)>& take) const;
  [[nodiscard]] terraform::JsonDocument show(const Path& plan) const;
  [[nodiscard]] terraform::Version version() const;
  void check_terragrunt() const;
  [[nodiscard]] Path plan_path() const { return directory_.path() / "plan"; }

  TerraformOptions options_;
  std::string program_;
  terraform::ArgumentRules rules_;
  terraform::Arguments arguments_;
  sys::PrivateDirectory directory_;
  std::function<void(terraform::Node)> observer_;
  std::map<std::string, std::string> variable_options_;  // By the variable's name.
  // What the commands so far have shown.
  mutable bool checked_terragrunt_ = false;
  mutable std::optional<terraform::Version> version_;
  mutable std::map<std::string, std::string> planned_;  // Each variable's value, as JSON.
  mutable Strings failed_;
};

// Refuses to let a plan overwrite anything but a plan.
void require_plan_destination(const Path& path);

}  // namespace certledger::live
