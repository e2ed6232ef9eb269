// RUN: disc-opt %s --disc-cpu-vector-math --split-input-file | FileCheck %s

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  llvm.func internal @plan() {
    llvm.return
  }

  // CHECK-LABEL: llvm.func internal @exp_run(
  // CHECK-NOT: {{math.exp|llvm.call}}
  // CHECK: llvm.intr.fmuladd
  disc_ral.cpu_kernel @exp "exp" emitted lanes 8 along thread_x
      {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>,
       plans = [@plan], runs = [@exp_run]}
  llvm.func @exp() attributes {gpu.kernel}
  llvm.func internal @exp_run(%x: vector<8xf32>) -> vector<8xf32> {
    %y = math.exp %x : vector<8xf32>
    llvm.return %y : vector<8xf32>
  }

  // CHECK-LABEL: llvm.func internal @through_doubles_run(
  // CHECK: llvm.fpext
  // CHECK-COUNT-2: llvm.call @_ZGVdN4v_sin(
  disc_ral.cpu_kernel @through_doubles "through_doubles" emitted lanes 8 along thread_x
      {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>,
       plans = [@plan], runs = [@through_doubles_run]}
  llvm.func @through_doubles() attributes {gpu.kernel}
  llvm.func internal @through_doubles_run(%x: vector<8xf32>) -> vector<8xf32> {
    %y = math.sin %x : vector<8xf32>
    llvm.return %y : vector<8xf32>
  }

  // CHECK-LABEL: llvm.func internal @too_loose_run(
  // CHECK-NEXT: math.sin
  disc_ral.cpu_kernel @too_loose "too_loose" emitted lanes 8 along thread_x
      {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>,
       plans = [@plan], runs = [@too_loose_run]}
  llvm.func @too_loose() attributes {gpu.kernel}
  llvm.func internal @too_loose_run(%x: vector<8xf64>) -> vector<8xf64> {
    %y = math.sin %x : vector<8xf64>
    llvm.return %y : vector<8xf64>
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["x86-64", "haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  llvm.func internal @plan() {
    llvm.return
  }
  disc_ral.cpu_kernel @levels "levels" emitted lanes 8 along thread_x
      {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>,
       plans = [@plan, @plan], runs = [@base, @later]}
  llvm.func @levels() attributes {gpu.kernel}
  // CHECK-LABEL: llvm.func internal @base(
  // CHECK: llvm.call @_ZGVbN4v_tanhf(
  llvm.func internal @base(%x: vector<8xf32>) -> vector<8xf32> {
    %y = math.tanh %x : vector<8xf32>
    llvm.return %y : vector<8xf32>
  }
  // CHECK-LABEL: llvm.func internal @later(
  // CHECK: llvm.call @_ZGVdN8v_tanhf(
  llvm.func internal @later(%x: vector<8xf32>) -> vector<8xf32> {
    %y = math.tanh %x : vector<8xf32>
    llvm.return %y : vector<8xf32>
  }
}
