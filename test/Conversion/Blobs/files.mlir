// RUN: rm -rf %t && mkdir -p %t/{a,b} && cd %t && cp %s a/p.mlir && cp %s b/p.mlir
// RUN: printf 'first\0blob' > a/k.bin && printf second > b/k.bin

// The path starts at the source's folder, or at the current one for a pipe.
// RUN: disc-opt a/p.mlir --disc-ral-embed-blobs | FileCheck %s
// CHECK: gpu.module @m attributes {gpu.binary_blob = "first\00blob"} {
// RUN: (cd b && disc-opt --disc-ral-embed-blobs < ../a/p.mlir) | grep '"second"'
// RUN: mlir-opt --load-dialect-plugin=%plugin --load-pass-plugin=%plugin a/p.mlir \
// RUN:   --pass-pipeline='builtin.module(disc-ral-inject-execution-context,disc-ral-to-llvm)' \
// RUN:   | grep -F '"first\00blob\00"'

// The cache follows the file, also for the same source in another folder.
// DEFINE: %{describe} = env DISC_RAL_CACHE_DIR=%t/cache disc-run --describe p.mlir
// DEFINE: %{cached} = grep -rqa --include=*.so
// RUN: (cd a && %{describe}) && %{cached} first cache && not %{cached} second cache
// RUN: (cd b && %{describe}) && %{cached} second cache
// RUN: printf third > b/k.bin && (cd b && %{describe}) && %{cached} third cache

// So does CMake.
// RUN: %cmake -G Ninja -S %S/Inputs -B built -DMODULES=%source/cmake -DFOLDER=%t/b && %cmake --build built
// RUN: printf fourth > b/k.bin && %cmake --build built && grep -qa fourth built/libp.a

// Reproducers and dumps need no file.
// RUN: disc-compile a/p.mlir -o out --deps-file deps --reproducers-dir r --dump-dir d --dump mlir
// RUN: grep -x a/k.bin deps
// RUN: grep first d/000-input.mlir && not grep -r blob_file d r
// RUN: rm a/k.bin && disc-compile r/kernel-000-k.mlir -o again --name again && grep -qa first again/libagain.so

// RUN: touch a/k.bin && not disc-compile a/p.mlir -o out 2>&1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: p.mlir:[[@LINE+2]]:3: error: cannot read the blob 'a/k.bin': it is empty
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.blob_file = "k.bin"} {
    llvm.func @k() attributes {gpu.kernel}
  }
  func.func @main(%n: index) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}
