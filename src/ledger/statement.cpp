#include "ledger/statement.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"
#include "crypto/crl.hpp"

namespace certledger::ledger {

std::string_view name_of(Role role) { return role == Role::admin ? "admin" : "writer"; }

std::string_view name_of(Action action) {
  constexpr std::array names{"init",    "add",    "revoke",        "prune",    "admit",
                             "dismiss", "retire", "revoke_serial", "evidence", "unknown"};
  static_assert(names.size() == std::variant_size_v<Statement>);
  return names.at(static_cast<std::size_t>(action));
}

const std::string& name_in(const Statement& statement) {
  return std::visit([](const auto& said) -> const std::string& { return said.name; }, statement);
}

std::optional<Thumbprint> certificate_in(const Statement& statement) {
  std::optional<Thumbprint> found;
  std::visit(
      [&](const auto& said) {
        if constexpr (requires { said.sha1; }) found = said.sha1;
      },
      statement);
  return found;
}

std::string_view key_in(const Statement& statement) {
  std::string_view found;
  std::visit(
      [&](const auto& said) {
        if constexpr (requires { said.key; }) found = said.key;
      },
      statement);
  return found;
}

std::string_view note_in(const Statement& statement) {
  std::string_view found;
  std::visit(
      [&](const auto& said) {
        if constexpr (requires { said.note; }) found = said.note;
      },
      statement);
  return found;
}

void set_note(Statement& statement, const std::string& note) {
  std::visit(
      [&](auto& said) {
        if constexpr (requires { said.note; }) said.note = note;
      },
      statement);
}

std::string revoked_by(const Statement& statement) {
  if (const auto* revoke = std::get_if<Revoke>(&statement)) return revoke->sha1.hex();
  const auto* bare = std::get_if<RevokeSerial>(&statement);
  if (bare == nullptr) return "";
  return fmt::format("{} {} {}", crypto::serial_key(bare->serial), bare->aki, bare->issuer);
}

std::string RevokeSerial::label() const { return fmt::format("{} (serial {})", name, serial); }

Add addition_of(const crypto::Certificate& certificate, std::string name) {
  return {.name = std::move(name),
          .sha1 = certificate.thumbprint,
          .expires = certificate.not_after,
          .cert = {.subject = certificate.subject,
                   .issuer = certificate.issuer,
                   .serial = certificate.serial,
                   .sha256 = certificate.sha256,
                   .spki = certificate.spki,
                   .aki = certificate.authority_key_id,
                   .not_before = certificate.not_before,
                   .ski = certificate.can_sign ? certificate.subject_key_id : "",
                   .ecdsa = certificate.ecdsa_signed,
                   .twin = certificate.twin}};
}

std::string describe_report(const Revoke& report) {
  const auto names = [](const Strings& ids) {
    Strings all;
    for (const auto& id : ids) all.push_back(id.substr(id.rfind('/') + 1));
    return join(all, ", ");
  };
  Strings parts;
  if (!report.enforced_on.empty()) parts.push_back("is refused by " + names(report.enforced_on));
  if (!report.failed_on.empty())
    parts.push_back("was in a failed update of " + names(report.failed_on));
  return join(parts, ", and ");
}

namespace {

std::string describe_evidence(const Evidence& seen) {
  Strings parts;
  if (!seen.refused.empty())
    parts.push_back("refuses " + counted(seen.refused.size(), "certificate"));
  if (!seen.failed.empty())
    parts.push_back("failed to take " + counted(seen.failed.size(), "revocation"));
  if (!seen.ended.empty()) parts.push_back("has disconnected " + join(abridged(seen.ended), ", "));
  if (parts.empty())
    parts.push_back("has no session on " +
                    counted(seen.disconnected.size(), "revoked certificate"));
  return fmt::format("report that {} {}", seen.name, join(parts, ", and "));
}

}  // namespace

std::string describe_action(const Statement& statement) {
  auto text = fmt::format("{} {}", name_of(action_of(statement)), name_in(statement));
  if (const auto* admit = std::get_if<Admit>(&statement))
    return fmt::format("add signer {} as {}", admit->name, name_of(admit->role));
  if (std::holds_alternative<Dismiss>(statement)) return "remove signer " + name_in(statement);
  if (const auto* retire = std::get_if<Retire>(&statement))
    return fmt::format("{} with {}", text, counted(retire->covers.size(), "certificate"));
  if (const auto* bare = std::get_if<RevokeSerial>(&statement)) return "revoke " + bare->label();
  if (const auto* seen = std::get_if<Evidence>(&statement)) return describe_evidence(*seen);
  const auto thumbprint = certificate_in(statement);
  if (!thumbprint) return text;
  const auto label = fmt::format("{} ({})", name_in(statement), thumbprint->brief());
  const auto* revoke = std::get_if<Revoke>(&statement);
  if (revoke != nullptr && revoke->is_report())
    return fmt::format("report that {} {}", label, describe_report(*revoke));
  return fmt::format("{} {}", name_of(action_of(statement)), label);
}

}  // namespace certledger::ledger
