// A configuration's files, as Terraform takes them together, and edits to them. Nothing that is
// read here reflects an edit.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "system/paths.hpp"
#include "terraform/address.hpp"
#include "wiring/hcl_edit.hpp"

namespace certledger::wiring {

struct FileChange {
  Path path;
  std::optional<std::string> before;  // Nothing for a new file.
  std::string after;
};
using FileChanges = std::vector<FileChange>;

struct SourceFile {
  Path path;
  std::string text;  // Of a JSON file, the HCL that it stands for.
  hcl::File root;

  [[nodiscard]] bool is_json() const { return path.extension() == ".json"; }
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

bool is_configuration_file(const Path& path);
bool is_override_file(const Path& path);

// Folders are given from the root module, which is ".".
class Sources {
 public:
  // Gives the path and the text of each of a folder's configuration files.
  using Loader = std::function<std::map<Path, std::string>(const Path& folder)>;
  // OpenTofu takes x.tofu in place of x.tf, and Terraform does not look at it.
  explicit Sources(Loader loader, bool is_tofu = true)
      : loader_(std::move(loader)), is_tofu_(is_tofu) {}

  const std::map<Path, SourceFile>& files(const Path& folder) { return open(folder).files; }
  [[nodiscard]] std::set<Path> folders() const;  // Those that were asked about so far.
  // Those of override files are left out.
  std::vector<Source> all(const Path& folder, std::string_view name);
  Source find(const Path& folder, std::string_view name, const Strings& labels);
  // The block, and then those that override it, of which the last counts.
  std::vector<Source> layers(const Source& block);
  // As any override file has it. Empty if it is absent.
  std::string attribute(const Source& block, std::string_view name);
  // Where a module call leads, if that is a folder of the same repository.
  std::optional<Path> folder_of(const Source& call);
  // The call of each module on the way to a resource, as far as the way is local, and then the
  // resource's block, if it was reached.
  std::vector<Source> way_to(const terraform::Address& address);

  // Text is given with line feeds and no indentation.
  void replace(const Source& old, const std::string& text);
  void remove(const Source& old);
  void add(const Source& block, const std::string& text);
  // Also wherever the attribute is overridden.
  void set(const Source& block, const std::string& name, const std::string& value);
  void replace_reference(const Path& folder, const std::string& from, const std::string& to);
  void append(const Path& file, const std::string& text);
  // Refuses if a file was not understood, or cannot be edited.
  FileChanges changes();

 private:
  using Header = std::pair<std::string, Strings>;
  struct Folder {
    std::map<Path, SourceFile> files;
    std::map<Header, Source> blocks;
    std::map<Header, std::vector<Source>> overrides;
  };
  Folder& open(const Path& folder);
  // `by_hand` says the same for a file that cannot be edited.
  hcl::Edit& edit(const Source& source, const std::string& by_hand);
  void replace_reference(const Source& source, const std::string& from, const std::string& to);
  void require_understood() const;

  Loader loader_;
  bool is_tofu_;
  std::map<Path, Folder> folders_;
  std::map<Path, SourceFile> new_files_;
  std::map<Path, std::pair<const SourceFile*, hcl::Edits>> edits_;
  Strings by_hand_;
};

}  // namespace certledger::wiring
