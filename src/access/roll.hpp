// Who should be out: by the ledger, by the state, by name and by key. A gateway names a session by
// its certificate's common name, and never by its thumbprint, so this also says which certificates
// a session may have been opened with.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "access/assessment.hpp"
#include "gateway/session.hpp"

namespace certledger::access {

struct Out {
  enum class Why : std::uint8_t {
    revoked,
    unlisted,  // Revoked, and off the lists: it is pruned, or its root is retired.
    removed,   // Terraform has destroyed it, and nobody has revoked it.
    returned,  // It was issued to a leaver or on a leaver's key, and nobody has decided about it.
  };

  gateway::Identity identity;
  std::string name;
  Why why = Why::revoked;
  const Record* record = nullptr;
  std::optional<Time> expires;

  [[nodiscard]] std::string label() const {
    return name + " (" + identity.thumbprint.brief() + ")";
  }
};

// What one run knows of when a gateway began to refuse them.
struct Refusing {
  std::string gateway_id;
  const gateway::Gateway* gateway = nullptr;
  const std::set<Thumbprint>& just_listed;  // It accepted these until this run.
  bool had_failed = false;  // This run found it with a list that may not have been in force.
  Time now;
};

struct Suspicion {
  std::vector<const Out*> certificates;  // None for an innocent session.
  bool is_certain = false;               // Whoever has that name has no other certificate.
};

// Nothing changes it once it is made, so threads may share it.
class Roll {
 public:
  // `state` has the ledger, and what Terraform holds if that was seen. It points into that ledger.
  explicit Roll(const Assessment& state);

  [[nodiscard]] const std::vector<Out>& out() const { return out_; }
  [[nodiscard]] gateway::Identities identities() const;
  [[nodiscard]] bool needs_sessions() const;  // Whether anyone could still be connected.

  // A name that nobody here has may be an Entra ID or RADIUS user's, and is innocent.
  [[nodiscard]] Suspicion suspicion_of(const gateway::Session& session,
                                       const gateway::Refusals& refusals,
                                       const Refusing& refusing) const;
  [[nodiscard]] bool knows(const std::string& session_name) const;

 private:
  struct Named {
    std::string common_name;         // Empty if only the thumbprint is known.
    std::optional<std::size_t> out;  // Nothing if it may work.
  };

  std::vector<Out> out_;
  std::multimap<std::string, Named> named_;  // By the person_key of each name that it goes by.
};

}  // namespace certledger::access
