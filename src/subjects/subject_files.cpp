#include "subjects/subject_files.hpp"

#include <algorithm>

#include "instrument/guard.hpp"
#include "support/embedded_file.hpp"
#include "support/names.hpp"

namespace contend {

std::span<const EmbeddedFile> built_in_subject_files();

namespace subjects {

std::vector<BuiltInSubjects> built_in_subjects() {
  std::vector<BuiltInSubjects> all;
  for (const EmbeddedFile& file : built_in_subject_files())
    all.push_back({std::string(file.name), std::string(file.text.substr(3, file.text.find('\n') - 3))});
  return all;
}

bool names_subjects(const std::string& argument) {
  return instrument::is_source_file(argument) ||
         std::ranges::count(built_in_subject_files(), argument, &EmbeddedFile::name) > 0;
}

instrument::CompiledFile compile_subjects(const std::string& argument, const std::string& cxxflags,
                                          instrument::Purpose purpose) {
  instrument::SourceFile source{argument};
  if (!instrument::is_source_file(argument))
    source.text = find_named("file of subjects", argument, built_in_subject_files()).text;
  instrument::CompiledFile file = instrument::compile_image(source, cxxflags, purpose);
  if (!source.text) instrument::admit_user_code();
  return file;
}

}  // namespace subjects
}  // namespace contend
