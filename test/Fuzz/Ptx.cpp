//===- Ptx.cpp - The stand-in's reader of PTX -----------------------------===//

#include "Core/Error.h"
#include "Fuzz.h"
#include "StandIn/Ptx/Executor.h"

using namespace disc_ral;

static std::vector<std::string> prepare() {
  std::string head = ".version 8.0\n.target sm_90\n.address_size 64\n";
  return {head + R"(.file 1 "a\303.cu"
.const .align 4 .f32 t[2][2] = {{1.5, 0f3f800000}, {-2e3}};
.global .u64 p = generic(t) + 4;
.extern .shared .align 16 .b8 d[];
.func (.param .b32 r) f(.reg .b32 x) { .local .b8 l[8]; st.param.b32 [r], x; ret; }
.entry k(.param .u64 .ptr .align 8 a) .maxntid 64, 1 {
  .reg .b32 %r<9>; .reg .b64 %d; .reg .pred %p, %q; .shared .u32 s[4];
  .loc 1 2 3, function_name n, inlined_at 1 5 6
  ld.param.u64 %d, [a]; mov.u32 %r1, %tid.x; setp.lt.and.s32 %p|%q, %r1, 3, !%q;
  T: .branchtargets A, B;
  @%p brx.idx %r1, T;
A: { .param .b32 o; call (o), f, (%r1); }
B: ld.shared.v2.u32 {%r2, _}, [s+-4]; cvt.rn.f16x2.f32 %r3, %r1, %r2;
  bar.red.popc.u32 %r4, 0, %p; atom.add.f32 %r5, [%d], 1.0; @!%p bra A;
})",
          head + R"(.entry k() {
  .reg .b32 %r<9>;
  ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r0, %r1}, [%r2];
  mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r0, %r1}, {%r2, %r3}, {%r4}, {%r0, %r1};
  wmma.store.d.sync.aligned.row.m16n16k16.f16 [%r0], {%r1, %r2, %r3, %r4}, 16;
  cp.async.ca.shared.global [%r0], [%r1], 8, %r2; mov.b32 {%r1, %r2}, %r3;
  shfl.sync.up.b32 %r1, %r2, 1, 0, -1; fma.rz.ftz.f32 %r1, %r2, %r3, 0d3ff0000000000000;
})"};
}

static void read(const std::string &text) {
  try {
    if (!ptx::link(ptx::parse(text), "k"))
      runtime::throwError(DISC_RAL_ERROR_FAILED, "there is no kernel");
  } catch (const ptx::SyntaxError &error) {
    runtime::throwError(DISC_RAL_ERROR_FAILED, error.message);
  }
}

std::vector<fuzz::Target> fuzz::getPtxTargets() {
  return {{"ptx", prepare, read}};
}
