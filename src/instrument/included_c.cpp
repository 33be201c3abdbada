#include "instrument/included_c.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <vector>

#include "instrument/preprocessed.hpp"
#include "support/text.hpp"

namespace contend::instrument {
namespace {

struct Token {
  std::string before;  // the white space and the markers, which stay, so that every line keeps its number
  std::string text;
};

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}
bool is_name(const std::string& text) {
  return !text.empty() && is_name_letter(text[0]) && std::isdigit(static_cast<unsigned char>(text[0])) == 0;
}

bool is_one_of(const std::string& text, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, text) > 0;
}

bool starts_tag(const std::string& text) { return is_one_of(text, {"struct", "union", "enum"}); }

bool is_basic_type(const std::string& text) {
  return is_one_of(text, {"signed", "unsigned", "char", "short", "int", "long", "float", "double", "bool",
                          "_Bool", "__int128", "void"});
}

// Their parentheses hold no parameters.
bool is_annotation(const std::string& text) {
  return is_one_of(text, {"__attribute__", "__attribute", "asm", "__asm", "__asm__", "typeof", "__typeof",
                          "__typeof__", "_Alignas", "alignas"});
}

// The last token is empty, and holds the white space at the end.
std::vector<Token> tokens_of(std::string_view code) {
  std::vector<Token> tokens(1);
  for (std::size_t at = 0; at < code.size();) {
    const char first = code[at];
    std::size_t end = at + 1;
    if (first == '#') end = std::min(code.find('\n', at), code.size());
    while (is_name_letter(first) && end < code.size() && is_name_letter(code[end])) ++end;
    if (first == '"' || first == '\'') {
      while (end < code.size() && code[end] != first && code[end] != '\n') end += code[end] == '\\' ? 2 : 1;
      ++end;
    }
    const bool is_blank = first == '#' || std::isspace(static_cast<unsigned char>(first)) != 0;
    (is_blank ? tokens.back().before : tokens.back().text) += code.substr(at, end - at);
    if (!is_blank) tokens.emplace_back();
    at = end;
  }
  return tokens;
}

std::string spelled_in_cpp(const std::string& word) {
  static const std::map<std::string, std::string> kSpellings{
      {"_Bool", "bool"},     {"_Alignas", "alignas"},       {"_Alignof", "alignof"},
      {"_Noreturn", ""},     {"_Thread_local", "__thread"}, {"_Static_assert", "static_assert"},
      {"register", ""},      {"restrict", "__restrict"},    {"typeof", "__typeof__"},
      {"always_inline", ""}, {"__always_inline__", ""},     {"gnu_inline", ""},
      {"__gnu_inline__", ""}};
  if (const auto found = kSpellings.find(word); found != kSpellings.end()) return found->second;
  const bool is_keyword =
      is_one_of(word, {"new",     "delete", "this",      "class",    "template", "typename", "namespace",
                       "private", "public", "protected", "operator", "virtual",  "friend",   "using",
                       "try",     "catch",  "throw",     "explicit", "export",   "mutable",  "concept",
                       "and",     "or",     "not",       "xor",      "requires"});
  return is_keyword ? word + '_' : word;
}

// Turns C into the C++ declarations of what it defines.
class Declarations {
 public:
  explicit Declarations(std::string_view code) : tokens_(tokens_of(code)) {
    for (std::size_t at = 0; at < last();) at = declare(at);
    for (std::size_t at = 0; at < last(); ++at) {
      if (text(at) == "_Atomic") wrap_atomic(at);
      if (names_atomic_type(at)) tokens_[at].text.insert(0, "::");
      tokens_[at].text = spelled_in_cpp(text(at));
    }
  }

  std::string code() const {
    std::string code = "extern \"C\" {\n";
    for (const Token& token : tokens_) code += token.before + token.text;
    return code + "}\n";
  }

  std::map<std::string, bool> unexported;  // the static and the inline ones, and whether each is static

 private:
  std::size_t last() const { return tokens_.size() - 1; }
  const std::string& text(std::size_t at) const { return tokens_[std::min(at, last())].text; }

  void erase(std::size_t from, std::size_t to) {
    for (; from < to; ++from) tokens_[from].text.clear();
  }

  // Steps over a token, or over all that a bracket encloses.
  std::size_t after(std::size_t at) const {
    int depth = 0;
    do {
      depth += static_cast<int>(is_one_of(text(at), {"(", "[", "{"})) -
               static_cast<int>(is_one_of(text(at), {")", "]", "}"}));
    } while (++at < last() && depth > 0);
    return at;
  }

  // The name that this token declares, if it starts a declarator such as `lock[4]` or `(*handler)(void)`.
  std::string declared_at(std::size_t at, std::size_t start) const {
    if (at == start || starts_tag(text(at - 1)) || is_annotation(text(at - 1))) return "";
    if (text(at) == "(")
      return text(at + 1) == "*" && text(at + 3) == ")" && is_one_of(text(after(at)), {"(", "["})
                 ? text(at + 2)
                 : "";
    const bool ends = is_one_of(text(at + 1), {"[", "=", ";", ",", "__attribute__", "__asm__"}) ||
                      (text(at + 1) == "(" && text(at + 2) != "*");
    const bool is_specifier =
        is_annotation(text(at)) || is_basic_type(text(at)) || starts_tag(text(at)) ||
        is_one_of(text(at), {"static", "const", "volatile", "inline", "__inline", "__inline__"});
    return is_name(text(at)) && ends && !is_specifier ? text(at) : "";
  }

  // Those of parameters, such as `items[static 1]` and `items[count]`, are not C++.
  void erase_array_sizes(std::size_t from, std::size_t to) {
    for (std::size_t at = from + 1; at < to; ++at) {
      if (text(at) == "[" && is_name(text(at - 1)) && text(from + 1) != "*") erase(at + 1, after(at) - 1);
    }
  }

  // Takes one declaration at file scope, and returns where the next begins.
  std::size_t declare(std::size_t start) {
    if (text(start) == "}") return start + 1;
    if (text(start) == "extern" && text(start + 1).starts_with('"'))
      return start + (text(start + 2) == "{" ? 3 : 2);
    std::set<std::string> words;
    // A typedef's name before an attribute looks like a declarator too, so the last before each comma counts.
    std::vector<std::string> names(1);
    std::vector<std::pair<std::size_t, std::size_t>> initializers;
    std::size_t at = start;
    for (bool follows_parameters = false; at < last() && text(at) != ";";) {
      const std::size_t from = at;
      if (text(at) == "{" && follows_parameters) {
        erase(from, at = after(at));
        tokens_[--at].text = ";";
      } else if (text(at) == "=") {
        while (at < last() && !is_one_of(text(at), {",", ";"})) at = after(at);
        initializers.emplace_back(from, at);
      } else {
        if (std::string name = declared_at(at, start); !name.empty()) names.back() = std::move(name);
        if (text(at) == ",") names.emplace_back();
        words.insert(text(at));
        follows_parameters = text(at) == "(" && at > start && !is_annotation(text(at - 1));
        at = after(at);
        if (follows_parameters) erase_array_sizes(from, at);
      }
    }
    if (is_one_of(text(start), {"_Static_assert", "static_assert", "asm", "__asm__"})) {
      erase(start, at);
    } else if (!names.back().empty() && !words.contains("typedef") && !is_constant(words, initializers)) {
      for (const auto& [from, to] : initializers) erase(from, to);
      make_external(start, at, names);
    }
    return at + 1;
  }

  // A named number may be needed as a constant, so each language keeps its own.
  bool is_constant(const std::set<std::string>& words,
                   const std::vector<std::pair<std::size_t, std::size_t>>& initializers) const {
    return words.contains("static") && words.contains("const") && !words.contains("*") &&
           !initializers.empty() && text(initializers[0].first + 1) != "{";
  }

  void make_external(std::size_t start, std::size_t end, const std::vector<std::string>& names) {
    for (std::size_t at = start; at < end; at = after(at)) {
      if (!is_one_of(text(at), {"static", "inline", "__inline", "__inline__", "extern", "__extension__"}))
        continue;
      for (const std::string& name : names) {
        if (!is_one_of(text(at), {"extern", "__extension__"})) unexported[name] |= text(at) == "static";
      }
      tokens_[at].text.clear();
    }
    tokens_[start].before += "extern ";
  }

  // Such as atomic_int, which would be ambiguous after `using namespace std`.
  bool names_atomic_type(std::size_t at) const {
    const std::string& next = text(at + 1);
    return text(at).starts_with("atomic_") && (at == 0 || !starts_tag(text(at - 1))) &&
           (next == "*" || (is_name(next) && !is_annotation(next)));
  }

  // The qualifier before a type, as in `_Atomic unsigned state`. After a type it changes no layout.
  void wrap_atomic(std::size_t at) {
    std::size_t end = at + 1;
    while (is_basic_type(text(end))) ++end;
    if (end == at + 1 && starts_tag(text(end))) end += 2;
    if (end == at + 1 && is_name(text(end)) && (is_name(text(end + 1)) || text(end + 1) == "*")) ++end;
    const bool is_prefix = end > at + 1 && (at == 0 || !is_basic_type(text(at - 1)));
    tokens_[at].text = is_prefix ? "::contend::c::Atomic<" : "";
    if (is_prefix) tokens_[std::min(end, last())].before.insert(0, ">");
  }

  std::vector<Token> tokens_;
};

bool may_be_c(const std::string& file) { return file.ends_with(".c") || file.ends_with(".h"); }

bool is_c(const Passage& passage, const std::set<std::string>& c_files) {
  const auto is_named = [&](const std::string& file) { return c_files.contains(file); };
  return is_named(passage.files.back()) ||
         (!is_system_file(passage.files.back()) && std::ranges::any_of(passage.files, is_named));
}

// The file to include for this passage of C. A library's inner header may need the outer ones around it.
const std::string& root_of(const Passage& passage, const std::set<std::string>& c_files) {
  auto root =
      std::ranges::find_if(passage.files, [&](const std::string& file) { return c_files.contains(file); });
  while (root - passage.files.begin() > 1 && may_be_c(root[-1]) &&
         (is_system_file(root[-1]) || root[-1].ends_with(".c")))
    --root;
  return *root;
}

// Moves the lines that -dD has added out of the passage's text.
std::string take_out_macros(std::string_view text, std::string& macros) {
  std::string code;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    const bool is_macro = line.starts_with("#define ") || line.starts_with("#undef ");
    if (is_macro) macros += line;
    code += is_macro ? "\n" : line;
    text.remove_prefix(line.size());
  }
  return code;
}

}  // namespace

SeparatedC separate_c(std::string_view preprocessed, const std::set<std::string>& c_files) {
  SeparatedC separated{.c = "#define _GNU_SOURCE 1\n"};  // as it is in C++
  std::string c_code;                                    // since the last passage of C++
  std::string macros;                                    // of the user's C++, since the last passage of C
  std::set<std::string> roots;
  std::map<std::string, bool> unexported;
  std::set<std::string> used;
  const auto declare_c = [&] {
    if (c_code.empty()) return;
    Declarations declarations(std::exchange(c_code, ""));
    separated.cpp += declarations.code();
    unexported.merge(declarations.unexported);
  };
  for (const Passage& passage : passages_of(preprocessed)) {
    std::string defined;
    const std::string code = take_out_macros(passage.text, defined);
    if (is_c(passage, c_files)) {
      c_code.append(passage.marker).append(code);
      if (const std::string& root = root_of(passage, c_files); roots.insert(root).second)
        separated.c += fmt::format("{}#include \"{}\"\n", std::exchange(macros, ""),
                                   std::filesystem::absolute(root).string());
      continue;
    }
    if (!trim(code).empty()) declare_c();
    (c_code.empty() ? separated.cpp : c_code).append(passage.marker).append(code);
    if (!is_system_file(passage.files.back())) macros += defined;
    if (roots.empty() || is_library_file(passage.files.back())) continue;
    for (Token& token : tokens_of(code)) used.insert(std::move(token.text));
  }
  declare_c();
  // Taking an address keeps the function or the variable as it was declared.
  std::string references;
  for (const auto& [name, is_static] : unexported) {
    if (!used.contains(name)) continue;
    separated.c += fmt::format("#undef {0}\n__asm__(\".weak {0}\\n.hidden {0}\");\n", name);
    if (!is_static) separated.c += fmt::format("extern __typeof__({0}) {0};\n", name);
    references += fmt::format(" __asm__(\"\" : : \"r\"(&{}));", name);
  }
  separated.c += fmt::format("__attribute__((used)) static void contend_exports(void) {{{} }}\n", references);
  return separated;
}

std::set<std::string> c_files_with_errors(std::string_view preprocessed, std::string_view output) {
  std::set<std::string> included;
  for (const Passage& passage : passages_of(preprocessed)) {
    if (passage.files.size() > 1 && may_be_c(passage.files.back()) && !is_library_file(passage.files.back()))
      included.insert(passage.files.back());
  }
  std::set<std::string> files;
  for (const std::string& line : split(output, '\n')) {
    if (const std::string file = line.substr(0, line.find(':'));
        line.find(" error: ") != std::string::npos && included.contains(file))
      files.insert(file);
  }
  return files;
}

}  // namespace contend::instrument
