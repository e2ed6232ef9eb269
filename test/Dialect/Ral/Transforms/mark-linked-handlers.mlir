// RUN: disc-opt %s --disc-ral-mark-linked-handlers='handlers=a___cpu___pvoid_f32___void handlers-with-data=b___cpu___pvoid___void' \
// RUN:   | FileCheck %s
// RUN: not disc-opt %s --disc-ral-mark-linked-handlers=handlers=c___cpu___pvoid___void 2>&1 | FileCheck %s --check-prefix=UNUSED
// UNUSED: error: no dispatch calls the linked handler 'c___cpu___pvoid___void'

// CHECK-LABEL: func.func @f(
// CHECK-NEXT: "a"(%arg1) {disc_ral.handler = #disc_ral.handler<linked>}
// CHECK-NEXT: "a"(%arg2) :
// CHECK-NEXT: "b"() {disc_ral.handler = #disc_ral.handler<writes_first, linked, has_data>}
func.func @f(%ctx: !disc_ral.context, %x: f32, %y: f64) {
  disc_ral.dispatch %ctx, "a"(%x) : (f32) -> ()
  disc_ral.dispatch %ctx, "a"(%y) : (f64) -> ()
  disc_ral.dispatch %ctx, "b"() {disc_ral.handler = #disc_ral.handler<writes_first>} : () -> ()
  return
}
