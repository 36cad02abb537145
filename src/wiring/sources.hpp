// A configuration's files, and edits to them. An edit changes only its own bytes, so comments and
// line ends stay, and nothing that is read here reflects it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "system/paths.hpp"
#include "terraform/address.hpp"
#include "wiring/hcl.hpp"

namespace certledger::wiring {

struct FileChange {
  Path path;
  std::optional<std::string> before;  // Nothing for a new file.
  std::string after;
};
using FileChanges = std::vector<FileChange>;

struct SourceFile {
  Path path;
  std::string text;
  hcl::Item root;
};

// A block or an attribute, with its file.
struct Source {
  const SourceFile* file = nullptr;
  const hcl::Item* item = nullptr;

  explicit operator bool() const { return item != nullptr; }
  const hcl::Item* operator->() const { return item; }
  [[nodiscard]] Source find(std::string_view name, const Strings& labels = {}) const;
  // Its blocks of this name, also the dynamic ones.
  [[nodiscard]] std::vector<Source> nested(std::string_view name) const;
  [[nodiscard]] std::string where() const;  // "gateway.tf:12"
};

// Folders are given from the root module, which is ".".
class Sources {
 public:
  // Gives the path and the text of each of a folder's HCL files.
  using Loader = std::function<std::map<Path, std::string>(const Path& folder)>;
  explicit Sources(Loader loader) : loader_(std::move(loader)) {}

  const std::map<Path, SourceFile>& files(const Path& folder);
  // Those of override files are left out.
  std::vector<Source> all(const Path& folder, std::string_view name);
  Source find(const Path& folder, std::string_view name, const Strings& labels);
  // As any override file has it. Empty if it is absent.
  std::string attribute(const Source& block, std::string_view name);
  // Where a module call leads, if that is a folder of the same repository.
  std::optional<Path> folder_of(const Source& call);
  // The call of each module on the way to a resource, as far as the way is local, and then the
  // resource's block, if it was reached.
  std::vector<Source> way_to(const terraform::Address& address);

  // Text is given with line feeds and no indentation.
  void replace(const SourceFile& file, std::size_t begin, std::size_t end, std::string text);
  void replace(const Source& old, const std::string& text);
  void remove(const Source& old);
  void add(const Source& block, const std::string& text);
  void set(const Source& block, const std::string& name, const std::string& value);
  void append(const Path& file, const std::string& text);
  FileChanges changes();

 private:
  struct Edit {
    std::size_t end;
    std::string text;
  };
  void close_additions(const Source& block, const Strings& texts);

  Loader loader_;
  std::map<Path, std::map<Path, SourceFile>> folders_;
  std::map<Path, std::multimap<std::size_t, Edit>> edits_;
  std::map<const hcl::Item*, std::pair<Source, Strings>> additions_;
  std::map<Path, std::string> appended_;
};

// `text`, with the line ends that `model` has.
std::string with_line_ends_of(std::string_view model, std::string_view text);

}  // namespace certledger::wiring
