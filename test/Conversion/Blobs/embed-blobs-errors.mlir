// RUN: disc-opt %s --split-input-file --disc-ral-embed-blobs --verify-diagnostics

// expected-error @below {{Inputs/absent.ptx': No such file or directory}}
gpu.module @m attributes {disc_ral.blob_file = "Inputs/absent.ptx"} {}

// -----

// expected-error @below {{cannot read the blob '/dev/zero': it is not a regular file}}
gpu.module @m attributes {disc_ral.blob_file = "/dev/zero"} {}

// -----

// expected-error @below {{'disc_ral.blob_file' must be a path, on one line}}
gpu.module @m attributes {disc_ral.blob_file = 1} {}

// -----

// expected-error @below {{'disc_ral.blob_file' must be a path, on one line}}
gpu.module @m attributes {disc_ral.blob_file = "a\0Ab"} {}

// -----

// expected-error @below {{'disc_ral.blob_file' cannot stand beside 'gpu.binary_blob'}}
gpu.module @m attributes {disc_ral.blob_file = "a", gpu.binary_blob = "code"} {}

// -----

// expected-error @below {{'disc_ral.blob_file' must be on a 'gpu.module'}}
module attributes {disc_ral.blob_file = "a"} {}
