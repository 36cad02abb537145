// The result of a check, for any of the report formats.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"

namespace certledger::cli {

struct Item {
  std::string text;
  std::string file;
  std::size_t line = 0;
};

struct Section {
  std::string heading;
  std::vector<Item> items;
  bool stands_out = false;
};

struct Report {
  std::string title;
  std::vector<Section> sections;
  Findings findings;
  Json facts = Json::object();  // Further keys of the JSON form.
  bool is_partial = false;      // It saw too little to be shown as a pass.
};

}  // namespace certledger::cli
