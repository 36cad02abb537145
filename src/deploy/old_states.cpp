#include "deploy/old_states.hpp"

#include "base/limits.hpp"
#include "system/files.hpp"
#include "terraform/input.hpp"

namespace certledger::deploy {

std::optional<terraform::Snapshot> read_if_state(const Path& file,
                                                 const terraform::Selection& selection) {
  auto bytes = sys::read_file(file, limits::terraform_bytes);
  const bool named_state = contains(lower(file.filename().string()), "tfstate");
  if (trim(bytes).empty() || (!named_state && !terraform::looks_like_terraform(bytes)))
    return std::nullopt;
  return reading(file, [&]() -> std::optional<terraform::Snapshot> {
    const auto document = terraform::read_json(std::move(bytes));
    const auto root = document.root();
    if (!root["terraform_version"].exists() && !root["lineage"].exists() &&
        !root["encrypted_data"].exists())
      return std::nullopt;
    return terraform::read_snapshot(root, selection);
  });
}

access::PastStates read_past_states(const Strings& paths, const terraform::Selection& selection,
                                    checkout::InputReader& inputs) {
  access::PastStates past;
  for (const auto& path : paths) {
    if (!sys::is_directory(path)) {
      past.add(sys::input_name(path), checkout::read_terraform(path, selection), selection);
      continue;
    }
    const auto files = sys::files_under(path);
    const auto progress = inputs.prompter.progress();
    Strings others;
    for (std::size_t done = 0; const auto& file : files) {
      if (progress) progress("reading states", done++, files.size());
      if (const auto state = read_if_state(file, selection)) {
        past.add(file, *state, selection);
      } else {
        others.push_back(file);
      }
    }
    if (others.size() == files.size()) {
      throw bad_input("the directory " + path + " holds no Terraform state",
                      "download the state's older versions into it");
    }
    if (!others.empty())
      inputs.notes.push_back("passed over what is not a Terraform state: " +
                             join(abridged(others, 5), ", "));
  }
  return past;
}

}  // namespace certledger::deploy
