# What bare.sh runs inside the root.
set -euo pipefail
cd /trial
full=$1 small=$2 torch=$3
export PIP_NO_INDEX=1 PIP_FIND_LINKS=/packages PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1
PATH=/trial/venv/bin:$PATH

# Checks that the command fails, with the text $1.
refuses() {
  if "${@:2}" >said 2>&1; then exit 1; fi
  grep -F "$1" said || { cat said && exit 1; }
}
saxpy() {
  "$@" | grep -x 4xf32=12,14,16,18
}

echo "== The root has no toolchain"
if find /usr /opt ! -type d -printf '%f\n' |
  grep -xE 'lib(LLVM|MLIR).*|cc|gcc|clang.*|ld|ld\.lld.*|as|ptxas|crt.*\.o'; then
  exit 1
fi

echo "== The full wheel"
python3 -m venv venv
pip install --no-compile "./${full}[onnx]"
saxpy disc-run examples/saxpy.mlir
disc-opt examples/saxpy.mlir --disc-lower-to-llvm | grep -c llvm.func
disc-compile examples/saxpy.mlir -o saxpy
disc-compile examples/saxpy.mlir -o arm --target-triple aarch64-linux-gnu
disc-run examples/dense.mlir --vendor-libraries onednn --input 2x2xf32=1,2,-3,-4 |
  grep -x 2x3xf32=1,2,0,0,0,7
python examples/quickstart.py
python bare_models.py onnx

echo "== CUDA, on the stand-in driver"
on_gpu=(env DISC_RAL_CUDA_DRIVER=standin disc-run --device cuda)
refuses "the package's extra 'cuda'" "${on_gpu[@]}" examples/saxpy.mlir
pip install --no-compile "./${full}[cuda]"
saxpy "${on_gpu[@]}" examples/saxpy.mlir
# Prints how many calls of cuBLAS a matmul for a real GPU gets.
count_cublas() {
  disc-compile examples/dense.mlir -o dense --device cuda
  disc-run dense/libdense.so --describe >said
  grep -c ral_cublas said || true
}
[[ $(count_cublas) == 0 ]]

if [[ $torch ]]; then
  echo "== PyTorch, which brings cuBLAS and cuDNN"
  pip install --no-compile "./${full}[torch]"
  python bare_models.py torch
  python bare_models.py torch.compile
  [[ $(count_cublas) == 1 ]]
  for handler in venv/lib/*/site-packages/disc_ral/lib/libdisc_ral_cu*.so; do
    python -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])' "$handler"
  done
fi

echo "== The small wheel, in its place"
pip install --no-compile "./$small"
saxpy disc-run saxpy/libsaxpy.so
python bare_models.py saved
python bare_models.py npz
refuses "install the full wheel" disc-run examples/saxpy.mlir
echo "Both wheels work in the bare root."
