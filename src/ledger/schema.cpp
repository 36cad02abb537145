#include "ledger/schema.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "crypto/crl.hpp"
#include "crypto/digest.hpp"
#include "crypto/ssh_key.hpp"

namespace certledger::ledger {
namespace {

constexpr std::int64_t format_number = 1;

// Typed access to one table. Keys that nobody asks for are ignored.
class Fields {
 public:
  Fields(std::string_view name, const Table& table) : name_(name), table_(table) {}

  void check(bool holds, std::string_view key, std::string_view problem) const {
    if (!holds) throw Malformed(fmt::format("{}.{} {}", name_, key, problem));
  }
  template <typename T>
  [[nodiscard]] const T* get(std::string_view key) const {
    const auto* value = find(table_, key);
    check(value == nullptr || std::holds_alternative<T>(value->data), key, "has the wrong type");
    return value == nullptr ? nullptr : &std::get<T>(value->data);
  }
  template <typename T>
  [[nodiscard]] std::optional<T> optional(std::string_view key) const {
    const auto* value = get<T>(key);
    return value == nullptr ? std::nullopt : std::optional(*value);
  }
  template <typename T = std::string>
  [[nodiscard]] const T& required(std::string_view key) const {
    const auto* value = get<T>(key);
    if (value == nullptr) throw Malformed(fmt::format("{}.{} is missing", name_, key));
    return *value;
  }
  // For a key that an earlier release ignored, and so accepted with any type.
  template <typename T>
  [[nodiscard]] std::optional<T> if_of_type(std::string_view key) const {
    const auto* value = find(table_, key);
    const auto* typed = value == nullptr ? nullptr : std::get_if<T>(&value->data);
    return typed == nullptr ? std::nullopt : std::optional(*typed);
  }
  [[nodiscard]] std::optional<Thumbprint> if_thumbprint(std::string_view key) const {
    return Thumbprint::parse_exact(if_of_type<std::string>(key).value_or(""));
  }
  [[nodiscard]] Strings texts(std::string_view key) const {
    Strings all;
    for (const auto& item : if_of_type<Array>(key).value_or(Array())) {
      if (const auto* each = std::get_if<std::string>(&item.data)) all.push_back(*each);
    }
    return all;
  }

  [[nodiscard]] std::string text(std::string_view key) const {
    return optional<std::string>(key).value_or("");
  }
  [[nodiscard]] std::string hex(std::string_view key, Case letters, std::size_t digits = 0) const {
    auto value = text(key);
    check(value.empty() || (is_hex(value, letters) && (digits == 0 || value.size() == digits)), key,
          "is not hex of the right case and length");
    return value;
  }
  template <typename T>
  [[nodiscard]] T id(std::string_view key, const std::string* value) const {
    const auto parsed = value == nullptr ? std::nullopt : T::parse_exact(*value);
    if (!parsed)
      throw Malformed(
          fmt::format("{}.{} is not {} hex digits of the right case", name_, key, 2 * T::size));
    return *parsed;
  }

 private:
  std::string_view name_;
  const Table& table_;
};

Author decode_author(const Fields& in) {
  Author by{in.required("name"), in.required<Time>("at"), in.required("key"), {}};
  if (const auto* parents = in.get<Array>("parents")) {
    for (const auto& parent : *parents) {
      const auto id = in.id<EntryId>("parents", std::get_if<std::string>(&parent.data));
      in.check(by.parents.empty() || by.parents.back() < id, "parents",
               "is not sorted, or repeats an id");
      by.parents.push_back(id);
    }
  }
  return by;
}

CertFacts decode_facts(const Fields& in) {
  CertFacts facts{in.text("subject"),
                  in.text("issuer"),
                  in.hex("serial", Case::upper),
                  in.hex("sha256", Case::lower, 64),
                  in.hex("spki", Case::lower, 64),
                  in.hex("aki", Case::lower),
                  {},
                  in.if_of_type<Time>("not_before"),
                  in.if_of_type<std::string>("ski").value_or(""),
                  in.if_of_type<bool>("ecdsa").value_or(false),
                  in.if_thumbprint("twin")};
  if (const auto* table = in.get<Table>("from")) {
    const Fields from("cert.from", *table);
    facts.from = {from.text("address"), from.text("lineage"), from.optional<std::int64_t>("serial"),
                  from.if_of_type<bool>("restored").value_or(false),
                  from.if_of_type<std::string>("gateway").value_or("")};
  }
  return facts;
}

std::string decode_key(const Fields& in, Entry& entry) {
  const auto& line = in.required("key");
  const auto key = crypto::SshKey::from_line(line);
  entry.key_fingerprint = key && key->line() == line ? key->fingerprint() : "";
  in.check(!entry.key_fingerprint.empty(), "key", "is not an SSH public key, as TYPE BASE64");
  return line;
}

Thumbprint decode_thumbprint(const Fields& in) {
  return in.id<Thumbprint>("sha1", &in.required("sha1"));
}

Init decode_init(const Fields& in, Entry& entry) {
  if (const auto format = in.required<std::int64_t>("format"); format != format_number) {
    entry.unknown = fmt::format("format {}", format);
    return {};
  }
  Init init{in.required("name"), decode_key(in, entry), in.required("nonce")};
  in.check(is_hex(init.nonce), "nonce", "is not hex");
  if (const auto* replaces = in.get<std::string>("replaces"))
    init.replaces = in.id<EntryId>("replaces", replaces);
  return init;
}

Reason decode_reason(const Fields& in) {
  const auto reason = crypto::reason_named(in.required("reason"));
  in.check(reason.has_value(), "reason", "is not a reason of RFC 5280");
  return reason.value_or(Reason::unspecified);
}

Role decode_role(const Fields& in) {
  const auto role = in.required("role") == "admin" ? Role::admin : Role::writer;
  in.check(in.required("role") == name_of(role), "role", "is neither writer nor admin");
  return role;
}

std::vector<Thumbprint> decode_thumbprints(const Fields& in, std::string_view key) {
  std::vector<Thumbprint> all;
  for (const auto& each : in.optional<Array>(key).value_or(Array()))
    all.push_back(in.id<Thumbprint>(key, std::get_if<std::string>(&each.data)));
  return all;
}

Evidence decode_evidence(const Fields& in) {
  const auto sorted = [&](std::string_view key) {
    auto all = decode_thumbprints(in, key);
    std::ranges::sort(all);
    return all;
  };
  return {in.required("name"), in.required("gateway"), in.required<Time>("seen"),
          sorted("refused"),   sorted("disconnected"), in.texts("ended"),
          sorted("failed"),    in.text("failure")};
}

Retire decode_retire(const Fields& in) {
  Retire retire{in.required("name"), in.text("subject"), in.hex("spki", Case::lower, 64),
                in.hex("ski", Case::lower)};
  in.check(!retire.spki.empty(), "spki", "is missing");
  retire.covers = decode_thumbprints(in, "covers");
  return retire;
}

RevokeSerial decode_serial(const Fields& in) {
  RevokeSerial bare{in.required("name"),         in.required("issuer"),
                    in.hex("aki", Case::lower),  in.hex("serial", Case::upper),
                    decode_reason(in),           in.optional<Time>("since"),
                    in.optional<Time>("expires")};
  in.check(!bare.issuer.empty(), "issuer", "is empty");
  in.check(!bare.serial.empty(), "serial", "is missing");
  in.check(bare.serial.size() <= crypto::longest_serial, "serial", "is too long");
  return bare;
}

Statement decode_action(Action action, const Fields& in, Entry& entry) {
  switch (action) {
    case Action::init:
      return decode_init(in, entry);
    case Action::add:
      return Add{in.required("name"),
                 decode_thumbprint(in),
                 in.optional<Time>("expires"),
                 in.optional<bool>("external").value_or(false),
                 {},
                 in.if_of_type<bool>("runs_out").value_or(false),
                 in.if_of_type<Time>("issued_after"),
                 in.if_thumbprint("barred_by"),
                 in.if_of_type<bool>("readmitted").value_or(false)};
    case Action::revoke:
      return Revoke{in.required("name"),
                    decode_thumbprint(in),
                    decode_reason(in),
                    in.text("note"),
                    in.optional<Time>("since"),
                    in.if_of_type<Time>("with_all_issued_until"),
                    in.if_of_type<bool>("tracked").value_or(false),
                    in.texts("enforced_on"),
                    in.texts("failed_on")};
    case Action::prune:
      return Prune{in.required("name"), decode_thumbprint(in), in.required<Time>("expired"),
                   in.if_of_type<bool>("from_certificate").value_or(false)};
    case Action::admit:
      return Admit{in.required("name"), decode_key(in, entry), decode_role(in)};
    case Action::dismiss:
      return Dismiss{in.required("name"), decode_key(in, entry), in.text("note")};
    case Action::retire:
      return decode_retire(in);
    case Action::revoke_serial:
      return decode_serial(in);
    case Action::evidence:
      return decode_evidence(in);
    case Action::unknown:
      break;
  }
  return Unknown();
}

Action action_named(std::string_view name) {
  for (const auto action :
       {Action::init, Action::add, Action::revoke, Action::prune, Action::admit, Action::dismiss,
        Action::retire, Action::revoke_serial, Action::evidence}) {
    if (name == name_of(action)) return action;
  }
  return Action::unknown;
}

// Collects the values that are there, and leaves the absent ones out.
class Builder {
 public:
  template <typename T>
  Builder& put(const char* key, const T& value) {
    if constexpr (requires { value.empty(); }) {
      if (value.empty()) return *this;
    }
    table_.push_back({key, {value}});
    return *this;
  }
  template <typename T>
  Builder& put(const char* key, const std::optional<T>& value) {
    return value ? put(key, *value) : *this;
  }
  [[nodiscard]] const Table& table() const { return table_; }

 private:
  Table table_;
};

Array array_of(const Strings& texts) {
  Array array;
  for (const auto& text : texts) array.push_back({text});
  return array;
}

Array array_of(const std::vector<Thumbprint>& thumbprints) {
  Array array;
  for (const auto& each : thumbprints) array.push_back({each.hex()});
  return array;
}

void encode(const Init& init, Builder& out) {
  out.put("key", init.key).put("format", format_number).put("nonce", init.nonce);
  if (init.replaces) out.put("replaces", init.replaces->hex());
}

void encode(const Add& add, Builder& out) {
  out.put("sha1", add.sha1.hex()).put("expires", add.expires);
  if (add.external) out.put("external", true);
  if (add.runs_out) out.put("runs_out", true);
  out.put("issued_after", add.issued_after);
  if (add.barred_by) out.put("barred_by", add.barred_by->hex());
  if (add.readmitted) out.put("readmitted", true);
}

void encode(const Revoke& revoke, Builder& out) {
  out.put("sha1", revoke.sha1.hex()).put("reason", std::string(name_of(revoke.reason)));
  out.put("since", revoke.since).put("with_all_issued_until", revoke.issued_until);
  if (revoke.tracked) out.put("tracked", true);
  out.put("enforced_on", array_of(revoke.enforced_on)).put("failed_on", array_of(revoke.failed_on));
}

void encode(const Prune& prune, Builder& out) {
  out.put("sha1", prune.sha1.hex()).put("expired", prune.expired);
  if (prune.from_certificate) out.put("from_certificate", true);
}

void encode(const Admit& admit, Builder& out) {
  out.put("key", admit.key).put("role", std::string(name_of(admit.role)));
}

void encode(const Dismiss& dismiss, Builder& out) { out.put("key", dismiss.key); }

void encode(const Retire& retire, Builder& out) {
  out.put("subject", retire.subject).put("spki", retire.spki).put("ski", retire.ski);
  out.put("covers", array_of(retire.covers));
}

void encode(const RevokeSerial& bare, Builder& out) {
  out.put("issuer", bare.issuer).put("aki", bare.aki).put("serial", bare.serial);
  out.put("reason", std::string(name_of(bare.reason)));
  out.put("since", bare.since).put("expires", bare.expires);
}

void encode(const Evidence& seen, Builder& out) {
  out.put("gateway", seen.gateway).put("seen", seen.seen).put("refused", array_of(seen.refused));
  out.put("disconnected", array_of(seen.disconnected)).put("ended", array_of(seen.ended));
  out.put("failed", array_of(seen.failed)).put("failure", seen.failure);
}

void encode(const Unknown&, Builder&) { throw Malformed("its action is not known"); }

Table encode_facts(const CertFacts& facts) {
  Builder from;
  from.put("address", facts.from.address).put("lineage", facts.from.lineage);
  from.put("serial", facts.from.serial);
  if (facts.from.restored) from.put("restored", true);
  from.put("gateway", facts.from.gateway);
  Builder cert;
  cert.put("subject", facts.subject).put("issuer", facts.issuer).put("serial", facts.serial);
  cert.put("sha256", facts.sha256).put("spki", facts.spki).put("aki", facts.aki);
  cert.put("not_before", facts.not_before).put("ski", facts.ski);
  if (facts.ecdsa) cert.put("ecdsa", true);
  if (facts.twin) cert.put("twin", facts.twin->hex());
  return cert.put("from", from.table()).table();
}

}  // namespace

Entry decode_entry(const Table& table) {
  const Fields parts("entry", table);
  std::string_view action;
  for (const auto& field : table) {
    if (field.key == "cert" || field.key == "by" || field.key == "sig") continue;
    if (!action.empty())
      throw Malformed(
          fmt::format("it has both '{}' and '{}', but an entry has one action", action, field.key));
    if (field.key.empty()) throw Malformed("it has an empty key");
    action = field.key;
  }
  if (action.empty()) throw Malformed("it has no action");

  Entry entry;
  const auto kind = action_named(action);
  entry.payload = canonical_line(action, parts.required<Table>(action));
  const auto* cert = parts.get<Table>("cert");
  if (cert != nullptr) entry.payload += canonical_line("cert", *cert);
  entry.payload += canonical_line("by", parts.required<Table>("by"));
  entry.id = id_of(entry.payload);
  entry.signature = parts.required("sig");
  entry.by = decode_author({"by", parts.required<Table>("by")});
  if (entry.by.parents.empty() != (kind == Action::init)) {
    throw Malformed("by.parents is absent on init, and present on every other entry");
  }
  entry.statement = decode_action(kind, {action, parts.required<Table>(action)}, entry);
  set_note(
      entry.statement,
      Fields(action, parts.required<Table>(action)).if_of_type<std::string>("note").value_or(""));
  if (kind == Action::unknown) entry.unknown = fmt::format("the action '{}'", action);
  if (cert != nullptr && entry.unknown.empty()) {
    if (kind != Action::add) throw Malformed("only an add has a cert");
    std::get<Add>(entry.statement).cert = decode_facts({"cert", *cert});
  }
  return entry;
}

std::string body_of(const Statement& statement) {
  Builder action;
  action.put("name", name_in(statement));
  std::visit([&](const auto& said) { encode(said, action); }, statement);
  action.put("note", std::string(note_in(statement)));
  const auto* add = std::get_if<Add>(&statement);
  const auto cert = add != nullptr ? encode_facts(add->cert) : Table();
  return canonical_line(name_of(action_of(statement)), action.table()) +
         (cert.empty() ? "" : canonical_line("cert", cert));
}

std::string payload_of(std::string_view body, const Author& by) {
  Array parents;
  for (const auto& parent : by.parents) parents.push_back({parent.hex()});
  Builder author;
  author.put("name", by.name).put("at", by.at).put("key", by.key).put("parents", parents);
  return std::string(body) + canonical_line("by", author.table());
}

std::string_view body_of(const Entry& entry) {
  return std::string_view(entry.payload).substr(0, entry.payload.rfind("\nby = ") + 1);
}

EntryId id_of(std::string_view payload) { return EntryId::from_bytes(crypto::sha256(payload)); }

std::string entry_text(std::string_view payload, std::string_view signature) {
  return fmt::format("\n[entry.{}]\n{}sig = \"{}\"\n", id_of(payload).hex(), payload, signature);
}

}  // namespace certledger::ledger
