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

#include "live/terraform.hpp"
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
  terraform::Selection selection;
  std::optional<std::string> workspace;  // In place of the one that is selected there.
  Path directory;  // Empty for the current one. Only `pull_state` can use another.
  bool colour = false;
  bool verbose = false;                // The revocations module's own lines are shown too.
  bool keeps_standard_output = false;  // It is for a report, so Terraform's goes with the errors.
  std::optional<std::int64_t> state_time_limit;  // Seconds for `state pull`.
};

class CaKeys;

class TerraformProgram final : public Terraform {
 public:
  // `keys` gets the CAs' keys of each plan and state that is read.
  TerraformProgram(const TerraformOptions& options, terraform::ArgumentRules rules,
                   CaKeys* keys = nullptr);

  [[nodiscard]] const std::string& program() const override { return program_; }
  [[nodiscard]] bool is_told_to_replace(const std::string& address) const override {
    return arguments_.replaces(address);
  }
  std::string plan(const OwnVariables& variables) override;
  std::string load_plan(const Path& saved) override;
  ReadPlan read_plan(const std::string& list_variable) override;
  terraform::Snapshot refresh(const Strings& addresses) override;
  TriedPlan try_plan(const std::string& list) override;
  void apply(const ReadPlan& plan, Strings& failed) override;
  std::optional<terraform::Snapshot> pull_state() override;

  [[nodiscard]] bool is_terragrunt() const { return rules_.terragrunt; }
  [[nodiscard]] const terraform::Arguments& arguments() const { return arguments_; }
  void save_plan(const Path& path) const;  // For its owner's eyes only.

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
  void date(ReadPlan& plan);
  [[nodiscard]] std::string plan_bytes() const;
  [[nodiscard]] Path plan_path() const { return directory_.path() / "plan"; }

  TerraformOptions options_;
  std::string program_;
  terraform::ArgumentRules rules_;
  terraform::Arguments arguments_;
  sys::PrivateDirectory directory_;
  CaKeys* keys_;
  std::map<std::string, std::string> texts_;  // The variables that the last plan was given.
  bool is_saved_ = false;
  // What the commands so far have shown.
  mutable bool checked_terragrunt_ = false;
  mutable std::optional<terraform::Version> version_;
  mutable std::map<std::string, std::string> planned_;  // Each variable's value, as JSON.
};

// Refuses to let a plan overwrite anything but a plan.
void require_plan_destination(const Path& path);

}  // namespace certledger::live
