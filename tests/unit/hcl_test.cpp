#include "wiring/hcl.hpp"

#include <doctest/doctest.h>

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

TEST_CASE("every item of a file that is cut short lies within it") {
  const std::string text = "a \"b\" {\n c = \"${d}\\\\\"\n e = <<X\n f\nX\n /* g */ h = (1)\n}\n";
  for (std::size_t size = 0; size <= text.size(); ++size) {
    for (const auto& item : parse(std::string_view(text).substr(0, size)).items)
      CHECK(item.end <= size);
  }
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "a {";
  CHECK(parse(deep).items.size() == 1);
}

}  // namespace certledger::wiring::hcl
