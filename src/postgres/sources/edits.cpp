#include "postgres/sources/edits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "postgres/sources/tools.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

constexpr const char* kDefineDirective = "^[[:blank:]]*#[[:blank:]]*define[[:blank:]]+";

std::string without_trailing_blanks(const std::string& text) {
  std::string stripped;
  for (const char letter : text) {
    if (letter == '\n') stripped.erase(stripped.find_last_not_of(' ') + 1);
    stripped += letter;
  }
  return stripped;
}

TreeId apply_diff(const TreeId& tree, const std::string& diff, const std::string& name, const Source& source,
                  SourceStore& store) {
  const Workspace& workspace = store.workspace();
  const Path file = workspace.write("diff", diff);
  const std::string strip = fmt::format("-p{}", folders_to_strip(diff));
  const auto check = [&](const ProcessResult& result) {
    if (result.status == 0) return;
    throw InputError(
        fmt::format("{} does not apply to PostgreSQL {} ({}):{}\nGive --source the version that it was "
                    "written for, or rebase it.",
                    name, source.release, source.revision, quote_first_lines(result.output)));
  };
  if (!is_context_diff(diff)) {
    // Without --unidiff-zero, git would move a hunk that has no context to the end of its file.
    const std::vector<std::string> apply{
        "apply", "--cached", "--unidiff-zero", "--ignore-whitespace", "--whitespace=nowarn", strip, file};
    return store.change(tree, [&] {
      const ProcessResult result = store.try_git(apply);
      if (result.status == 0) return;
      // Copying from a terminal pads the lines.
      workspace.write("diff", without_trailing_blanks(diff));
      if (store.try_git(apply).status != 0) check(result);
    });
  }
  require_programs({"patch"}, "a context diff");
  Launch patch = workspace.as_self({"patch", "--batch", "--forward", "--fuzz=0", "--ignore-whitespace",
                                    "--no-backup-if-mismatch", "--reject-file=-", strip, "--input", file});
  patch.folder = store.scratch("patched");
  store.check_out(tree, patch.folder, store.scratch("patched-index") / "index");
  check(run_to_end(patch));
  return store.add_folder(patch.folder, false);
}

// The lines of the C sources that match, each as FILE:LINE:TEXT. Tests and tools are not part of a server.
std::string search_c_sources(const TreeId& tree, const std::string& pattern, const SourceStore& store) {
  const ProcessResult found = store.try_git({"grep", "-nIE", pattern, tree, "--", "*.[chly]", ":!doc",
                                             ":!src/test", ":!src/tools", ":!src/interfaces/ecpg"});
  if (found.status > 1) throw HostError("searching the source failed:" + quote_output(found.output));
  std::string lines;
  for (const std::string& line : split(found.output, '\n')) {
    if (line.starts_with(tree)) lines += line.substr(tree.size() + 1) + '\n';
  }
  return lines;
}

std::vector<std::string> definitions_of(const std::string& macro, const TreeId& tree, SourceStore& store) {
  const std::string pattern = kDefineDirective + macro + "([^[:alnum:]_]|$)";
  std::vector<std::string> lines =
      split(store.remember({"search", tree, pattern}, [&] { return search_c_sources(tree, pattern, store); }),
            '\n');
  std::erase(lines, "");
  return lines;
}

// Where the name ends, in a line that has "define NAME".
std::size_t end_of_macro_name(const std::string& text, std::size_t line_start, const std::string& macro) {
  return text.find(macro, text.find("define", text.find('#', line_start)) + 6) + macro.size();
}

// A directive goes on after a backslash and through a comment, and a string may look like a comment.
std::size_t end_of_directive(const std::string& text, std::size_t at) {
  for (char quote = 0; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == '\\') {
      at += text.compare(at + 1, 2, "\r\n") == 0 ? 2 : 1;
    } else if (quote != 0) {
      if (text[at] == quote) quote = 0;
    } else if (text[at] == '"' || text[at] == '\'') {
      quote = text[at];
    } else if (text.compare(at, 2, "/*") == 0) {
      at = std::min(text.find("*/", at + 2), text.size()) + 1;
    }
  }
  return std::min(at, text.size());
}

}  // namespace

TreeId apply_patches(const Source& source, const std::vector<PatchFile>& patches, SourceStore& store) {
  TreeId tree = source.tree;
  for (const PatchFile& patch : patches) {
    for (std::size_t i = 0; i < patch.diffs.size(); ++i) {
      const std::string name =
          patch.diffs.size() == 1 ? patch.name : fmt::format("part {} of {}", i + 1, patch.name);
      tree = store.remember({"patch", tree, patch.diffs[i]},
                            [&] { return apply_diff(tree, patch.diffs[i], name, source, store); });
    }
  }
  const auto changes = [&](const char* file) {
    return !store.git({"diff-tree", "--name-only", source.tree, tree, "--", file}).empty();
  };
  if ((changes("configure.ac") || changes("configure.in")) && !changes("configure")) {
    fmt::print(stderr,
               "warning: {} changes configure's source but not configure, so that part has no effect; run "
               "autoconf, and add its result to the patch\n",
               patches.back().name);
  }
  return tree;
}

std::optional<std::string> file_defining(const std::string& macro, const TreeId& tree,
                                         const std::string& column, SourceStore& store) {
  const std::vector<std::string> found = definitions_of(macro, tree, store);
  if (found.empty()) return {};
  std::string lines;
  for (const std::string& line : found) lines += line + '\n';
  if (found.size() > 1) {
    throw InputError(
        fmt::format("--define: {} has {} definitions of {}:{}\nChange the one that you mean with --patch.",
                    column, found.size(), macro, quote_first_lines(lines)));
  }
  if (lines[end_of_macro_name(lines, 0, macro)] == '(') {
    throw InputError(fmt::format("--define: {} has parameters:{}\nChange it with --patch.", macro,
                                 quote_first_lines(lines)));
  }
  return lines.substr(0, lines.find(':'));
}

std::optional<std::string> file_defining_alike(const std::string& macro, const TreeId& tree,
                                               const TreeId& other, SourceStore& store) {
  const std::vector<std::string> ours = definitions_of(macro, tree, store);
  const std::vector<std::string> theirs = definitions_of(macro, other, store);
  const auto text_of = [](const std::string& line) { return line.substr(line.find('#')); };
  if (ours.size() != 1 || theirs.size() != 1 || text_of(ours.front()) != text_of(theirs.front())) return {};
  return ours.front().substr(0, ours.front().find(':'));
}

TreeId redefine(const TreeId& tree, const std::string& file, const std::string& macro,
                const std::string& value, SourceStore& store) {
  return store.remember({"define", tree, macro, value}, [&] {
    const int line = std::stoi(definitions_of(macro, tree, store).front().substr(file.size() + 1));
    std::string text = store.read(tree, file);
    std::size_t start = 0;
    for (int skipped = 1; skipped < line; ++skipped) start = text.find('\n', start) + 1;
    start = end_of_macro_name(text, start, macro);
    const std::string old = text.substr(start, end_of_directive(text, start) - start);
    // With the value that the source already has, the column is the same build as the unedited source.
    if (trim(old.substr(0, old.find("/*"))) == value) return tree;
    text.replace(start, old.size(), " " + value + std::string(std::ranges::count(old, '\n'), '\n'));
    const std::string blob(
        trim(store.git({"hash-object", "-w", store.workspace().write("redefined", text)})));
    return store.change(tree, [&] { store.git({"update-index", "--cacheinfo", "100644", blob, file}); });
  });
}

std::vector<std::string> macros_in(const TreeId& tree, const SourceStore& store) {
  std::vector<std::string> macros;
  const std::string pattern = std::string(kDefineDirective) + "[[:alnum:]_]+[[:blank:]]";
  for (const std::string& line : split(search_c_sources(tree, pattern, store), '\n')) {
    if (line.empty()) continue;
    const std::size_t start = line.find_first_not_of(" \t", line.find("define", line.find('#')) + 6);
    macros.push_back(line.substr(start, line.find_first_of(" \t", start) - start));
  }
  std::ranges::sort(macros);
  macros.erase(std::unique(macros.begin(), macros.end()), macros.end());
  return macros;
}

}  // namespace contend::postgres
