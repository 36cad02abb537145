#include "wiring/sources.hpp"

#include <fmt/format.h>

#include <utility>

namespace certledger::wiring {
namespace {

bool is_override(const Path& path) {
  const auto stem = path.stem().string();
  return stem == "override" || stem.ends_with("_override");
}

Path parent_folder(const Path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

std::size_t line_start(std::string_view text, std::size_t offset) {
  return text.substr(0, offset).rfind('\n') + 1;
}

std::string indentation_at(std::string_view text, std::size_t offset) {
  const auto line = text.substr(line_start(text, offset));
  return std::string(line.substr(0, line.find_first_not_of(" \t")));
}

// All lines but the first.
std::string indented(std::string_view text, const std::string& indentation) {
  return replace_all(replace_all(trim(text), "\n", "\n" + indentation), "\n" + indentation + "\n",
                     "\n\n");
}

}  // namespace

std::string with_line_ends_of(std::string_view model, std::string_view text) {
  auto plain = replace_all(text, "\r\n", "\n");
  return take_line(model).ends_with("\r\n") ? replace_all(plain, "\n", "\r\n") : plain;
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

std::string Source::where() const {
  return fmt::format("{}:{}", file->path.string(), hcl::line_at(file->text, item->begin));
}

const std::map<Path, SourceFile>& Sources::files(const Path& folder) {
  const auto [known, is_new] = folders_.try_emplace(folder);
  if (!is_new) return known->second;
  for (auto& [path, text] : loader_(folder)) {
    auto& file = known->second[path];
    file.path = path;
    file.text = std::move(text);
    file.root = hcl::parse(file.text);
  }
  return known->second;
}

std::vector<Source> Sources::all(const Path& folder, std::string_view name) {
  std::vector<Source> found;
  for (const auto& [path, file] : files(folder)) {
    if (is_override(path)) continue;
    for (const auto& item : file.root.items) {
      if (item.name == name && item.is_block) found.push_back({&file, &item});
    }
  }
  return found;
}

Source Sources::find(const Path& folder, std::string_view name, const Strings& labels) {
  for (const auto& [path, file] : files(folder)) {
    const auto* item = is_override(path) ? nullptr : file.root.find(name, labels);
    if (item != nullptr) return {&file, item};
  }
  return {};
}

std::string Sources::attribute(const Source& block, std::string_view name) {
  auto value = block->attribute(name);
  for (const auto& [path, file] : files(parent_folder(block.file->path))) {
    const auto* other = is_override(path) ? file.root.find(block->name, block->labels) : nullptr;
    if (other != nullptr && !other->attribute(name).empty()) value = other->attribute(name);
  }
  return std::string(value);
}

std::optional<Path> Sources::folder_of(const Source& call) {
  const std::string source(hcl::unquoted(attribute(call, "source")));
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

void Sources::replace(const SourceFile& file, std::size_t begin, std::size_t end,
                      std::string text) {
  edits_[file.path].emplace(begin, Edit{end, std::move(text)});
}

void Sources::replace(const Source& old, const std::string& text) {
  const std::string_view whole = old.file->text;
  if (hcl::compact(whole.substr(old->begin, old->end - old->begin)) == hcl::compact(text)) return;
  replace(*old.file, old->begin, old->end, indented(text, indentation_at(whole, old->begin)));
}

// The space before it goes with it, unless a comment follows on its last line.
void Sources::remove(const Source& old) {
  const std::string_view text = old.file->text;
  auto rest = text.substr(old->end);
  const auto begin = text.substr(0, old->begin).find_last_not_of(" \t\r\n") + 1;
  if (!trim(take_line(rest)).empty()) {
    replace(*old.file, old->begin, old->end, "");
  } else {
    replace(*old.file, begin, begin == 0 ? text.size() - rest.size() : old->end, "");
  }
}

void Sources::add(const Source& block, const std::string& text) {
  auto& [source, texts] = additions_[block.item];
  source = block;
  texts.push_back(text);
}

void Sources::set(const Source& block, const std::string& name, const std::string& value) {
  const auto old = block.find(name);
  if (!old) {
    add(block, name + " = " + value);
  } else if (hcl::compact(old->value) != hcl::compact(value)) {
    replace(*old.file, old->value_offset, old->end,
            indented(value, indentation_at(old.file->text, old->begin)));
  }
}

void Sources::append(const Path& file, const std::string& text) {
  auto& all = appended_[file.lexically_normal()];
  all += (all.empty() ? "" : "\n") + text;
}

// Each addition follows an empty line, so that `terraform fmt` has nothing to align.
void Sources::close_additions(const Source& block, const Strings& texts) {
  const auto outer = indentation_at(block.file->text, block->begin);
  const auto inner = outer + (outer.starts_with('\t') ? "\t" : "  ");
  const auto body = trim(block->value);
  const auto start = block->value_offset;
  const auto lead = body.empty() ? 0 : static_cast<std::size_t>(body.data() - block->value.data());
  if (!body.empty() && !contains(block->value, "\n"))
    replace(*block.file, start, start + lead, "\n" + inner);
  replace(
      *block.file, start + lead + body.size(), start + block->value.size(),
      (body.empty() ? "\n" : "\n\n") + inner + indented(join(texts, "\n\n"), inner) + "\n" + outer);
}

FileChanges Sources::changes() {
  for (const auto& [item, addition] : std::exchange(additions_, {}))
    close_additions(addition.first, addition.second);
  for (const auto& [path, text] : appended_) edits_[path];
  FileChanges changes;
  for (const auto& [path, edits] : edits_) {
    const auto& known = files(parent_folder(path));
    FileChange change{path};
    if (known.contains(path)) change.before = known.at(path).text;
    const auto old = change.before.value_or("");
    // A new file takes after its neighbours.
    const auto& model = change.before || known.empty() ? old : known.begin()->second.text;
    std::size_t done = 0;
    for (const auto& [begin, edit] : edits) {
      if (begin < done) continue;  // It lies within what another edit has replaced.
      change.after += old.substr(done, begin - done) + with_line_ends_of(model, edit.text);
      done = edit.end;
    }
    change.after += old.substr(done);
    if (appended_.contains(path)) {
      std::string gap = change.after.ends_with('\n') ? "\n" : "\n\n";
      if (change.after.empty()) gap.clear();
      change.after += with_line_ends_of(model, gap + appended_.at(path));
    }
    if (change.after != old) changes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace certledger::wiring
