// The folder of a report, in which nothing is lost without --force.
//
// A page ends in a seal, which holds the hashes of the files that it was drawn from and of itself with its
// charts. A report may thus replace an unedited one that shows no other data, as when a title is changed.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace contend {

class ReportFolder {
 public:
  // `sources` are the hashes of the files whose data the new page will hold. Throws InputError if the folder
  // cannot be written, or holds a page that needs `force`. It leaves no file or folder behind.
  ReportFolder(const std::string& dir, const std::set<std::string>& sources, bool force);

  // Copies a page that was drawn from `sources` here with its charts, and removes the charts of the page that
  // it replaces. Throws InputError before it writes anything if another file is in the way.
  void install(const std::filesystem::path& drawn, const std::set<std::string>& sources) const;

 private:
  std::filesystem::path dir_;
  bool force_;
  std::set<std::string> old_charts_;
};

// Whether anything has this name, even a link that leads nowhere.
bool is_taken(const std::filesystem::path& path);

// Says that a file of a report's folder would be lost, and what to do.
[[noreturn]] void refuse_to_replace(const std::filesystem::path& file);

}  // namespace contend
