// With -fstack-clash-protection, LLVM 22 gets this wrong for RISC-V. The prologue is moved behind the
// early return, and its probing loop overwrites registers that hold products by then.
long send(char *buffer, long key);

long mix(const long *in, long k0, long k1, long k2, long k3, long k4, long k5, long limit) {
  long a = in[0] * k0, b = in[1] * k1, c = in[2] * k2, d = in[3] * k3;
  if ((a | b | c | d) > limit)
    return -1;
  char buffer[80000];
  return send(buffer, (a - k0) * (b - k1) + (c - k2) * (d - k3) + (k4 ^ k5 ^ limit) + (long)in);
}
