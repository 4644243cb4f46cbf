/* Calls, a jump table, constants, stack objects, atomics and inline assembly. */
extern int visit(int *slot, int kind);
int counter;

int dispatch(int kind, int value) {
  int slots[4] = {value, 2, 3, 5};
  switch (kind) {
  case 0: return visit(slots, value) + 1;
  case 1: return visit(slots + 1, 7) * value;
  case 2: return value << 3;
  case 3: return visit(&counter, kind) - value;
  case 4: return value ^ 0x55;
  case 5: return visit(slots + 3, -1) & value;
  default: return -1;
  }
}

double blend(double x, float y) { return x * 0.1 + y * 2.5f; }

int bump(volatile int *flag) {
  *flag = 1;
  return __atomic_fetch_add(&counter, 1, __ATOMIC_ACQ_REL);
}

int opaque(int value) {
  __asm__ volatile("" : "+r"(value) : : "memory");
  return value;
}

int many(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j) {
  return visit(&a, b) + c + d + e + f + g + h + i * j;
}
