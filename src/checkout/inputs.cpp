#include "checkout/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.hpp"
#include "base/unicode.hpp"
#include "crypto/fingerprint.hpp"
#include "crypto/twin.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "terraform/input.hpp"

namespace certledger::checkout {
namespace {

Error nothing_in(const std::string& name, std::string_view bytes,
                 const crypto::Material& material) {
  if (trim(bytes).empty())
    return bad_input(name + " is empty", "check the step that should have written it");
  if (!material.other.empty())
    return bad_input(fmt::format("{} holds {}, and no certificate", name, material.other),
                     "give the certificate's own file");
  if (bytes.starts_with("0\x82"))
    return bad_input(name + " is damaged, cut short, or DER of something other than a certificate",
                     "export it again");
  if (crypto::fingerprint_digits(bytes.substr(0, 256)).value_or("").size() ==
      2 * Thumbprint::size) {
    return bad_input(name + " holds a thumbprint, not a certificate",
                     "use `certledger add --thumbprint HEX --name NAME`");
  }
  return bad_input(name + " holds no certificate that can be read",
                   "give PEM, DER, base64, PKCS#7, PKCS#12 or an .ovpn profile");
}

// The name never decides how a file is read, only whether finding nothing in it is an error.
bool promises_certificate(const std::string& path, std::string_view bytes) {
  const auto name = lower(path);
  return bytes.starts_with("0\x82") ||
         std::ranges::any_of(words(".pem .crt .cer .cert .der .p12 .pfx .p7b .p7c"),
                             [&](std::string_view ending) { return name.ends_with(ending); });
}

// Returns the spellings that the user chooses.
Strings ask_who_is_meant(const access::Target& target, const Strings& meant, Prompter& prompter) {
  Strings lines;
  Strings words;
  for (const auto& spelling : meant) {
    const auto& records = target.spellings.at(spelling);
    const auto active = std::ranges::find_if(records, &ledger::Record::is_active);
    lines.push_back(describe(active != records.end() ? **active : *records.front()));
    words.push_back(shell_word(spelling));
  }
  const auto problem = fmt::format("'{}' could mean more than one person", target.typed);
  auto question = problem + ".";
  for (std::size_t i = 0; i < lines.size(); ++i)
    question += fmt::format(" {}: {}.", i + 1, lines[i]);
  const auto answer =
      lower(trim(prompter.ask(question + " Which? [NUMBER or all] ", false).value_or("")));
  if (answer == "all") return meant;
  const auto number = parse_integer(answer).value_or(0);
  if (number >= 1 && number <= std::ssize(meant))
    return {meant[static_cast<std::size_t>(number - 1)]};
  throw refused("ambiguous-name", problem,
                fmt::format("give the thumbprint of the one that you mean; for all of them, run "
                            "`certledger revoke {}`",
                            join(words, " ")),
                lines);
}

}  // namespace

crypto::Material InputReader::material_of(const std::string& name, std::string_view bytes) {
  return reading(name, [&] { return crypto::read_material(bytes, password_for(name)); });
}

Sources InputReader::read_directory(const std::string& directory) {
  const auto files = sys::files_under(directory);
  const auto progress = prompter.progress();
  Sources sources;
  std::size_t others = 0;
  for (const auto& file : files) {
    if (progress) progress("reading certificates", sources.size() + others, files.size());
    const auto bytes = sys::read_file(file, limits::input_bytes);
    auto material = material_of(file, bytes);
    if (!material.empty()) {
      sources.push_back({file, std::move(material), true});
    } else if (material.other.empty() && promises_certificate(file, bytes)) {
      throw nothing_in(file, bytes, material);
    } else {
      ++others;
    }
  }
  if (sources.empty())
    throw bad_input("the directory " + directory + " holds no certificate", "check the path");
  if (others > 0)
    notes.push_back(fmt::format("passed over {} with no certificate in {}", counted(others, "file"),
                                directory));
  return sources;
}

Source InputReader::read_source(const std::string& name, std::string_view bytes) {
  auto material = material_of(name, bytes);
  if (material.empty()) throw nothing_in(name, bytes, material);
  return {name, std::move(material), false};
}

Sources InputReader::read_sources(const Strings& paths) {
  Sources sources;
  for (const auto& path : paths) {
    if (sys::is_directory(path)) {
      std::ranges::move(read_directory(path), std::back_inserter(sources));
    } else {
      sources.push_back(
          read_source(sys::input_name(path), sys::read_input(path, limits::input_bytes)));
    }
  }
  return sources;
}

access::Certificates InputReader::client_certificates(const Sources& sources, bool allow_ca) {
  access::Certificates found;
  std::set<Thumbprint> seen;
  access::Certificates authorities;
  for (const auto& source : sources) {
    const auto& certificates = source.material.certificates;
    if (certificates.empty() && !source.in_directory) {
      throw bad_input(source.name + " is a certificate request, not a certificate",
                      "give the certificate that the CA issued for it");
    }
    const bool chain = !std::ranges::all_of(certificates, &crypto::Certificate::can_sign);
    for (const auto& certificate : certificates) {
      if (certificate.can_sign) authorities.push_back(certificate);
      const bool unwanted = certificate.can_sign && (chain || !allow_ca);
      if (unwanted && !chain && !source.in_directory) {
        throw bad_input(
            fmt::format("{} is a CA certificate, {}, not a client's", source.name,
                        certificate.subject),
            "give the client's certificate; `certledger add --allow-ca` records a CA all the same");
      }
      if (!seen.insert(certificate.thumbprint).second) continue;
      if (unwanted) {
        notes.push_back(
            fmt::format("skipped the CA certificate {} in {}", certificate.subject, source.name));
      } else {
        found.push_back(certificate);
      }
    }
  }
  if (found.empty())
    throw bad_input(
        "there is no client certificate in " + Path(sources.front().name).parent_path().string(),
        "check the path");
  for (auto& certificate : found) certificate.twin = crypto::twin_under(certificate, authorities);
  return found;
}

access::Target InputReader::find_target(const ledger::Lookup& lookup, const std::string& what) {
  auto typed = what;
  if (what == "-" || (!lookup.has_name(what) && sys::exists(what) && !sys::is_directory(what))) {
    const auto name = sys::input_name(what);
    const auto bytes = sys::read_input(what, limits::input_bytes);
    const auto digits = bytes.size() < 512 ? crypto::fingerprint_digits(reading(
                                                 name, [&] { return decode_text(bytes); }))
                                           : std::nullopt;
    if (!digits || digits->size() < 2 * Thumbprint::size) {
      access::Target target{what, {}, false, client_certificates({read_source(name, bytes)})};
      for (const auto& certificate : target.certificates) {
        if (const auto* record = lookup.inventory().find(certificate.thumbprint))
          target.records.push_back(record);
      }
      return target;
    }
    typed = *digits;
  }
  auto match = lookup.find(typed);
  return {what, std::move(match.records), match.by_name, {}, std::move(match.spellings)};
}

terraform::Snapshot read_terraform(const std::string& path, const terraform::Selection& selection) {
  auto bytes = sys::read_input(path, limits::terraform_bytes);
  return reading(sys::input_name(path),
                 [&] { return terraform::read_snapshot(std::move(bytes), selection); });
}

terraform::Snapshot InputReader::read_active(const std::string& path,
                                             const terraform::Selection& selection) {
  Sources sources;
  if (sys::is_directory(path)) {
    sources = read_directory(path);
  } else {
    const auto name = sys::input_name(path);
    auto bytes = sys::read_input(path, limits::terraform_bytes);
    // A plan has certificates in its text too, so it must never get to the other reader.
    if (trim(bytes).empty() || terraform::looks_like_terraform(bytes)) {
      return reading(name, [&] { return terraform::read_snapshot(std::move(bytes), selection); });
    }
    sources = {read_source(name, bytes)};
  }
  terraform::Snapshot snapshot;
  // This refuses a path with no certificate. The CAs stay in, since the ledger may record one.
  client_certificates(sources, true);
  for (const auto& source : sources) {
    for (const auto& certificate : source.material.certificates)
      snapshot.holdings.push_back({"", certificate});
  }
  return snapshot;
}

std::vector<access::Target> InputReader::find_targets(const ledger::Inventory& inventory,
                                                      const Strings& typed) {
  std::vector<access::Target> targets;
  targets.reserve(typed.size());
  const ledger::Lookup lookup(inventory);
  for (const auto& what : typed) targets.push_back(find_target(lookup, what));
  return targets;
}

std::vector<access::Target> InputReader::find_people(const ledger::Inventory& inventory,
                                                     const Strings& typed) {
  std::vector<access::Target> targets;
  for (auto& target : find_targets(inventory, typed)) {
    auto meant = access::spellings_meant(target, typed);
    if (meant.size() > 1) meant = ask_who_is_meant(target, meant, prompter);
    for (const auto& spelling : meant)
      targets.push_back({target.typed, target.spellings.at(spelling), true});
    if (meant.empty()) targets.push_back(std::move(target));
  }
  return targets;
}

terraform::Snapshot read_plan(const std::string& path, const terraform::Selection& selection) {
  auto plan = read_terraform(path, selection);
  if (plan.is_plan) return plan;
  throw bad_input(sys::input_name(path) + " is a state, not a plan",
                  "give the output of `terraform show -json PLANFILE`");
}

crypto::PasswordSource InputReader::password_for(const std::string& file) {
  return [this, file]() -> std::string {
    if (password_file && !password_) {
      const auto text = decode_text(sys::read_input(*password_file, limits::key_bytes));
      password_ = text.substr(0, text.find_first_of("\r\n"));
    }
    auto password = password_ ? password_ : sys::environment("CERTLEDGER_PASSWORD");
    if (!password) password = prompter.ask("Password for " + file + ": ", true);
    if (password) return *password;
    throw bad_input(
        "it needs a password, and there is no terminal to ask on",
        "set CERTLEDGER_PASSWORD, or pass --password-file FILE if this command takes it");
  };
}

std::string ledger_text(std::string_view what, const std::string& text) {
  if (trim_invisible(text).empty())
    throw bad_input(fmt::format("{} is empty", what), "give some text");
  if (text.size() > limits::text_bytes) {
    throw bad_input(fmt::format("{} is over the limit of {} bytes", what, limits::text_bytes),
                    "shorten it");
  }
  if (is_plain_text(text)) return text;
  throw bad_input(fmt::format("{} holds a control character, a line break, a direction mark or "
                              "bytes that are not UTF-8",
                              what),
                  "type it again as one line of plain text", {text});
}

}  // namespace certledger::checkout
