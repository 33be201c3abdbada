#include "support/process.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/errors.hpp"

namespace contend {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

Launch shell(const std::string& script) { return {.words = {"sh", "-c", script}}; }

TEST(Process, GivesTheStatusAndBothStreamsInOrder) {
  const ProcessResult result = run_to_end(shell("echo one; echo two >&2; cat; echo three; exit 7"));
  EXPECT_EQ(result.status, 7);
  EXPECT_EQ(result.output, "one\ntwo\nthree");
  EXPECT_EQ(run_to_end(shell("kill -TERM $$")).status, 128 + SIGTERM);
}

TEST(Process, RunsInTheGivenFolderAndEnvironment) {
  setenv("CONTEND_TEST_INHERITED", "inherited", 1);
  Launch launch = shell("echo $PWD $CONTEND_TEST_INHERITED $GIVEN");
  launch.folder = "/usr";
  EXPECT_EQ(run_to_end(launch).output, "/usr inherited");
  launch.environment = {"GIVEN=given"};
  EXPECT_EQ(run_to_end(launch).output, "/usr given");
}

TEST(Process, SaysWhyAProgramFailed) {
  const ProcessResult missing = run_to_end({.words = {"contend-no-such-program"}});
  EXPECT_EQ(missing.status, 127);
  EXPECT_THAT(missing.output, HasSubstr("cannot run contend-no-such-program: No such file"));
  EXPECT_THAT([] { run_or_throw(shell("echo no room; exit 2"), "copying"); },
              testing::ThrowsMessage<HostError>("copying failed with status 2:\n  no room"));
}

TEST(Process, KeepsTheEndOfALongOutputAndReadsFromAnOffset) {
  Process process(shell("head -c 3000000 /dev/zero; printf end"));
  ASSERT_EQ(process.wait(kNoLimit), 0);
  EXPECT_EQ(process.output().size(), 1U << 20);
  EXPECT_THAT(process.output(), EndsWith("end"));
  EXPECT_EQ(process.output(3000001), "nd");
  EXPECT_EQ(process.output(4000000), "");
}

TEST(Process, IsStoppedByItsDestructorAndByATimeLimit) {
  const Launch sleeper{.words = {"sleep", "600"}};
  const pid_t id = Process(sleeper).id();
  EXPECT_NE(kill(id, 0), 0);
  EXPECT_EQ(run_to_end(sleeper, 10ms).status, 128 + SIGKILL);
}

TEST(Process, LeavesAStatusEvenIfSigchldWasIgnored) {
  std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(run_to_end(shell("exit 3")).status, 3);
}

}  // namespace
}  // namespace contend
