//===- CompilerTest.cpp - The compiler's C++ API --------------------------===//

#include "disc-ral/Compiler/Compiler.h"

#include "disc-ral/Support/Programs.h"
#include "mlir/Parser/Parser.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "gtest/gtest.h"

#include <map>
#include <thread>

using namespace mlir;
using namespace mlir::disc_ral;

namespace {

/// Keeps the text of the one stage that it demands, by unit.
struct Recorder : StageObserver {
  explicit Recorder(Stage stage) : stage(stage) {}

  Demand getDemand(Stage asked) const override {
    return asked == stage ? Demand::Required : Demand::None;
  }
  template <typename T>
  LogicalResult keep(Stage from, StringRef unit, T &content) {
    EXPECT_EQ(from, stage);
    llvm::raw_string_ostream(texts[unit.str()]) << content;
    return failure(fails);
  }
  LogicalResult onMlir(StringRef phase, ModuleOp module) override {
    return keep(Stage::Mlir, phase, module);
  }
  LogicalResult onInitialLLVM(Unit unit, const llvm::Module &code) override {
    return keep(Stage::InitialLLVM, unit.name, code);
  }
  LogicalResult onLinkedLLVM(Unit unit, const llvm::Module &code) override {
    return keep(Stage::LinkedLLVM, unit.name, code);
  }
  LogicalResult onOptimizedLLVM(Unit unit, const llvm::Module &code) override {
    return keep(Stage::OptimizedLLVM, unit.name, code);
  }
  LogicalResult onIsa(Unit unit, StringRef text) override {
    return keep(Stage::Isa, unit.name, text);
  }
  LogicalResult onSass(Unit unit, StringRef text) override {
    return keep(Stage::Sass, unit.name, text);
  }

  bool has(const std::string &unit, StringRef part) {
    return StringRef(texts[unit]).contains(part);
  }

  Stage stage;
  bool fails = false;
  std::map<std::string, std::string> texts;
};

struct CompilerTest : testing::Test {
  void SetUp() override {
    DialectRegistry registry;
    registerCompilerDialects(registry);
    context.appendDialectRegistry(registry);
    context.getDiagEngine().registerHandler(
        [&](Diagnostic &diagnostic) { errors += diagnostic.str(); });
    module = parseSourceFile<ModuleOp>(DISC_RAL_EXAMPLES "/sum.mlir", &context);
    ASSERT_TRUE(module);
    ASSERT_TRUE(succeeded(folder.create(module->getLoc())));
  }

  static CompileOptions named(const std::string &name) {
    CompileOptions options;
    options.name = name;
    return options;
  }

  /// Shows `stage` for the host, and for CUDA with no toolkit.
  Recorder observe(Stage stage) {
    Recorder recorder(stage);
    CompileOptions options = named("sum");
    options.observer = &recorder;
    EXPECT_TRUE(succeeded(compileCopy(*module, options, folder / "out")))
        << errors;
    options.devices = {"cuda"};
    options.cudaToolkit = folder / "absent";
    EXPECT_TRUE(failed(compileCopy(*module, options, folder / "out")));
    return recorder;
  }

  std::string read(const std::string &name) {
    auto file = llvm::MemoryBuffer::getFile(folder / name);
    return file ? (*file)->getBuffer().str() : "";
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::string errors;
  OwningOpRef<ModuleOp> module;
  TemporaryFolder folder;
};

TEST_F(CompilerTest, ShowsMlirAfterEachPhase) {
  Recorder seen = observe(Stage::Mlir);
  EXPECT_TRUE(seen.has("input", "gpu.launch blocks"));
  EXPECT_TRUE(seen.has("outline", "gpu.launch_func"));
  EXPECT_TRUE(seen.has("llvm-dialect", "llvm.call @disc_ral_call"));
}

TEST_F(CompilerTest, ShowsInitialLLVM) {
  Recorder seen = observe(Stage::InitialLLVM);
  EXPECT_TRUE(seen.has("host", "declare i32 @disc_ral_call"));
  EXPECT_TRUE(seen.has("main_kernel", "ptx_kernel"));
}

TEST_F(CompilerTest, ShowsLinkedLLVM) {
  Recorder seen = observe(Stage::LinkedLLVM);
  EXPECT_TRUE(seen.has("host", "define internal i32 @sum.disc_ral_call"));
  EXPECT_TRUE(seen.has("main_kernel", "insertvalue"));
}

TEST_F(CompilerTest, ShowsOptimizedLLVM) {
  Recorder seen = observe(Stage::OptimizedLLVM);
  EXPECT_TRUE(seen.has("host", "@sum.main") &&
              !seen.has("host", "@sum.disc_ral_call"));
  EXPECT_TRUE(seen.has("main_kernel", "ptx_kernel") &&
              !seen.has("main_kernel", "insertvalue"));
}

TEST_F(CompilerTest, ShowsTheIsa) {
  Recorder seen = observe(Stage::Isa);
  EXPECT_TRUE(seen.has("host", "sum.main_kernel_main_kernel_run:"));
  EXPECT_TRUE(seen.has("main_kernel", ".entry main_kernel"));
}

#ifdef DISC_RAL_CUDA_ROOT
TEST_F(CompilerTest, ShowsSass) {
  Recorder seen(Stage::Sass);
  CompileOptions options = named("sum");
  options.observer = &seen;
  options.devices = {"cuda"};
  options.cudaToolkit = DISC_RAL_CUDA_ROOT;
  EXPECT_TRUE(succeeded(compileCopy(*module, options, folder / "out")))
      << errors;
  EXPECT_TRUE(seen.has("main_kernel", "SHFL"));
}

TEST_F(CompilerTest, ThreadsGoOnAfterLLVMGivesUp) {
  OwningOpRef<ModuleOp> bad = parseSourceString<ModuleOp>(R"(
    func.func @main(%x: memref<i1>, %n: index) {
      gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n)
                 threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
        %elected = nvvm.elect.sync -> i1
        memref.store %elected, %x[] : memref<i1>
        gpu.terminator
      }
      return
    })",
                                                          &context);
  ASSERT_TRUE(bad);
  auto compile = [&](ModuleOp input, const std::string &where) {
    CompileOptions options = named("sum");
    options.devices = {"cuda"};
    options.cudaToolkit = DISC_RAL_CUDA_ROOT;
    return succeeded(compileCopy(input, options, folder / where));
  };
  std::thread other([&] { EXPECT_TRUE(compile(*module, "beside")); });
  EXPECT_FALSE(compile(*bad, "bad"));
  other.join();
  EXPECT_TRUE(StringRef(errors).contains("elect.sync")) << errors;
  ASSERT_TRUE(compile(*module, "after"));
  EXPECT_TRUE(read("beside/sum.o") == read("after/sum.o"));
}
#endif

TEST_F(CompilerTest, AFailedCallbackEndsTheCompilation) {
  Recorder seen(Stage::Isa);
  seen.fails = true;
  CompileOptions options = named("sum");
  options.observer = &seen;
  EXPECT_TRUE(failed(compileCopy(*module, options, folder / "out")));
  EXPECT_FALSE(llvm::sys::fs::exists(folder / "out"));
}

TEST_F(CompilerTest, ThreadsCompileOneModuleForSeveralTargets) {
  std::string before, after;
  llvm::raw_string_ostream(before) << *module;
  const std::pair<std::string, int> targets[] = {
      {"x86_64-linux-gnu", llvm::ELF::EM_X86_64},
      {"aarch64-linux-gnu", llvm::ELF::EM_AARCH64},
      {"riscv64-linux-gnu", llvm::ELF::EM_RISCV},
      {"arm-linux-gnueabihf", llvm::ELF::EM_ARM}};
  auto compile = [&](const std::string &triple, const std::string &where) {
    CompileOptions options = named(triple);
    options.target.triple = triple;
    return succeeded(compileCopy(*module, options, folder / where));
  };
  std::vector<std::thread> threads;
  for (const auto &target : targets)
    threads.emplace_back(
        [&] { EXPECT_TRUE(compile(target.first, "together")); });
  threads.emplace_back([&] { EXPECT_FALSE(compile("x87", "together")); });
  for (std::thread &thread : threads)
    thread.join();

  EXPECT_TRUE(StringRef(errors).starts_with("unknown host triple 'x87'"))
      << errors;
  for (const auto &[triple, machine] : targets) {
    ASSERT_TRUE(compile(triple, "alone"));
    std::string object = read("together/" + triple + ".o");
    ASSERT_GT(object.size(), sizeof(llvm::ELF::Elf32_Ehdr));
    EXPECT_EQ(uint8_t(object[offsetof(llvm::ELF::Elf32_Ehdr, e_machine)]),
              machine);
    EXPECT_TRUE(object == read("alone/" + triple + ".o")) << triple;
  }
  llvm::raw_string_ostream(after) << *module;
  EXPECT_EQ(before, after);
}

} // namespace
