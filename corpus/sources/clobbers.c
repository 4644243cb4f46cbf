/* For 32-bit x86, the assembly asks for more registers than it leaves. */
extern int report(const char *, int);

int checksum(const int *words, int count, int seed) {
  int sum = seed, mixed = 0;
  for (int i = 0; i < count; i++) {
    int word = words[i];
    if (word < 0)
      sum += report("negative", i);
    else
      __asm__("" : : "q"(word) : "eax", "ebx", "ecx", "edx");
    mixed ^= sum >> 3;
  }
  return sum + mixed;
}
