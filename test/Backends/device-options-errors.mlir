// RUN: disc-opt %s --disc-cpu-configure --disc-cuda-configure --split-input-file --verify-diagnostics

// expected-error @below {{the device cpu takes only the option 'checked', with no value, but has 'checked = false'}}
module {
  func.func private @f() attributes {disc_ral.device = #disc_ral.device<"cpu", options = {checked = false}>}
}

// -----

// expected-error @below {{but has 'opt_levl = 1 : i64'}}
func.func private @f() attributes {disc_ral.device = #disc_ral.device<"cuda", options = {opt_levl = 1}>}
