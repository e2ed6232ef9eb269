// A divergent loop: each thread counts the steps until its point escapes.
// Nothing is fused, since a last bit can change the count.

#pragma OPENCL FP_CONTRACT OFF

__kernel __attribute__((reqd_work_group_size(16, 16, 1)))
void mandelbrot(__global int *restrict steps, float left, float top,
                float pitch, int rows, int cols) {
  index_t row = get_global_id(1);
  index_t col = get_global_id(0);
  if (row < rows && col < cols) {
    float cx = left + pitch * (int)col;
    float cy = top + pitch * (int)row;
    float x = 0.0f, y = 0.0f;
    int count = 0;
    while (count < 256 && x * x + y * y <= 4.0f) {
      float next = x * x - y * y + cx;
      y = (x + x) * y + cy;
      x = next;
      ++count;
    }
    steps[row * cols + col] = count;
  }
}
