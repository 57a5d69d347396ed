#include "harness/store/owned_folder.hpp"

#include <gmock/gmock.h>

#include "harness/base/places.hpp"
#include "harness/store/output.hpp"
#include "harness/store/previous_runs.hpp"

namespace assay {
namespace {

class OutputFolder : public testing::Test {
 protected:
  using State = OwnedFolder::State;

  OwnedFolder opened() const { return {out_, OwnedFolder::Holds::run}; }

  /// A run of `count` tests that each emitted one graph. Returns the folder of the last.
  std::string run(const std::string& graph, size_t count = 1) const {
    Output output(out_);
    RunInfo info{.state = RunState::running};
    output.begin(info);
    Result result{.configuration = {.device = "cpu", .dtype = "float32", .toolchain = "gcc"}};
    for (size_t at = 0; at < count; ++at) {
      result.case_name = "a" + std::to_string(at);
      output.write_artifacts({.graphs = {graph}}, {}, result);
      output.append(result);
    }
    info.state = RunState::complete;
    output.write_info(info);
    return result.folder;
  }

  std::vector<std::string> kept_graphs() const {
    std::vector<std::string> graphs;
    for (const fs::path& folder : previous_runs(out_)) graphs.push_back(read_file(folder / graph_));
    return graphs;
  }

  TemporaryFolder temporary_;
  fs::path out_ = temporary_.path() / "out";
  fs::path elsewhere_ = temporary_.path() / "elsewhere";
  fs::path graph_ = "emitted/a0/float32-cpu/graph0.py";
};

TEST_F(OutputFolder, TellsItsFilesFromOthersAlsoInACopy) {
  OwnedFolder folder = opened();
  for (const char* name : {"same", "sub/edited", "linked"}) folder.write(name, "ours");
  write_file(out_ / "sub/edited", "mine");
  write_file(out_ / "sub/added", "mine");
  write_file(elsewhere_ / "file", "ours");
  fs::remove(out_ / "linked");
  fs::create_symlink(elsewhere_ / "file", out_ / "linked");
  fs::create_symlink(elsewhere_, out_ / "door");
  fs::create_symlink(elsewhere_ / "nothing", out_ / "dangling");
  const fs::path copy = temporary_.path() / "copy";
  fs::copy(out_, copy, fs::copy_options::recursive | fs::copy_options::copy_symlinks);

  OwnedFolder again(copy, OwnedFolder::Holds::run);
  EXPECT_EQ(again.state_of("same"), State::ours);
  EXPECT_EQ(again.state_of("new/file"), State::absent);
  EXPECT_EQ(again.state_of("sub/edited"), State::edited);
  for (const char* name : {"sub/edited", "sub/added", "sub", "linked", "door/file", "door/new", "dangling",
                           "same/below", "../elsewhere/new"}) {
    EXPECT_THROW(again.write(name, "lost"), Error) << name;
    again.remove(name);
  }
  EXPECT_EQ(read_file(copy / "sub/edited") + read_file(copy / "sub/added") + read_file(copy / "linked"),
            "minemineours");
  EXPECT_EQ(std::distance(fs::directory_iterator(elsewhere_), {}), 1);
}

TEST_F(OutputFolder, SeesEditsOnceItHasRewrittenAScriptOfTheRelease) {
  const std::string script =
      read_file(project_folder() / "tests/data/release-0.1/last-failed/repro/wrong.py");
  write_file(out_ / "wrong.py", script);
  OwnedFolder(out_, OwnedFolder::Holds::scripts).write("wrong.py", script);
  write_file(out_ / "wrong.py", script + "# mine");
  EXPECT_EQ(OwnedFolder(out_, OwnedFolder::Holds::scripts).state_of("wrong.py"), State::edited);
}

TEST_F(OutputFolder, KeepsACopyOfWhatItOnlyRecognizedBeforeThatIsReplacedOrDeleted) {
  const std::string edited =
      read_file(project_folder() / "tests/data/release-0.1/last-failed/repro/wrong.py") + "# mine";
  for (const char* name : {"replaced.py", "deleted.py"}) write_file(out_ / name, edited);
  const auto scripts = [&] { return OwnedFolder(out_, OwnedFolder::Holds::scripts); };
  scripts().write("other.py", "");
  scripts().write("replaced.py", "first");
  scripts().write("replaced.py", "second");
  scripts().remove("deleted.py");
  EXPECT_EQ(read_file(out_ / ".assay-kept/replaced.py"), edited);
  EXPECT_EQ(read_file(out_ / ".assay-kept/deleted.py"), edited);
  EXPECT_FALSE(fs::exists(out_ / ".assay-kept-2") || fs::exists(out_ / "deleted.py"));
}

TEST_F(OutputFolder, LeavesAHardLinkItsContent) {
  OwnedFolder folder = opened();
  folder.write("file", "old");
  fs::create_hard_link(out_ / "file", elsewhere_);
  folder.write("file", "new");
  EXPECT_EQ(read_file(elsewhere_), "old");
}

TEST_F(OutputFolder, SurvivesADamagedListAndIgnoresNamesThatLeadOut) {
  opened().write("first", "");
  write_file(elsewhere_, "mine");
  write_file(out_ / ".assay-files",
             read_file(out_ / ".assay-files") + "\r\n[\"growing\",\"../elsewhere\"]\n[1,2]\n[\"cut");
  opened().write("second", "");
  EXPECT_THAT(opened().files(), testing::ElementsAre("first", "second"));
}

TEST_F(OutputFolder, KeepsTheLastTenRunsAndTheLargest) {
  run("whole", 3);
  for (int at = 0; at < 13; ++at) run(std::to_string(at));
  EXPECT_THAT(kept_graphs(), testing::ElementsAre("11", "10", "9", "8", "7", "6", "5", "4", "3", "whole"));
  EXPECT_EQ(std::distance(fs::directory_iterator(out_ / "previous"), {}), 10);
  EXPECT_EQ(load_run(previous_runs(out_).back()).results.size(), 3);

  trim_previous_runs(out_, std::vector{previous_runs(out_)[2]}, {.bytes = 1});
  EXPECT_THAT(kept_graphs(), testing::ElementsAre("11", "9"));
}

TEST_F(OutputFolder, NeverDeletesWhatTheUserEditedOrAdded) {
  run("first");
  write_file(out_ / graph_, "edited");
  write_file(out_ / "emitted/a0/float32-cpu/kernel0-gcc.so", "built by hand");
  write_file(out_ / "previous/7/results.jsonl", "mine");
  run("second");
  run("third");
  trim_previous_runs(out_, {}, {.runs = 1});
  EXPECT_THAT(kept_graphs(), testing::ElementsAre("second"));
  EXPECT_EQ(read_file(out_ / "previous/8" / graph_), "edited");
  EXPECT_TRUE(fs::exists(out_ / "previous/8/emitted/.assay"));
  EXPECT_EQ(read_file(out_ / "previous/7/results.jsonl"), "mine");
  EXPECT_EQ(read_file(out_ / "emitted/a0/float32-cpu/kernel0-gcc.so"), "built by hand");
}

TEST_F(OutputFolder, EmitsElsewhereWhereTheUsersFileIsInTheWay) {
  run("none", 0);
  write_file(out_ / graph_, "mine");
  const std::string folder = run("ours");
  EXPECT_EQ(read_file(out_ / graph_), "mine");
  EXPECT_EQ(read_file(out_ / folder / "graph0.py"), "ours");
}

TEST_F(OutputFolder, FinishesAMoveThatWasKilled) {
  run("first");
  OwnedFolder folder = opened();
  keep_run(folder, {graph_});
  run("second");
  EXPECT_THAT(kept_graphs(), testing::ElementsAre("first"));
}

}  // namespace
}  // namespace assay
