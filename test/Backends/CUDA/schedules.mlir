// REQUIRES: cuda
// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{compile} = disc-compile %s -o . --device cuda --vendor-libraries none
// DEFINE: %{run} = %standin DISC_RAL_STANDIN_COUNTS=counts disc-run --device cuda

// RUN: %{compile} --name plain --dump-dir dump --dump isa
// RUN: cat dump/*-map_0_kernel-sm_80.ptx | FileCheck %s --check-prefix=PTX
// PTX: mul.wide.s32
// PTX: ld.global.nc.v4.b32
// PTX: st.global.v4.b32

// A view that starts within a vector gets the kernel of scalars.
// RUN: %{run} libplain.so --entry shifted --input index=16 | grep -x 4xf32=8,10,12,14
// RUN: grep '"widest_access": 16' counts
// RUN: %{run} libplain.so --entry shifted --input index=4 | grep -x 4xf32=2,4,6,8
// RUN: grep '"widest_access": 4' counts

// Positions in a tensor that is never stored may need 64 bits too.
// RUN: %{run} libplain.so --entry sparse | grep -x 5xi64=0,1073741823,2147483646,3221225469,4294967292

// Integers with a sign pass through vectors, shared memory and guarded loads.
// RUN: %{run} libplain.so --entry signs --input 2x3xui8=1,2,3,4,5,250 | FileCheck %s --check-prefix=SIGNS
// SIGNS: 3x2xui8=1,4,2,5,3,250
// SIGNS: 3xi32=5,7,253

// TF32 keeps ten bits of each factor, and only on request.
// RUN: %{run} libplain.so --entry product --input f32=1.000732421875 | grep -x f32=16.011719
// RUN: grep '"tensor_ops": 0,' counts
// RUN: %{compile} --name rough --tf32
// RUN: %{run} librough.so --entry product --input f32=1.000732421875 | grep -x f32=16.015625
// RUN: grep '"tensor_ops": [1-9]' counts
// RUN: disc-compile %s -o . --name host --tf32 2>&1 | grep 'warning: TF32 is for cuda, which is not among the devices'

func.func @twice(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = arith.addf %x, %x : tensor<?xf32>
  return %0 : tensor<?xf32>
}

func.func @shifted(%shift: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %bytes = memref.alloc() {alignment = 16} : memref<32xi8>
  %all = memref.view %bytes[%c0][] : memref<32xi8> to memref<8xf32>
  scf.for %i = %c0 to %c8 step %c1 {
    %0 = arith.index_cast %i : index to i32
    %1 = arith.sitofp %0 : i32 to f32
    memref.store %1, %all[%i] : memref<8xf32>
  }
  %some = memref.view %bytes[%shift][%c4] : memref<32xi8> to memref<?xf32>
  %x = bufferization.to_tensor %some : memref<?xf32> to tensor<?xf32>
  %0 = arith.addf %x, %x : tensor<?xf32>
  return %0 : tensor<?xf32>
}

!square = tensor<16x16xf32>

func.func @product(%x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %a = tensor.splat %x : !square
  %ones = arith.constant dense<1.0> : !square
  %zeros = arith.constant dense<0.0> : !square
  %0 = linalg.matmul ins(%a, %ones : !square, !square) outs(%zeros : !square) -> !square
  %1 = tensor.extract %0[%c0, %c0] : !square
  return %1 : f32
}

func.func @sparse() -> tensor<5xi64> {
  %all = tensor.generate {
  ^bb0(%i: index):
    %0 = arith.index_cast %i : index to i64
    tensor.yield %0 : i64
  } : tensor<8589934592xi64>
  %0 = tensor.extract_slice %all[0] [5] [1073741823] : tensor<8589934592xi64> to tensor<5xi64>
  return %0 : tensor<5xi64>
}

func.func @signs(%x: tensor<?x?xui8>) -> (tensor<?x?xui8>, tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %m = tensor.dim %x, %c0 : tensor<?x?xui8>
  %n = tensor.dim %x, %c1 : tensor<?x?xui8>
  %empty = tensor.empty(%n, %m) : tensor<?x?xui8>
  %0 = linalg.transpose ins(%x : tensor<?x?xui8>) outs(%empty : tensor<?x?xui8>) permutation = [1, 0]
  %zeros = tensor.splat %zero[%n] : tensor<?xi32>
  %1 = linalg.reduce ins(%x : tensor<?x?xui8>) outs(%zeros : tensor<?xi32>) dimensions = [0]
    (%element: ui8, %sum: i32) {
      %bits = builtin.unrealized_conversion_cast %element : ui8 to i8
      %wide = arith.extui %bits : i8 to i32
      %next = arith.addi %wide, %sum : i32
      linalg.yield %next : i32
    }
  return %0, %1 : tensor<?x?xui8>, tensor<?xi32>
}
