/* More values live across a call than x86-64 has registers to keep them in. */
int report(int, int);

int crowded(const int *p, int n) {
  int a = p[0], b = p[1], c = p[2], d = p[3], e = p[4], f = p[5], g = p[6], h = p[7];
  while (n--) {
    a += report(b, c);
    b ^= d + e, c -= f * g, d |= h, e += a, f += b, g += c, h += d;
  }
  return a + b + c + d + e + f + g + h;
}
