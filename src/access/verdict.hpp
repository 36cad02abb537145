// The one answer to "are they out?". For each certificate that should be out, at each gateway, it
// says whether it is refused and whether it is disconnected. No command decides that for itself.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "access/gate.hpp"
#include "access/roll.hpp"

namespace certledger::access {

enum class Answer : std::uint8_t { yes, not_seen, no };
std::string_view name_of(Answer answer);

// What a run saw of one gateway, and did to it.
struct Sighting {
  std::string name;
  std::string id;
  std::string address;          // In Terraform, if it has one.
  gateway::GatewayPtr gateway;  // As it was last read. Null if it could not be.
  Time at;

  bool written = false;
  std::set<Thumbprint> added;  // What its list lacked before this run.
  bool write_failed = false;
  bool had_failed = false;  // It was read after an update that failed.

  std::optional<gateway::Sessions> open;  // Those that are left. Nothing if they were not seen.
  // Who was out when they were last looked at, and whether each was refused by then.
  std::optional<std::map<Thumbprint, bool>> looked_for;
  gateway::Sessions ended;
  std::string why_no_sessions;  // If nobody meant to look at them: a reason, which excuses that.
  std::string left_to_do;       // For a file, whose server cannot be seen.

  Findings findings;  // Why something could not be seen or done.
  Status status = Status::fine;

  void take(const Error& error);
};
using Sightings = std::vector<Sighting>;

struct Verdict {
  struct Line {
    const Out* out = nullptr;
    Answer refused = Answer::not_seen;
    Answer disconnected = Answer::not_seen;
    bool is_listed = false;  // Otherwise it is refused, if at all, because its CA is not trusted.
  };
  struct AtGateway {
    Sighting sighting;
    bool is_ours = false;  // The ledger's clients are seen to connect here.
    std::vector<Line> lines;
    Answer answer = Answer::yes;
  };

  // For what a caller knows besides. An error that is no `unseen` one makes the answer no.
  void add(Findings more, Status if_failed = Status::check_failed);

  std::vector<AtGateway> gateways;
  GateResult scope;  // What was examined and left out, and warnings of lists that fill up.
  Findings findings;
  Status status = Status::fine;
};

// `state` and `roll` say who should be out. The verdict points into `roll`.
Verdict judge(const Assessment& state, const Roll& roll, Sightings sightings);

// Of the gateway's open sessions, those that may be on a certificate which it is to refuse.
gateway::Sessions sessions_to_end(const Roll& roll, const Sighting& sighting);

// Whether there is reason to think that the ledger's clients connect to a gateway.
bool is_ours(const gateway::Gateway& gateway, const Inventory& inventory,
             const std::vector<crypto::Certificate>& authorities, bool is_in_state);
// Whether a gateway is seen to accept none of the ledger's certificates, listed or not.
bool is_anothers(const gateway::Gateway& gateway, const Inventory& inventory,
                 const std::vector<crypto::Certificate>& authorities);

// An entry for each gateway of which the verdict says something that the ledger does not.
Change evidence_from(const Verdict& verdict);

}  // namespace certledger::access
