// RUN: disc-opt %s --disc-expand-ops --split-input-file --verify-diagnostics

gpu.module @m {
  gpu.func @k() kernel {
    // expected-error @below {{in a kernel can have no mapping and no results}}
    scf.forall (%i) in (4) {
      gpu.barrier
    } {mapping = [#gpu.thread<x>]}
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%ctx: !disc_ral.context) kernel {
    // expected-error @below {{cannot be in a kernel: only host code has the context}}
    disc_ral.dispatch %ctx, "a"() : () -> ()
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%v: f32) kernel {
    %lane = gpu.lane_id
    %c4 = arith.constant 4 : index
    %some = arith.cmpi ult, %lane, %c4 : index
    scf.if %some {
      // expected-error @below {{with operands or results must be reached by all threads of the block}}
      %r = gpu.warp_execute_on_lane_0(%lane)[32] -> (f32) {
        gpu.yield %v : f32
      }
    }
    gpu.return
  }
}
