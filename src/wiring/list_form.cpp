#include "wiring/list_form.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/unicode.hpp"
#include "terraform/module_input.hpp"
#include "wiring/hcl.hpp"
#include "wiring/hcl_values.hpp"

namespace certledger::wiring {
namespace {

// No shape of ours has a number that is not whole.
std::string value_as_json(terraform::Node value) {
  Strings parts;
  switch (value.kind()) {
    case terraform::Node::Kind::text:
      return std::string(trim(Json(value.text()).text()));
    case terraform::Node::Kind::number:
      return std::to_string(value.integer().value_or(0));
    case terraform::Node::Kind::truth:
      return value.is_true() ? "true" : "false";
    case terraform::Node::Kind::array:
      for (const auto item : value.items("the list")) parts.push_back(value_as_json(item));
      return "[" + join(parts, ",") + "]";
    case terraform::Node::Kind::object:
      for (const auto& [key, item] : value.fields())
        parts.push_back(Json(key).text() + ":" + value_as_json(item));
      return "{" + join(parts, ",") + "}";
    default:
      return "null";
  }
}

// The text as each side of its conflicts has it.
std::array<std::string, 2> sides_of(std::string_view text) {
  std::array<std::string, 2> sides;
  std::array takes{true, true};
  while (!text.empty()) {
    const auto line = take_line(text);
    if (line.starts_with("<<<<<<<")) {
      takes = {true, false};
    } else if (line.starts_with("|||||||")) {
      takes = {false, false};
    } else if (line.starts_with("=======")) {
      takes = {false, true};
    } else if (line.starts_with(">>>>>>>")) {
      takes = {true, true};
    } else {
      if (takes[0]) sides[0] += line;
      if (takes[1]) sides[1] += line;
    }
  }
  return sides;
}

std::optional<terraform::JsonDocument> parse_variables(std::string text) {
  if (auto document = terraform::JsonDocument::parse(text)) return document;
  try {
    text = hcl_as_json(text);
  } catch (const Error&) {
    return std::nullopt;
  }
  return terraform::JsonDocument::parse(text);
}

std::set<Thumbprint> thumbprints_of(std::string_view key, terraform::Node record) {
  std::vector texts{key};
  if (record["twins"].kind() == terraform::Node::Kind::array) {
    for (const auto twin : record["twins"].items("twins")) texts.push_back(twin.text());
  }
  std::set<Thumbprint> thumbprints;
  for (const auto text : texts) {
    if (const auto thumbprint = Thumbprint::parse(text)) thumbprints.insert(*thumbprint);
  }
  return thumbprints;
}

// Notes what one variable lists. Returns its form if it is a list in one of our shapes.
std::optional<ListForm> read_list(terraform::Node value, Variables& into) {
  if (value["ledger_id"].exists() && value["retirements"].exists()) {
    into.ledger_id = value["ledger_id"].text();
    // HCL's numbers are read as strings.
    const auto plain = [](terraform::Node node) {
      return replace_all(value_as_json(node), "\"", "");
    };
    if (const auto limit = parse_integer(plain(value["limit"])); limit >= 0)
      into.limit = static_cast<std::size_t>(limit.value_or(0));
    into.records += into.ledger_id + plain(value["retirements"]);
    Strings records;
    for (const auto& [key, record] : value["certificates"].fields()) {
      auto& text = records.emplace_back(key);
      for (const char* field : {"status", "key", "twins", "entries", "expires", "name"})
        text += " " + plain(record[field]);
      if (terraform::is_listed_status(record["status"].text()))
        into.listed.merge(thumbprints_of(key, record));
    }
    // Their order in the file means nothing, and a merge or an earlier release may have another.
    std::ranges::sort(records);
    into.records += join(records, "\n");
    return ListForm{.shape = terraform::Shape::module};
  }
  ListForm form;
  std::vector<terraform::Node> items;
  if (value.kind() == terraform::Node::Kind::object) {
    form.shape = terraform::Shape::map;
    for (const auto& [name, item] : value.fields()) items.push_back(item);
  } else if (value.kind() == terraform::Node::Kind::array) {
    items = value.items("the list");
    if (!items.empty())
      form.shape = items.front().kind() == terraform::Node::Kind::text
                       ? terraform::Shape::thumbprints
                       : terraform::Shape::list;
  } else {
    return std::nullopt;
  }
  for (const auto item : items) {
    const auto thumbprint = Thumbprint::parse(
        (form.shape == terraform::Shape::thumbprints ? item : item["thumbprint"]).text());
    if (!thumbprint) return std::nullopt;
    into.listed.insert(*thumbprint);
  }
  return form;
}

// HCL is taken for a list of ours only under our heading.
std::optional<ListForm> read_side(const std::string& text, Variables& into) {
  const auto document = parse_variables(text);
  if (!document || document->root().kind() != terraform::Node::Kind::object) {
    into.readable = false;
    for (const auto& item : hcl::parse(text).items) {
      if (!item.is_block) into.names.emplace(item.name);
    }
    return std::nullopt;
  }
  const auto fields = document->root().fields();
  std::optional<ListForm> form;
  for (const auto& [name, value] : fields) {
    into.names.emplace(name);
    form = read_list(value, into);
  }
  const bool hcl = text.starts_with(trim(terraform::hcl_heading));
  if (!form || fields.size() != 1 || (!hcl && !trim(text).starts_with('{'))) return std::nullopt;
  return ListForm{std::string(fields.front().first), form->shape, hcl};
}

// Empty for a variable that is declared without one.
std::optional<std::string> declared_type(std::string text, const std::string& variable) {
  if (const auto document = terraform::JsonDocument::parse(text)) {
    const auto all = document->root()["variable"];
    for (const auto group :
         all.kind() == terraform::Node::Kind::array ? all.items("it") : std::vector{all}) {
      if (group[variable].exists()) return hcl::compact(group[variable]["type"].text());
    }
    return std::nullopt;
  }
  const auto file = hcl::parse(text);
  const auto* block = file.find("variable", {variable});
  return block != nullptr ? std::optional(hcl::compact(block->attribute("type"))) : std::nullopt;
}

}  // namespace

Variables read_variables(std::string bytes) {
  const auto text = decode_legacy_text(std::move(bytes));
  const auto [ours, theirs] = sides_of(text);
  Variables file{.conflicted = ours != text};
  file.form = read_side(ours, file);
  if (!file.conflicted) return file;
  const auto other = read_side(theirs, file);
  if (!file.form || !other || file.names.size() != 1 ||
      (file.form->shape && other->shape && file.form->shape != other->shape)) {
    file.form.reset();
  } else if (other->shape) {
    file.form->shape = other->shape;
  }
  return file;
}

std::optional<terraform::Shape> declared_shape(const Strings& configuration,
                                               const std::string& variable) {
  for (const auto& text : configuration) {
    const auto type = declared_type(text, variable);
    if (!type) continue;
    if (variable == terraform::module_variable || contains(*type, "ledger_id"))
      return terraform::Shape::module;
    if (type->starts_with("map(")) return terraform::Shape::map;
    return *type == "list(string)" || *type == "set(string)" ? terraform::Shape::thumbprints
                                                             : terraform::Shape::list;
  }
  return std::nullopt;
}

std::optional<std::string> planned_list(terraform::Node plan, const std::string& variable) {
  const auto value = plan["variables"][variable]["value"];
  if (!value.exists()) return std::nullopt;
  return "{" + Json(variable).text() + ":" + value_as_json(value) + "}\n";
}

}  // namespace certledger::wiring
