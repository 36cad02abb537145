#include "importers/records.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/unicode.hpp"
#include "importers/ca_index.hpp"
#include "importers/gateways.hpp"
#include "importers/json_lists.hpp"
#include "importers/powershell.hpp"
#include "ledger/document.hpp"
#include "terraform/input.hpp"
#include "wiring/hcl_values.hpp"

namespace certledger::importers {
namespace {

constexpr std::string_view crl_start = "-----BEGIN X509 CRL-----";

constexpr std::string_view export_key = "CertificateRevocationList";

bool is_der(std::string_view bytes) {
  return bytes.size() > 1 && bytes[0] == '0' &&
         contains("\x80\x81\x82\x83\x84", bytes.substr(1, 1));
}

Records from_terraform(terraform::Node root) {
  const auto snapshot = terraform::read_snapshot(root, {});
  const auto gateways = gateways_in(snapshot);
  if (gateways.empty()) {
    throw bad_input(
        "it has no gateway with a point-to-site configuration, and `import` takes only a gateway's "
        "list from Terraform",
        "`certledger adopt` records the certificates in Terraform's state, and finds former users "
        "in older states");
  }
  Records records{.kind = "a gateway's list in Terraform", .rows = revocations_in(gateways, false)};
  for (const auto& held : snapshot.holdings) {
    if (!held.certificate.can_sign && held.certificate.allows_client_authentication)
      records.passed_over.push_back(held.certificate);
  }
  return records;
}

std::optional<Records> from_gateways(terraform::Node root) {
  const auto gateways = gateways_in(root);
  if (gateways.empty()) return std::nullopt;
  return Records{.kind = "a gateway's list", .rows = revocations_in(gateways, true)};
}

Records from_json(std::string bytes, const ListOptions& options) {
  auto document = terraform::read_json(std::move(bytes));
  // `terraform console` prints what jsonencode made as one more string.
  if (document.root().kind() == terraform::Node::Kind::text)
    document = terraform::read_json(std::string(document.root().text()));
  const auto root = document.root();
  if (is_from_terraform(root)) return from_terraform(root);
  if (auto records = from_gateways(root)) return std::move(*records);
  if (auto records = read_json_list(root, options)) return std::move(*records);
  throw bad_input(
      "its JSON has no gateway with a point-to-site configuration, and no list of thumbprints",
      "give the output of `az network vnet-gateway show`, or see `certledger import --help` for "
      "what else can be imported");
}

Records from_hcl(std::string bytes, const ListOptions& options) {
  auto json = wiring::hcl_as_json(decode_legacy_text(std::move(bytes)));
  const auto document = terraform::JsonDocument::parse(json);
  if (!document)
    throw bad_input("it is HCL, with a string that cannot be read", "`terraform fmt` shows where");
  if (auto records = read_json_list(document->root(), options)) return std::move(*records);
  throw bad_input("it is HCL, and none of its variables is a list of thumbprints",
                  "give the file that has the revoked certificates; `certledger add` reads a "
                  "certificate that stands in HCL");
}

Records from_table(const Table& table, const ListOptions& options) {
  return is_from_gateway(table) ? read_revoked_list(table, options, "a gateway's list")
                                : read_list(table, options);
}

Records from_text(std::string bytes, const ListOptions& options) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0"))
    throw bad_input("it is a spreadsheet's own file", "save the sheet as CSV");
  const auto text = decode_legacy_text(std::move(bytes));
  if (contains(text, std::string_view("\0", 1)))
    throw bad_input("it is not text", "save the sheet as CSV");
  auto json = contains(text, "-----BEGIN") ? std::nullopt : property_list_as_json(text);
  if (!json) return from_table(read_table(text, options.columns), options);
  const auto document = terraform::read_json(std::move(*json));
  if (auto records = from_gateways(document.root())) return std::move(*records);
  if (const auto table = table_of(document.root())) return from_table(*table, options);
  throw bad_input(
      "PowerShell's text shows no gateway's point-to-site configuration, and no thumbprint",
      "pipe the gateway to `ConvertTo-Json -Depth 10`, and give that");
}

}  // namespace

std::string unwrapped(std::string bytes) {
  if (is_der(bytes) || bytes.starts_with("\x1F\x8B") || bytes.starts_with("PK\x03\x04"))
    return bytes;
  bytes = decode_text(std::move(bytes));
  if (!contains(bytes, "\n")) std::ranges::replace(bytes, '\r', '\n');
  // Lines are blanked and not removed, so that the others keep their numbers.
  const auto blank = [&](std::string_view line) {
    std::fill_n(bytes.begin() + (line.data() - bytes.data()), trim(line).size(), ' ');
  };
  std::vector<std::string_view> comments;
  for (std::string_view rest = bytes; !rest.empty();) {
    const auto line = trim(take_line(rest));
    if (line.starts_with("```")) {
      blank(line);
      if (const auto end = rest.rfind("```"); end != std::string_view::npos)
        blank(rest.substr(end, 3));
    } else if (line.starts_with("//") || line.starts_with('#')) {
      comments.push_back(line);
    } else if (!line.empty()) {
      if (line.starts_with('{') || line.starts_with('[')) std::ranges::for_each(comments, blank);
      break;
    }
  }
  return bytes;
}

bool is_aws_export(std::string_view text) {
  text = trim(text);
  return (text.starts_with('{') && contains(text, fmt::format("\"{}\"", export_key))) ||
         (text.starts_with('"') && text.substr(1).starts_with(crl_start));
}

Format format_of(std::string_view bytes, const ColumnChoices& choices) {
  if (ledger::may_hold_entries(bytes) && contains(bytes, "entry")) return Format::ledger;
  if (bytes.starts_with("PK\x03\x04") && contains(bytes, "xl/")) return Format::text;
  if (is_der(bytes) || is_aws_export(bytes)) return Format::certificates;
  if (looks_like_json(bytes)) return Format::json;
  if (is_ca_index(bytes)) return Format::ca_index;
  if (wiring::looks_like_hcl(bytes)) return Format::hcl;
  if (starts_as_table(bytes, choices)) return Format::text;
  if (terraform::looks_like_terraform(bytes)) return Format::json;
  if (contains(bytes, "-----BEGIN"))
    return has_pem_cells(bytes) ? Format::text : Format::certificates;
  return bytes.starts_with("MII") ? Format::certificates : Format::text;
}

Records read_records(std::string bytes, Format format, const ListOptions& options) {
  if (format == Format::json) return from_json(std::move(bytes), options);
  return format == Format::hcl ? from_hcl(std::move(bytes), options)
                               : from_text(std::move(bytes), options);
}

crypto::Crls crls_in(std::string_view bytes) {
  if (is_der(bytes)) return crypto::read_crls(bytes);
  auto text = unwrapped(std::string(bytes));
  if (!is_aws_export(text)) return crypto::read_crls(text);
  const auto document = terraform::read_json(std::move(text));
  const auto root = document.root();
  return crypto::read_crls(
      (root.kind() == terraform::Node::Kind::text ? root : root.any_case(export_key)).text());
}

void require_no_status(std::string_view bundle) {
  // `openssl crl -text` speaks of revocations too, and its CRL is read.
  if (is_der(bundle) || contains(bundle, crl_start)) return;
  for (std::size_t number = 1; !bundle.empty(); ++number) {
    const auto line = lower(take_line(bundle));
    // A subject, an address or a line of base64 may have the word by chance.
    if (!contains(line, "revoked") || contains(line, "cn=") || contains(line, "cn =") ||
        contains(line, "://") ||
        (trim(line).size() >= 64 && trim(line).find_first_of(" ,;\t|") == std::string_view::npos))
      continue;
    throw bad_input(
        fmt::format(
            "it holds certificates, and line {} says 'revoked', but it cannot be read as a table",
            number),
        "save it as CSV with a row of headings, or pass --revoked if all of them are revoked");
  }
}

}  // namespace certledger::importers
