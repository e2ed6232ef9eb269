struct Inner {
  short offset;
  double *data;
};

struct Outer {
  bool negates;
  Inner inner;
  float2 factors;
  char terms[3];
};

extern "C" __global__ void mixed(char first, Outer outer, double *out, int n) {
  double sum = outer.inner.data[outer.inner.offset] * outer.factors.x +
               outer.factors.y + outer.terms[0] + 10 * outer.terms[2];
  out[0] = outer.negates ? -sum : sum;
  out[1] = first + n;
}

extern "C" __global__ void empty() {}

/// Parameters of more than 4,096 bytes have records of another kind.
struct Large {
  int words[5000];
};

extern "C" __global__ void large(Large large, int *out) {
  *out = large.words[4999];
}

__global__ void mangled(int) {}
