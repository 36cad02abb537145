// What every command is given besides its own request: the shared options and the console, and the
// calls whose results all commands show in the same way.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "checkout/commit.hpp"
#include "checkout/inputs.hpp"
#include "checkout/settings.hpp"
#include "cli/console.hpp"
#include "cli/typed_options.hpp"
#include "deploy/ledger_in_git.hpp"
#include "deploy/sharing.hpp"
#include "deploy/site.hpp"

namespace certledger::cli {

using checkout::Access;
using checkout::Consent;

struct SharedOptions {
  std::string program;  // As this process was called.
  deploy::Deployment deployment;
  std::optional<std::string> key;
  std::string note;
  deploy::ShareRequest share;
  bool dry_run = false;
  bool yes = false;
  std::optional<std::string> format;  // Nothing for the command's default.
};

class Context {
 public:
  Context(SharedOptions options, Console& output)
      : shared(std::move(options)), console(output), inputs(output) {}

  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() = default;

  SharedOptions shared;
  deploy::Deployment& deployment = shared.deployment;
  Console& console;
  checkout::InputReader inputs;
  TypedOptions typed;

  // Refuses each option that was typed to fill one of these members. `when` ends the sentence
  // "--days has no effect".
  template <typename... Members>
  void no_effect(std::string_view when, const Members&... members) {
    auto findings = typed.without_effect(when, {&members...});
    if (has_errors(findings)) throw Error(Status::bad_input, std::move(findings));
    console.show(findings);
  }
  void no_ledger_is_read(std::string_view when) {
    const auto& ledger = deployment.ledger;
    no_effect(when, ledger.path, ledger.pinned_id, ledger.trusted, ledger.no_history,
              ledger.no_cache);
  }

  [[nodiscard]] bool wants_json() const { return shared.format == "json"; }
  void show_notes();  // Of `inputs`.
  // Says so if history will not be checked. A dry run takes no lock.
  checkout::OpenOptions open_options(Access access);
  checkout::VerifiedLedger open(Access access);

  [[nodiscard]] checkout::CommitOptions commit_options(Consent consent) const;
  // Calls `preview` before anyone is asked, and prints the JSON result that all writers share.
  // Returns whether it wrote.
  bool commit(checkout::VerifiedLedger& ledger, const access::Change& change,
              const checkout::CommitOptions& options, const std::function<void()>& preview = {});
  // Says that a file was written, or that a dry run left it alone. Returns whether it was written.
  bool wrote(const Path& path);
  // For a set-up, which people follow with `git add -A`.
  void ignore_secrets();

  // The real ledger and gateways, for a sequence.
  deploy::Site site(Access access);
  deploy::LedgerInGit& ledger() { return *ledger_; }  // Of that site.

  // If the command has changed the ledger, writes the lists that git tracks again, and commits if
  // it was told to. It says what it did, and adds the commit to the report.
  // With `reminds`, it also says that a change which it has not committed is still to be shared.
  deploy::Shared share(Report& report, bool reminds = false);
  void leave_sharing_to_others() { sharing_.reset(); }
  void include_in_commit(const Path& file);
  void expect_pushed_configuration();

 private:
  void tell(const deploy::Shared& done);

  std::optional<deploy::Sharing> sharing_;  // Of a command that may write.
  std::unique_ptr<deploy::LedgerInGit> ledger_;
  std::unique_ptr<deploy::Gateways> gateways_;
};

Json json_of(const ledger::Statement& statement);
Json json_of(const ledger::Entry& entry);

}  // namespace certledger::cli
