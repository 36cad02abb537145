#include "wiring/hcl.hpp"

#include <doctest/doctest.h>

#include "base/error.hpp"

namespace certledger::wiring::hcl {

TEST_CASE("braces in strings, templates, heredocs and comments close no block") {
  const std::string text =
      "\xEF\xBB\xBF# a {\r\nresource \"t\" n {\r\n  a = \"}${f(\"}\", {x = 1})}$${\\\"\" // }\r\n"
      "  b = <<-EOT\r\n    }\r\n  EOT\r\n  /* } */ c = [\r\n 1,\r\n]\r\n  d { e = 2 }\r\n}\r\nz = "
      "3";
  const auto file = parse(text);
  REQUIRE(file.items.size() == 2);
  const auto* block = file.find("resource", {"t", "n"});
  REQUIRE(block != nullptr);
  CHECK(block->attribute("a") == "\"}${f(\"}\", {x = 1})}$${\\\"\"");
  CHECK(block->attribute("b") == "<<-EOT\r\n    }\r\n  EOT");
  CHECK(compact(block->attribute("c")) == "[1,]");
  const auto* inner = block->find("d");
  REQUIRE(inner != nullptr);
  CHECK(text.substr(inner->begin, inner->end - inner->begin) == "d { e = 2 }");
  CHECK(line_at(text, inner->begin) == 10);
  CHECK(file.attribute("z") == "3");
  CHECK(file.find("resource", {"t", "other"}) == nullptr);
}

TEST_CASE("a template holds comments, strings and heredocs of its own") {
  for (const std::string inner : {"[\n1, # the 19\" rack\n]", "1 /* } \" */", "1 // }\n",
                                  R"("${"}"}")", "<<X\n\" }\nX\n", "1 # a\r\" b\n"}) {
    for (const auto& value : {"\"${" + inner + "}\"", "\"%{ if " + inner + "}%{ endif }\"",
                              "<<X\n${" + inner + "}\nX"}) {
      const auto text = "a = " + value + "\nb {}\n";
      CAPTURE(text);
      const auto file = parse(text);
      CHECK_FALSE(file.problem);
      CHECK(file.attribute("a") == value);
      CHECK(file.find("b") != nullptr);
    }
  }
}

TEST_CASE("a file of very many items is refused") {
  std::string text;
  for (std::size_t i = 0; i < most_items; ++i) text += "a{}\n";
  CHECK_THROWS_AS(parse(text + "a{}\n"), Error);
}

TEST_CASE("every item of a file that is cut short lies within it") {
  const std::string text = "a \"b\" {\n c = \"${d}\\\\\"\n e = <<X\n f\nX\n /* g */ h = (1)\n}\n";
  for (std::size_t size = 0; size <= text.size(); ++size) {
    for (const auto& item : parse(std::string_view(text).substr(0, size)).items)
      CHECK(item.end <= size);
  }
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "a {";
  CHECK(parse(deep).items.size() == 1);
  CHECK(parse("a = " + replace_all(deep, "a {", "\"${")).problem);
}

}  // namespace certledger::wiring::hcl
