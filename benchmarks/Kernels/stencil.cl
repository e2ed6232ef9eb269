// One step of five-point diffusion. The border is left as it is.

__kernel __attribute__((reqd_work_group_size(16, 16, 1)))
void stencil(__global const float *restrict in, __global float *restrict out,
             float keep, float spread, int rows, int cols) {
  index_t row = get_global_id(1);
  index_t col = get_global_id(0);
  if (row > 0 && row < rows - 1 && col > 0 && col < cols - 1) {
    float around = in[(row - 1) * cols + col] + in[(row + 1) * cols + col] +
                   in[row * cols + col - 1] + in[row * cols + col + 1];
    out[row * cols + col] = keep * in[row * cols + col] + spread * around;
  }
}
