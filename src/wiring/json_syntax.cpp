#include "wiring/json_syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/json.hpp"
#include "terraform/json_node.hpp"
#include "wiring/hcl.hpp"

namespace certledger::wiring {
namespace {

using terraform::Node;

bool is_name(std::string_view text) {
  const hcl::Tokenizer tokens(text);
  return tokens.peek().kind == hcl::Token::Kind::word && tokens.peek().text == text;
}

bool is_expression(const std::string& text) {
  const auto line = "a = " + text;
  const auto file = hcl::parse(line);
  return !file.problem && file.items.size() == 1 && file.items.front().end == line.size();
}

// A string is a template, but where `is_bare`: there it names a provider or a type.
std::string string_as_hcl(std::string_view text, bool is_bare) {
  Strings readings;
  if (is_bare) readings.emplace_back(text);
  if (text.starts_with("${") && text.ends_with('}')) {
    const std::string inner(trim(text.substr(2, text.size() - 3)));
    readings = {inner, "(" + inner + "\n)"};
  }
  if (contains(text, "${") || contains(text, "%{")) readings.push_back(fmt::format("\"{}\"", text));
  const auto found = std::ranges::find_if(readings, is_expression);
  return found != readings.end() ? *found : hcl_string(text);
}

std::string value_as_hcl(Node value, bool is_bare) {
  Strings parts;
  switch (value.kind()) {
    case Node::Kind::text:
      return string_as_hcl(value.text(), is_bare);
    case Node::Kind::array:
      for (const auto item : value.items("it")) parts.push_back(value_as_hcl(item, is_bare));
      return "[" + join(parts, ", ") + "]";
    case Node::Kind::object:
      for (const auto& [key, item] : value.fields())
        parts.push_back(string_as_hcl(key, is_bare) + " = " + value_as_hcl(item, is_bare));
      return "{ " + join(parts, ", ") + " }";
    default:
      return value.json();
  }
}

// Each label is one level of objects, and any level may be an array of them.
void write_blocks(Node node, const std::string& header, std::size_t labels, std::string& out) {
  if (node.kind() == Node::Kind::array) {
    for (const auto item : node.items("it")) write_blocks(item, header, labels, out);
  } else if (labels > 0) {
    for (const auto& [label, inner] : node.fields())
      write_blocks(inner, header + " " + hcl_string(label), labels - 1, out);
  } else if (node.kind() == Node::Kind::object) {
    out += header + " {\n";
    for (const auto& [name, value] : node.fields()) {
      if (name == "dynamic" || name == "lifecycle") {
        write_blocks(value, std::string(name), name == "dynamic" ? 1 : 0, out);
      } else if (is_name(name)) {
        const bool is_bare = name == "provider" || name == "providers" ||
                             (name == "type" && header.starts_with("variable"));
        out += fmt::format("{} = {}\n", name, value_as_hcl(value, is_bare));
      }
    }
    out += "}\n";
  }
}

}  // namespace

std::optional<std::string> json_as_hcl(std::string text) {
  constexpr std::array<std::pair<const char*, std::size_t>, 7> labels_of{{{"resource", 2},
                                                                          {"data", 2},
                                                                          {"module", 1},
                                                                          {"variable", 1},
                                                                          {"output", 1},
                                                                          {"provider", 1},
                                                                          {"locals", 0}}};
  const auto document = terraform::JsonDocument::parse(text);
  if (!document) return std::nullopt;
  const auto root = document->root();
  std::string out;
  for (const auto part : root.kind() == Node::Kind::array ? root.items("it") : std::vector{root}) {
    if (part.kind() != Node::Kind::object) return std::nullopt;
    // A name may stand twice in one object.
    for (const auto& [name, value] : part.fields()) {
      for (const auto& [kind, labels] : labels_of) {
        if (name == kind) write_blocks(value, kind, labels, out);
      }
    }
  }
  return out;
}

std::string json_attribute(const std::string& name, const std::string& value) {
  const auto text = value.starts_with('"') ? std::string(hcl::unquoted(value)) : "${" + value + "}";
  return fmt::format("\"{}\": {}", name, trim(Json(text).text()));
}

std::string json_entries(const GatewayKind& kind, const std::string& list) {
  return fmt::format(R"("dynamic": {{
  "{0}": {{
    {1},
    "content": {{
      "name": "${{{0}.value.name}}",
      "thumbprint": "${{{0}.value.thumbprint}}"
    }}
  }}
}})",
                     kind.entries, json_attribute("for_each", list));
}

}  // namespace certledger::wiring
