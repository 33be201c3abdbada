// Compiles small programs, rewrites their assembly, and runs them.
#include "instrument/assembly.hpp"

#include <gtest/gtest.h>

#include "instrument/compiler.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"

namespace contend::instrument {
namespace {

// It is not rewritten. Its hook logs each step, and then spoils every register that a function may change.
constexpr const char* kHarness = R"(
  #include <stdio.h>
  extern "C" {
  extern unsigned long contend_instructions;
  void* last_address;
  unsigned long counted() { return contend_instructions; }
  void say(long value) { printf("%ld ", value); }
  void contend_assembly(void* address, int step, int size, const void*) {
    static const char* names[] = {"load", "store", "modify", "failed", "fence", "pause"};
    address ? printf("%s%d ", names[step], size) : printf("%s ", names[step]);
    if (address) last_address = address;
    if (__builtin_cpu_supports("avx")) asm volatile("vzeroall");
    asm volatile(".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n xor %\\r, %\\r\n.endr\n"
                 ".irp r, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n pxor %xmm\\r, %xmm\\r\n.endr\n"
                 ".rept 8\n fld1\n.endr\n.rept 8\n fstp %st(0)\n.endr");
  }
  })";

constexpr const char* kDeclarations = R"(
  #define OPAQUE __attribute__((noipa))
  extern "C" { extern void* last_address; unsigned long counted(); void say(long); void run(); }
  )";

class Rewritten : public testing::TestWithParam<Sharing> {
 protected:
  void SetUp() override {
    if (!kRewritesAssembly) GTEST_SKIP() << "Only x86-64 assembly is rewritten.";
  }

  // The program is a shared object, as a subject is, and defines `run`.
  std::string output_of(const std::string& program, const std::string& flag = "-O2") const {
    const auto compile = [](std::vector<std::string> words) {
      words.insert(words.begin(), "g++");
      run_or_throw({.words = words}, "compile");
    };
    compile({"-O2", flag, "-g", "-fPIC", "-S", scratch_.write("code.cpp", kDeclarations + program), "-o",
             scratch_.path("code.s")});
    compile({"-fPIC", "-shared",
             scratch_.write("new.s", instrument_assembly(scratch_.read("code.s"), GetParam())),
             scratch_.write("harness.cpp", kHarness), "-o", scratch_.path("code.so")});
    compile({scratch_.write("main.s",
                            "\t.globl main\nmain:\tpush %rax\n\tcall run@PLT\n\tpop %rax\n"
                            "\txor %eax, %eax\n\tret\n\t.section .note.GNU-stack\n"),
             scratch_.path("code.so"), "-o", scratch_.path("program")});
    const ProcessResult result = run_to_end({.words = {scratch_.path("program")}}, 60s);
    EXPECT_EQ(result.status, 0);
    return result.output;
  }

  static bool is_exact() { return GetParam() == Sharing::everything; }

  Scratch scratch_;
};

TEST_P(Rewritten, ReportsEachStepHoweverItIsWritten) {
  EXPECT_EQ(output_of(R"program(
    long word;
    void run() {
      asm volatile("lock\n\tincl %0" : "+m"(word));
      asm volatile("LOCK; INCQ %0 /* a; comment */ # another" : "+m"(word));
      asm volatile(".p2align 2; .Lagain%=: xacquire lock incw %0" : "+m"(word));
      asm volatile("cmpb $0, %0; movw $9, %0" : "+m"(word));
      asm volatile("rep; nop\n pause; mfence; lock; addl $0, (%%rsp)" ::: "memory");
      __builtin_ia32_mfence();
      __builtin_ia32_pause();
      say(word);
      say(last_address == &word);
    })program"),
            "modify4 modify8 modify2 load1 store2 pause pause fence fence fence pause 9 1");
}

TEST_P(Rewritten, ReportsOnlyACompareAndSwapThatFails) {
  EXPECT_EQ(output_of(R"program(
    int word = 5;
    OPAQUE void swap(int expected) {
      bool swapped;
      asm volatile("lock cmpxchgl %3, %1" : "+a"(expected), "+m"(word), "=@ccz"(swapped) : "r"(7));
      say(swapped), say(expected);
    }
    void run() { swap(4), swap(5), say(word); })program"),
            "modify4 failed 0 5 modify4 1 5 7");
}

TEST_P(Rewritten, KeepsTheFlags) {
  EXPECT_EQ(output_of(R"program(
    OPAQUE void add(int a, int b) {
      bool overflow, carry, zero, sign;
      asm volatile("addl %5, %0; pause; jmp 1f; 1: nop"
                   : "+r"(a), "=@cco"(overflow), "=@ccc"(carry), "=@ccz"(zero), "=@ccs"(sign) : "r"(b));
      say(1000 * overflow + 100 * carry + 10 * zero + sign);
    }
    void run() { add(0x7fffffff, 1), add(-1, 1), add(1, 1); })program"),
            "pause 1001 pause 110 pause 0");
}

TEST_P(Rewritten, KeepsTheRegisters) {
  EXPECT_EQ(output_of(R"program(
    void run() {
      register long r8 asm("r8") = 1, r9 asm("r9") = 2, r10 asm("r10") = 3, r11 asm("r11") = 4;
      long a = 5, c = 6, d = 7, si = 8, di = 9;
      double x = 10;
      asm volatile("pause" : "+r"(r8), "+r"(r9), "+r"(r10), "+r"(r11), "+a"(a), "+c"(c), "+d"(d), "+S"(si),
                   "+D"(di), "+x"(x));
      say(r8 * r9 * r10 * r11 * a * c * d * si * di * long(x));
    })program"),
            "pause 3628800");
}

TEST_P(Rewritten, KeepsTheStackOfFloatingPointValues) {
  EXPECT_EQ(output_of(R"program(
    void run() {
      long double x = 21;
      asm volatile("pause" : "+t"(x));
      say(long(2 * x));
    })program"),
            "pause 42");
}

TEST_P(Rewritten, KeepsWideVectors) {
  if (run_to_end({.words = {"grep", "-qw", "avx2", "/proc/cpuinfo"}}).status != 0) GTEST_SKIP() << "No AVX2.";
  EXPECT_EQ(output_of(R"program(
    void run() {
      long __attribute__((vector_size(32))) four = {1, 2, 3, 4};
      asm volatile("pause" : "+x"(four));
      say(four[0] + 10 * four[3]);
    })program",
                      "-mavx2"),
            "pause 41");
}

TEST_P(Rewritten, KeepsTheRedZoneAndFindsAnOperandInIt) {
  EXPECT_EQ(output_of(R"program(
    OPAQUE long leaf(void** place) {
      volatile long below[12];
      for (int i = 0; i < 12; ++i) below[i] = i;
      asm volatile("lock incq %0" : "+m"(below[3]));
      *place = (void*)&below[3];
      long sum = 0;
      for (int i = 0; i < 12; ++i) sum += below[i];
      return sum;
    }
    void run() {
      void* place;
      say(leaf(&place));
      say(place == last_address);
    })program"),
            is_exact() ? "modify8 67 1" : "fence 67 0");
}

TEST_P(Rewritten, RunsThreadLocalVariablesExceptionsAndJumpTables) {
  const std::string program = R"program(
    thread_local long exported = 3;
    static thread_local long first = 4, second = 5;
    struct Noisy { ~Noisy() { say(-1); } };
    OPAQUE long choose(int which) {
      switch (which) {
        case 0: return ++exported;
        case 1: return ++first + ++second;
        case 2: say(2); return 20;
        case 3: return exported * first;
        case 4: return second << 4;
        case 5: { Noisy noisy; throw 50; }
      }
      return 0;
    }
    void run() {
      try {
        for (int which = 0;; ++which) say(choose(which));
      } catch (int thrown) { say(thrown); }
    })program";
  for (const char* flag : {"-O0", "-O2", "-mtls-dialect=gnu2", "-fcf-protection"})
    EXPECT_EQ(output_of(program, flag), "4 11 2 20 20 96 -1 50") << flag;
}

// A turn is a multiplication, a subtraction and a branch.
TEST_P(Rewritten, CountsTheInstructionsOfALoop) {
  EXPECT_EQ(output_of(R"program(
    OPAQUE long cost(long turns) {
      const long before = counted();
      long x = 3;
      do asm volatile("imulq %0, %0" : "+r"(x)); while (--turns != 0);
      return counted() - before;
    }
    void run() { say(cost(1100) - cost(100)); })program"),
            "3000");
}

TEST_P(Rewritten, CountsExactlyAtEachCallAndInsideAssemblyOnlyForThreads) {
  EXPECT_EQ(output_of(R"program(
    OPAQUE long loop(long turns) {
      const long before = counted();
      asm volatile("1: decq %0; jnz 1b" : "+r"(turns));
      return counted() - before;
    }
    void run() {
      say(loop(1100) - loop(100));
      const long before = counted();
      asm volatile(".rept 500\n nop\n .endr");
      say((counted() - before) / 100);
    })program"),
            is_exact() ? "2000 5" : "0 0");
}

INSTANTIATE_TEST_SUITE_P(ForThreadsAndProcesses, Rewritten,
                         testing::Values(Sharing::everything, Sharing::only_mappings));

}  // namespace
}  // namespace contend::instrument
