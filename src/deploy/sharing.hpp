// What follows every change to the ledger: the lists that git tracks are written again, and all of
// it is committed and pushed if that was asked for.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "checkout/prompter.hpp"
#include "checkout/publish.hpp"
#include "deploy/deployment.hpp"

namespace certledger::deploy {

struct ShareRequest {
  bool commit = false;
  bool push = false;  // It commits too.
};

struct Shared {
  bool has_changed = false;
  std::vector<Path> lists;  // Those that were written again.
  std::optional<std::string> commit;
  std::optional<checkout::Published> pushed;
  Findings findings;
  Status failure = Status::check_failed;  // If those have an error.
};

class Sharing {
 public:
  // It must be made before the ledger is written.
  Sharing(const Deployment& deployment, ShareRequest request, checkout::Prompter& prompter);

  void include(const Path& file) { files_.insert(file); }  // The command has written it.
  // Terraform has issued or destroyed certificates. A push then fails if the remote lacks the
  // configuration that says so, since the next apply from there would undo it.
  void expect_configuration() { expects_configuration_ = true; }
  // It never throws, since what is signed must not look undone. The caller holds no lock.
  Shared share();

 private:
  void rewrite_lists_of(const Path& ledger, Shared& shared);
  void commit_and_push(Shared& shared);

  const Deployment& deployment_;
  ShareRequest request_;
  checkout::Prompter& prompter_;
  std::optional<std::string> before_;  // The ledger's text when the lists last agreed with it.
  std::set<Path> files_;
  bool expects_configuration_ = false;
};

}  // namespace certledger::deploy
