// All-pairs gravity, one body per thread. A body is x, y, z and its mass.

__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void nbody(__global const float *restrict bodies,
           __global float *restrict accelerations, float softening, int n) {
  index_t i = get_global_id(0);
  if (i < n) {
    float x = bodies[i * 4];
    float y = bodies[i * 4 + 1];
    float z = bodies[i * 4 + 2];
    float ax = 0.0f, ay = 0.0f, az = 0.0f;
    for (index_t j = 0; j < n; ++j) {
      float dx = bodies[j * 4] - x;
      float dy = bodies[j * 4 + 1] - y;
      float dz = bodies[j * 4 + 2] - z;
      float squared = softening + dx * dx + dy * dy + dz * dz;
      float inverse = rsqrt(squared);
      float pull = bodies[j * 4 + 3] * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    accelerations[i * 3] = ax;
    accelerations[i * 3 + 1] = ay;
    accelerations[i * 3 + 2] = az;
  }
}
