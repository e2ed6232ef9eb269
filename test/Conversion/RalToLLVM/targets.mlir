// The device gives what the options leave out.
// RUN: disc-opt %s --disc-ral-to-llvm -o %t
// RUN: FileCheck %s < %t
// RUN: disc-opt %s --disc-ral-to-llvm=cpu=cortex-a53 | diff %t -
// RUN: disc-opt %s --disc-ral-to-llvm='triple=aarch64-linux-gnu cpu=cortex-a53 features=+dotprod levels=neoverse-v1' | diff %t -

// CHECK: llvm.target_triple = "aarch64-unknown-linux-gnu"
// CHECK: @disc_ral_strings({{.*}}\00neoverse-v1\00
// CHECK: llvm.func internal @on_gpu({{.*}}target_cpu = "cortex-a53"
// CHECK: llvm.func internal @on_host({{.*}}target_cpu = "cortex-a53", target_features = #llvm.target_features<["+dotprod"]>

// RUN: not disc-opt %s --disc-ral-to-llvm=triple=aarch64-linux-musl 2>&1 | FileCheck %s --check-prefix=TRIPLE
// TRIPLE: error: the option triple=aarch64-linux-musl contradicts the device cpu, which has 'aarch64-unknown-linux-gnu'
// RUN: not disc-opt %s --disc-ral-to-llvm=triple=x86_64-linux-gnu 2>&1 | FileCheck %s --check-prefix=ARCH
// ARCH: error: the option triple=x86_64-linux-gnu contradicts the device cpu
// RUN: not disc-opt %s --disc-ral-to-llvm=cpu=cortex-a72 2>&1 | FileCheck %s --check-prefix=CPU
// CPU: error: the option cpu=cortex-a72 contradicts the device cpu, which has 'cortex-a53'
// RUN: not disc-opt %s --disc-ral-to-llvm=features=+sve 2>&1 | FileCheck %s --check-prefix=FEATURES
// FEATURES: error: the option features=+sve contradicts the device cpu, which has '+dotprod'
// RUN: not disc-opt %s --disc-ral-to-llvm=levels=neoverse-v2 2>&1 | FileCheck %s --check-prefix=LEVELS
// LEVELS: error: the option levels=neoverse-v2 contradicts the device cpu, which has 'neoverse-v1'

// RUN: sed '/^func.func @on_host/,$d' %s | not disc-opt --disc-ral-to-llvm='triple=aarch64-linux-gnu levels=neoverse-v1' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NO-HOST
// NO-HOST: error: levels are given, but none of the devices runs its kernels on the host

// The pipeline's default is this machine, for which the functions name no CPU.
// RUN: disc-opt %source/docs/examples/dispatch.mlir --disc-lower-to-llvm | not grep target_cpu

#cpu = #disc_ral.device<"cpu", triple = "aarch64-unknown-linux-gnu", chips = ["cortex-a53", "neoverse-v1"],
                        features = "+dotprod">

func.func @on_gpu(%ctx: !disc_ral.context) attributes {disc_ral.device = #disc_ral.device<"cuda", chips = ["sm_90"]>} {
  return
}

func.func @on_host(%ctx: !disc_ral.context) attributes {disc_ral.device = #cpu} {
  return
}
