// Terraform, as the sequences of deploy/ use it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "system/paths.hpp"
#include "terraform/snapshot.hpp"

namespace certledger::live {

// What certledger gives a plan. It wins over every other source of these variables.
struct OwnVariables {
  std::optional<std::string> list;  // A JSON variables file.
  std::map<std::string, std::string> texts;
};

struct ReadPlan {
  terraform::Snapshot snapshot;  // With the lineage and the serial of the state it was made from.
  // What the list's variable was planned with, as a JSON variables file. Nothing if the
  // configuration has no such variable.
  std::optional<std::string> list;
  Findings warnings;
  std::string quiet_module;  // The call whose lines are not to be shown: see terraform::OwnLines.
};

struct TriedPlan {
  std::optional<terraform::Snapshot> plan;
  std::string errors;  // What Terraform said, if there is no plan.
};

class Terraform {
 public:
  Terraform() = default;
  Terraform(const Terraform&) = delete;
  Terraform& operator=(const Terraform&) = delete;
  virtual ~Terraform() = default;

  [[nodiscard]] virtual const std::string& program() const = 0;
  [[nodiscard]] virtual bool is_told_to_replace(const std::string& address) const = 0;

  // These two replace the plan that is kept, and return it as Terraform shows it to people. What is
  // judged and applied is a private copy, which nothing can change in between.
  virtual std::string plan(const OwnVariables& variables) = 0;
  virtual std::string load_plan(const Path& saved) = 0;
  // Refuses a saved plan that is stale.
  virtual ReadPlan read_plan(const std::string& list_variable) = 0;

  // Reads these resources afresh. The plan and the state stay as they are.
  virtual terraform::Snapshot refresh(const Strings& addresses) = 0;
  // A plan of the whole configuration that nobody sees, and that takes no lock. `list` is a JSON
  // variables file. The plan that is kept stays as it is.
  virtual TriedPlan try_plan(const std::string& list) = 0;
  // Terraform's output goes straight to the user. `failed` gets the addresses that its errors name.
  virtual void apply(const ReadPlan& plan, Strings& failed) = 0;
  // Nothing before the first apply. This runs after an interrupt too.
  virtual std::optional<terraform::Snapshot> pull_state() = 0;
};

}  // namespace certledger::live
