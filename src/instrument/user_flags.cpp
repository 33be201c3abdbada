#include "instrument/user_flags.hpp"

#include <fmt/format.h>
#include <wordexp.h>

#include <algorithm>
#include <array>

#include "instrument/compiler.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend::instrument {
namespace {

bool takes_next_word(const std::string& flag) {
  constexpr std::array kFlags{"-I", "-D",       "-U",       "-L",      "-l",         "-x",
                              "-u", "-include", "-imacros", "-iquote", "-idirafter", "-isystem"};
  return std::ranges::count(kFlags, flag) > 0;
}

bool is_object_file(const std::string& word) {
  constexpr std::array kEndings{".o", ".a", ".so", ".s", ".S"};
  return !word.starts_with('-') &&
         (word.find(".so.") != std::string::npos ||
          std::ranges::any_of(kEndings, [&](const char* ending) { return word.ends_with(ending); }));
}

// The compiler reads more flags from a word such as @flags.txt.
Words with_response_files(const Words& words) {
  Words all;
  for (const std::string& word : words) {
    std::string text = word.starts_with('@') ? read_user_text(word.substr(1)) : "";
    std::ranges::replace(text, '\n', ' ');
    all = all + (word.starts_with('@') ? split_words(word, text) : Words{word});
  }
  return all;
}

}  // namespace

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Words split_words(const std::string& what, const std::string& text) {
  wordexp_t words{};
  if (wordexp(text.c_str(), &words, WRDE_NOCMD) != 0)
    throw InputError(
        fmt::format("{}: cannot split '{}' into words; close its quotes, and quote any of |&;<>(){{}}`", what,
                    abbreviate(text)));
  Words split(words.we_wordv, words.we_wordv + words.we_wordc);
  wordfree(&words);
  return split;
}

bool is_c_file(const std::filesystem::path& file) { return file.extension() == ".c"; }

UserFlags::UserFlags(const std::string& cxxflags) {
  const Words words = with_response_files(split_words("--cxxflags", cxxflags));
  for (auto next = words.begin(); next != words.end();) {
    Words flag{*next++};
    if (takes_next_word(flag[0]) && next != words.end()) flag.push_back(*next++);
    const std::string word = flag.size() == 2 ? flag[0] + flag[1] : flag[0];
    if (!word.starts_with('-') && is_source_file(word)) {
      sources.push_back(word);
      continue;
    }
    linking = linking + flag;
    if (!is_object_file(word)) compiling = compiling + flag;
    for (const std::string& part : word.starts_with("-Wl,") ? split(word, ',') : Words{word}) {
      if (is_object_file(part)) objects.push_back(part);
      if (part.starts_with("-l")) library_names.push_back(part.substr(2));
      if (part.starts_with("-L")) library_folders.push_back(part.substr(2));
    }
  }
}

Words UserFlags::for_language(bool is_c) const {
  Words flags = compiling;
  std::erase_if(flags, [&](const std::string& flag) {
    return flag.starts_with("-std=") && (flag.find("++") == std::string::npos) != is_c;
  });
  return flags;
}

void UserFlags::require_instrumentable() const {
  for (const std::string& flag : linking) {
    constexpr std::array kStarts{"-fdisable-", "-fplugin", "-specs", "--specs", "-wrapper", "-ltsan"};
    if (std::ranges::any_of(kStarts, [&](const char* start) { return flag.starts_with(start); }))
      throw InputError(
          fmt::format("--cxxflags: {} could hide accesses from the simulator and the checker; leave it out, "
                      "or run natively",
                      abbreviate(flag)));
  }
}

}  // namespace contend::instrument
