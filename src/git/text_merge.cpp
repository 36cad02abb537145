#include "git/text_merge.hpp"

#include <array>

#include "git/library.hpp"

namespace certledger::git {

std::optional<std::string> merged_text(std::string_view base, std::string_view ours,
                                       std::string_view theirs) {
  const auto input = [](std::string_view text) {
    return git_merge_file_input{GIT_MERGE_FILE_INPUT_VERSION, text.data(), text.size()};
  };
  const std::array sides{input(base), input(ours), input(theirs)};
  check(git_libgit2_init(), "start libgit2");
  git_merge_file_result result{};
  std::optional<std::string> text;
  if (git_merge_file(&result, sides.data(), &sides[1], &sides[2], nullptr) == 0 &&
      result.automergeable != 0)
    text = result.len == 0 ? "" : std::string(result.ptr, result.len);
  git_merge_file_result_free(&result);
  git_libgit2_shutdown();
  return text;
}

}  // namespace certledger::git
