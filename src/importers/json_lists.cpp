#include "importers/json_lists.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/encoding.hpp"
#include "importers/status.hpp"
#include "terraform/tfvars.hpp"

namespace certledger::importers {
namespace {

using terraform::Node;
using Kind = Node::Kind;

// Every row gets a cell for each key that came before its last one.
constexpr std::size_t most_keys = 256;

std::string cell_of(Node value) {
  if (value.kind() == Kind::truth) return value.is_true() ? "true" : "false";
  if (const auto number = value.integer()) return std::to_string(*number);
  // Windows PowerShell writes a time as /Date(MILLISECONDS)/.
  const auto text = value.text();
  if (text.starts_with("/Date(") && text.ends_with(")/")) {
    if (const auto count = parse_integer(text.substr(6, text.size() - 8)))
      return Time{*count / 1000}.text();
  }
  return std::string(trim(text));
}

class TableBuilder {
 public:
  void start_row() {
    table_.rows.push_back({table_.rows.size() + 1, {}});
    require_few_rows(table_.rows.size());
  }

  void set(std::string_view heading, std::string cell) {
    const auto [place, is_new] = places_.try_emplace(lower(heading), places_.size());
    if (is_new) table_.headings.emplace_back(heading);
    if (places_.size() > most_keys)
      throw bad_input(fmt::format("its objects are over the limit of {} different keys", most_keys),
                      "check that it is the right file");
    auto& cells = table_.rows.back().cells;
    cells.resize(std::max(cells.size(), place->second + 1));
    cells[place->second] = std::move(cell);
  }

  // ARM keeps an item's values under "properties".
  void add(Node item, std::string_view key) {
    start_row();
    if (!key.empty()) set(is_thumbprint(key) ? "thumbprint" : "name", std::string(key));
    if (item.kind() == Kind::text) {
      const auto* other = is_thumbprint(key) ? "name" : "thumbprint";
      set(contains(item.text(), "-----BEGIN") ? "certificate" : other, cell_of(item));
    }
    for (const auto part : {item, item["properties"]}) {
      for (const auto& [name, value] : part.fields()) {
        // What is nested is not read, but its key may show that it is a status.
        if (value.first().exists() || !value.fields().empty()) {
          if (name != "properties") set(name, "(nested)");
        } else if (!value.is_null()) {
          set(name, cell_of(value));
        }
      }
    }
  }

  Table finish() && { return std::move(table_); }

 private:
  Table table_{.unit = "entry"};
  std::map<std::string, std::size_t> places_;
};

bool names_certificate(Node item) {
  if (item.kind() == Kind::text)
    return is_thumbprint(item.text()) || is_pem_certificate(trim(item.text()));
  return std::ranges::any_of(item.fields(),
                             [](const auto& field) {
                               const auto meaning = field_headed(field.first);
                               return meaning == Field::thumbprint ||
                                      (meaning == Field::certificate &&
                                       is_pem_certificate(trim(field.second.text())));
                             }) ||
         item["properties"]["thumbprint"].exists();
}

bool is_vault_item(Node item) {
  return item["attributes"].exists() &&
         (item["x509ThumbprintHex"].exists() || item["x5t"].exists());
}

// As the az command or the REST API gives them. A disabled one is not revoked, though its owner
// may believe so, and so the user must say which it is to be.
Records read_key_vault(const std::vector<Node>& items, ListOptions options) {
  TableBuilder builder;
  Strings disabled;
  for (const auto& item : items) {
    builder.start_row();
    const auto path = split(item["id"].text(), '/');  // https://VAULT/certificates/NAME[/VERSION]
    const std::string name(item["name"].exists() || path.size() < 5 ? item["name"].text()
                                                                    : path[4]);
    builder.set("name", name);
    if (item["x5t"].exists()) {
      builder.set(
          "thumbprint",
          to_hex(from_base64(replace_all(replace_all(item["x5t"].text(), "-", "+"), "_", "/"))
                     .value_or("")));
    } else {
      builder.set("x509ThumbprintHex", cell_of(item["x509ThumbprintHex"]));
    }
    if (item["cer"].exists()) builder.set("cer", cell_of(item["cer"]));
    const auto attributes = item["attributes"];
    const auto seconds = attributes["exp"].integer();
    builder.set("expires", seconds ? Time{*seconds}.text() : cell_of(attributes["expires"]));
    builder.set("enabled", cell_of(attributes["enabled"]));
    if (cell_of(attributes["enabled"]) == "false") disabled.push_back(name);
  }
  const bool chosen = std::ranges::any_of(options.columns, [](const ColumnChoice& choice) {
    return lower(choice.column) == "enabled";
  });
  if (!chosen && !disabled.empty() && !options.all_revoked) {
    throw bad_input(fmt::format("Key Vault has disabled {}, which a gateway accepts all the same",
                                counted(disabled.size(), "certificate")),
                    "pass --column ignore=enabled to record them as active, or --column "
                    "active=enabled to revoke them",
                    abridged(disabled));
  }
  if (!chosen) options.columns.push_back({Field::ignore, "enabled"});
  auto records = read_list(std::move(builder).finish(), options);
  records.kind = "Key Vault's certificates";
  return records;
}

// The variable of the revocations module has every certificate. The active ones are Terraform's,
// and `adopt` or `sync` records them with their addresses.
Table revoked_in_module_input(Node variable) {
  TableBuilder builder;
  for (const auto& [thumbprint, item] : variable["certificates"].fields()) {
    if (!is_one_of(item["status"].text(), "revoked listed")) continue;
    builder.start_row();
    builder.set("thumbprint", std::string(thumbprint));
    builder.set("name", cell_of(item["name"]));
    builder.set("expires", cell_of(item["expires"]));
  }
  return std::move(builder).finish();
}

struct Variable {
  std::string name;
  Table table;
  bool says_revoked = false;
};

bool name_says_revoked(std::string_view name) {
  const auto key = key_of(name);
  return (contains(key, "revoked") || contains(key, "revocation") || contains(key, "crl")) &&
         !contains(key, "unrevoked") && !contains(key, "notrevoked") &&
         !contains(key, "nonrevoked");
}

// A list may lie within another variable, as in vpn = { revoked_certificates = [...] }.
void find_variables(Node object, const std::string& prefix, std::vector<Variable>& found) {
  for (const auto& [key, value] : object.fields()) {
    const auto name = prefix + std::string(key);
    if (value["ledger_id"].exists() && value["certificates"].exists()) {
      found.push_back({name, revoked_in_module_input(value), true});
      continue;
    }
    const bool says_revoked = name_says_revoked(key);
    const bool is_empty = value.kind() == Kind::array
                              ? !value.first().exists()
                              : value.kind() == Kind::object && value.fields().empty();
    const auto before = found.size();
    if (!says_revoked) find_variables(value, name + ".", found);
    if (std::any_of(found.begin() + static_cast<std::ptrdiff_t>(before), found.end(),
                    [](const Variable& each) { return each.says_revoked; }))
      continue;
    auto table = table_of(value);
    // An array under such a name is the list, whatever is wrong with its items.
    if (!table && says_revoked && value.kind() == Kind::array && !is_empty)
      throw bad_input(fmt::format("the list {} has no thumbprint that can be read", name),
                      "give each item as 40 hex digits, or as an object with name and thumbprint");
    if (!table && !(says_revoked && is_empty)) {
      if (says_revoked) find_variables(value, name + ".", found);
      continue;
    }
    found.resize(before);
    found.push_back({name, std::move(table).value_or(Table()), says_revoked});
  }
}

Records read_variables(const std::vector<Variable>& variables, const ListOptions& options) {
  const bool named = std::ranges::any_of(variables, &Variable::says_revoked);
  if (!named && variables.size() == 1) {
    const auto& table = variables.front().table;
    if (Columns(table, options.columns).says_status()) return read_list(table, options);
  }
  Strings names;
  for (const auto& variable : variables) names.push_back(variable.name);
  if (!named && (!options.all_revoked || variables.size() > 1)) {
    throw bad_input(
        "no variable's name says that it lists revoked certificates",
        variables.size() > 1
            ? "copy the list to a file of its own, and name it revoked_certificates there"
            : "pass --revoked if this one does",
        abridged(names));
  }
  Records all{.heeds_revoked = !named};
  names.clear();
  for (const auto& [name, table, says_revoked] : variables) {
    if (named && !says_revoked) {
      all.remarks.push_back(
          fmt::format("passed over the variable {}, whose name does not say revoked", name));
      continue;
    }
    names.push_back(name);
    if (table.rows.empty()) continue;
    auto records = reading(name, [&] { return read_revoked_list(table, options, ""); });
    std::ranges::move(records.rows, std::back_inserter(all.rows));
    all.columns = std::move(records.columns);
  }
  all.kind = "the list in " + join(names, " and ");
  return all;
}

Records read_bare_list(const Table& table, const ListOptions& options) {
  if (!has_gateway_columns(table)) return read_list(table, options);
  if (is_from_gateway(table)) return read_revoked_list(table, options, "a gateway's list");
  if (table.headings.size() == 1 && !options.all_revoked) {
    throw bad_input(
        "it is an array of bare thumbprints, and nothing says whether they are revoked",
        "pass --revoked if they are. If they are active, give them as text, one on each line");
  }
  // A Virtual WAN's entries have only a name and a thumbprint, but so may any --query's.
  auto records = read_revoked_list(table, options, "a gateway's list, to judge by its keys");
  records.heeds_revoked = true;
  return records;
}

}  // namespace

bool looks_like_json(std::string_view text) {
  text = trim(text);
  if (text.starts_with("\"{") || text.starts_with("\"["))
    return contains(text.substr(0, 6), "\\\"");
  if (!text.starts_with('[')) return text.starts_with('{');
  return text.ends_with(']') || trim(text.substr(1)).find_first_of("{\"") == 0;
}

std::optional<Table> table_of(Node list) {
  TableBuilder builder;
  if (list.kind() == Kind::array) {
    const auto items = list.items("");
    if (std::ranges::none_of(items, names_certificate)) return std::nullopt;
    for (const auto& item : items) builder.add(item, "");
  } else if (list.kind() == Kind::object && names_certificate(list)) {
    builder.add(list, "");
  } else {
    const auto fields = list.fields();
    if (std::ranges::none_of(fields, [](const auto& field) {
          return is_thumbprint(field.first) || names_certificate(field.second);
        }))
      return std::nullopt;
    for (const auto& [key, item] : fields) builder.add(item, key);
  }
  return std::move(builder).finish();
}

bool has_gateway_columns(const Table& table) {
  const auto id = static_cast<std::size_t>(std::ranges::find(table.headings, "id", key_of) -
                                           table.headings.begin());
  return !table.headings.empty() &&
         std::ranges::all_of(table.headings,
                             [](const std::string& heading) {
                               return is_one_of(key_of(heading),
                                                "name thumbprint provisioningstate etag id "
                                                "resourcegroup resourcegroupname type");
                             }) &&
         (id == table.headings.size() || std::ranges::all_of(table.rows, [&](const CsvRow& row) {
            return id >= row.cells.size() || row.cells[id].empty() ||
                   contains(lower(row.cells[id]), "revokedcertificates");
          }));
}

bool is_from_gateway(const Table& table) {
  return has_gateway_columns(table) &&
         std::ranges::any_of(table.headings, [](const std::string& heading) {
           return is_one_of(key_of(heading), "provisioningstate etag");
         });
}

Records read_revoked_list(const Table& table, ListOptions options, std::string kind) {
  options.all_revoked = true;
  auto records = read_list(table, options);
  for (auto& row : records.rows)
    row.addition.name = terraform::name_without_suffix(row.addition.name, row.addition.sha1);
  records.kind = std::move(kind);
  records.heeds_revoked = false;
  return records;
}

std::optional<Records> read_json_list(Node root, const ListOptions& options) {
  // The REST APIs put a list under "value".
  const auto list = root["value"].kind() == Kind::array ? root["value"] : root;
  const auto items = list.kind() == Kind::array ? list.items("") : std::vector{list};
  if (std::ranges::any_of(items, is_vault_item)) return read_key_vault(items, options);
  std::vector<Variable> variables;
  find_variables(list, "", variables);
  const bool is_one_item =
      names_certificate(list) && std::ranges::none_of(variables, &Variable::says_revoked);
  if (list.kind() != Kind::array && !is_one_item)
    return variables.empty() ? std::nullopt : std::optional(read_variables(variables, options));
  const auto table = table_of(list);
  return table ? std::optional(read_bare_list(*table, options)) : std::nullopt;
}

}  // namespace certledger::importers
