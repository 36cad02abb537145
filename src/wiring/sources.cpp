#include "wiring/sources.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/error.hpp"
#include "wiring/json_syntax.hpp"

namespace certledger::wiring {
namespace {

Path without_json(const Path& path) {
  return path.extension() == ".json" ? path.parent_path() / path.stem() : path;
}

// The file that OpenTofu would take in its place.
Path tofu_twin(const Path& path) {
  return without_json(path).replace_extension(path.extension() == ".json" ? ".tofu.json" : ".tofu");
}

Path parent_folder(const Path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

std::string header_of(const Source& source) {
  return fmt::format("{}{}{}", source->name, source->labels.empty() ? "" : " ",
                     join(source->labels, "."));
}

void read_into(SourceFile& file, const Path& path, std::string text) {
  file.path = path;
  reading(path, [&] {
    auto native = file.is_json() ? json_as_hcl(std::move(text)) : std::optional(std::move(text));
    const bool is_read = native.has_value();
    file.text = std::move(native).value_or("");
    file.root = hcl::parse(file.text);
    // Terraform takes no carriage return by itself for a line end.
    if (!is_read || (contains(trim(file.text), "\r") && !contains(file.text, "\n")))
      file.root.problem = 0;
  });
}

std::string place_in(const SourceFile& file, std::size_t offset) {
  if (file.is_json()) return file.path;
  return fmt::format("{}:{}", file.path.string(), hcl::line_at(file.text, offset));
}

Strings describe_edits(const SourceFile& file, const hcl::Edits& edits) {
  Strings lines;
  for (const auto& [item, edit] : edits) {
    const auto place = place_in(file, item->begin);
    const auto say = [&](const char* what, std::string_view text) {
      lines.push_back(place + ": " + what);
      while (!text.empty()) lines.push_back("  " + replace_all(take_line(text), "\n", ""));
    };
    if (edit.whole) say(edit.whole->empty() ? "remove this" : "replace this with", *edit.whole);
    if (edit.value) say("set this to", *edit.value);
    for (const auto& addition : edit.additions) say("add at the end of this", addition);
  }
  return lines;
}

Error edit_by_hand(const std::string& why, Strings edits) {
  return refused("edit-by-hand", why + ", so nothing was written",
                 "make these edits by hand, and run this command again", std::move(edits));
}

}  // namespace

bool is_configuration_file(const Path& path) {
  const auto ending = without_json(path).extension();
  return (ending == ".tf" || ending == ".tofu") && !path.filename().native().starts_with('.');
}

bool is_override_file(const Path& path) {
  const auto stem = without_json(path).stem().string();
  return stem == "override" || stem.ends_with("_override");
}

Source Source::find(std::string_view name, const Strings& labels) const {
  return {file, item != nullptr ? item->find(name, labels) : nullptr};
}

std::vector<Source> Source::nested(std::string_view name) const {
  std::vector<Source> found;
  for (const auto& each : item->items) {
    if (each.name == name || (each.name == "dynamic" && each.labels == Strings{std::string(name)}))
      found.push_back({file, &each});
  }
  return found;
}

std::string Source::where() const { return place_in(*file, item->begin); }

Sources::Folder& Sources::open(const Path& folder) {
  const auto [known, is_new] = folders_.try_emplace(folder);
  auto& opened = known->second;
  if (!is_new) return opened;
  auto texts = loader_(folder);
  for (auto& [path, text] : texts) {
    const auto twin = tofu_twin(path);
    if (is_tofu_ ? twin != path && texts.contains(twin) : twin == path) continue;
    auto& file = opened.files[path];
    read_into(file, path, std::move(text));
    const bool overrides = is_override_file(path);
    for (const auto& item : file.root.items) {
      if (!item.is_block) continue;
      Header header(item.name, item.labels);
      if (overrides) {
        opened.overrides[std::move(header)].push_back({&file, &item});
      } else {
        opened.blocks.emplace(std::move(header), Source{&file, &item});
      }
    }
  }
  return opened;
}

std::set<Path> Sources::folders() const {
  std::set<Path> paths;
  for (const auto& [path, folder] : folders_) paths.insert(path);
  return paths;
}

std::vector<Source> Sources::all(const Path& folder, std::string_view name) {
  std::vector<Source> found;
  for (const auto& [path, file] : files(folder)) {
    if (is_override_file(path)) continue;
    for (const auto& item : file.root.items) {
      if (item.name == name && item.is_block) found.push_back({&file, &item});
    }
  }
  return found;
}

Source Sources::find(const Path& folder, std::string_view name, const Strings& labels) {
  const auto& blocks = open(folder).blocks;
  const auto found = blocks.find(Header(name, labels));
  return found != blocks.end() ? found->second : Source();
}

std::vector<Source> Sources::layers(const Source& block) {
  std::vector found{block};
  if (is_override_file(block.file->path)) return found;
  const auto& overrides = open(parent_folder(block.file->path)).overrides;
  if (const auto more = overrides.find(Header(block->name, block->labels)); more != overrides.end())
    found.insert(found.end(), more->second.begin(), more->second.end());
  return found;
}

std::string Sources::attribute(const Source& block, std::string_view name) {
  std::string_view value;
  for (const auto& layer : layers(block)) {
    if (const auto own = layer->attribute(name); !own.empty()) value = own;
  }
  return std::string(value);
}

std::optional<Path> Sources::folder_of(const Source& call) {
  const auto source = replace_all(hcl::unquoted(attribute(call, "source")), "\\\\", "/");
  if (!source.starts_with("./") && !source.starts_with("../")) return std::nullopt;
  return parent_folder((parent_folder(call.file->path) / source / "file").lexically_normal());
}

std::vector<Source> Sources::way_to(const terraform::Address& address) {
  std::vector<Source> way;
  Path folder = ".";
  for (const auto& step : address.modules) {
    const auto call = find(folder, "module", {step.name});
    if (!call) return way;
    way.push_back(call);
    const auto next = folder_of(call);
    if (!next) return way;
    folder = *next;
  }
  if (const auto block = find(folder, "resource", {address.type, address.resource.name}))
    way.push_back(block);
  return way;
}

hcl::Edit& Sources::edit(const Source& source, const std::string& by_hand) {
  if (source.file->is_json())
    by_hand_.push_back(fmt::format("{}, {}: {}", source.where(), header_of(source), by_hand));
  auto& [file, edits] = edits_[source.file->path];
  file = source.file;
  return edits[source.item];
}

void Sources::replace(const Source& old, const std::string& text) {
  const std::string_view whole = old.file->text;
  if (hcl::compact(whole.substr(old->begin, old->end - old->begin)) == hcl::compact(text)) return;
  edit(old, "remove it, so that it is written anew").whole = text;
}

void Sources::remove(const Source& old) { edit(old, "remove it").whole = ""; }

void Sources::add(const Source& block, const std::string& text) {
  edit(block, "add " + text).additions.push_back(text);
}

void Sources::set(const Source& block, const std::string& name, const std::string& value) {
  for (const auto& layer : layers(block)) {
    const auto old = layer.find(name);
    if (old ? hcl::compact(old->value) == hcl::compact(value) : layer.item != block.item) continue;
    const auto by_hand = "set " + json_attribute(name, value);
    if (old) {
      edit(old, by_hand).value = value;
    } else {
      edit(layer, by_hand).additions.push_back(fmt::format("{} = {}", name, value));
    }
  }
}

void Sources::replace_reference(const Source& source, const std::string& from,
                                const std::string& to) {
  for (const auto& item : source->items) replace_reference({source.file, &item}, from, to);
  if (source->is_block) return;
  auto value = hcl::with_reference(source->value, from, to);
  if (value == source->value) return;
  auto& change = edit(source, fmt::format("write {} in place of {}", to, from));
  if (!change.value) change = {change.whole, std::move(value), true};
}

void Sources::replace_reference(const Path& folder, const std::string& from,
                                const std::string& to) {
  for (const auto& [path, file] : files(folder)) replace_reference({&file, &file.root}, from, to);
}

void Sources::append(const Path& file, const std::string& text) {
  const auto path = file.lexically_normal();
  const auto& known = files(parent_folder(path));
  auto found = known.find(tofu_twin(path));
  if (found == known.end()) found = known.find(path);
  const auto* target = found != known.end() ? &found->second : nullptr;
  if (target == nullptr) {
    const auto [fresh, is_new] = new_files_.try_emplace(path);
    if (is_new) read_into(fresh->second, path, "");
    target = &fresh->second;
  }
  add({target, &target->root}, text);
}

// What follows such a place may be hidden from us, and would then be left out of the wiring.
void Sources::require_understood() const {
  Strings places;
  for (const auto& [path, folder] : folders_) {
    for (const auto& [name, file] : folder.files) {
      if (file.root.problem) places.push_back(place_in(file, *file.root.problem));
    }
  }
  if (places.empty()) return;
  throw refused("unreadable-configuration",
                "the configuration cannot be read at these places, so it was not edited",
                fmt::format("mend what `terraform validate` reports, and save each file as UTF-8; "
                            "blocks and templates may nest {} deep",
                            hcl::deepest_nesting),
                abridged(places));
}

FileChanges Sources::changes() {
  require_understood();
  if (!by_hand_.empty()) throw edit_by_hand("certledger does not edit JSON", by_hand_);
  FileChanges changes;
  for (const auto& [path, each] : edits_) {
    const auto& [file, edits] = each;
    const auto& known = files(parent_folder(path));
    const bool is_new = new_files_.contains(path);
    // A new file takes after its neighbours.
    const auto& model = is_new && !known.empty() ? known.begin()->second.text : file->text;
    auto after = hcl::edited(file->root, edits, model);
    if (!hcl::reads_as_intended(file->root, edits, after)) {
      throw edit_by_hand(path.string() + " would not say what is meant once it is edited",
                         describe_edits(*file, edits));
    }
    if (after != file->text)
      changes.push_back(
          {path, is_new ? std::nullopt : std::optional(file->text), std::move(after)});
  }
  return changes;
}

}  // namespace certledger::wiring
