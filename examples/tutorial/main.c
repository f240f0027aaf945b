// Calls the tutorial's model on made-up inputs, and prints its four results.
#include <stdio.h>

void net(float *image, float *w1, float *w2, float *w3, float *result);

#define COUNT(array) (sizeof(array) / sizeof(float))

static float image[128 * 128 * 3];
static float w1[3 * 3 * 3 * 8], w2[3 * 3 * 8 * 8], w3[3 * 3 * 16 * 4];

// Fills an array with numbers between -0.5 and 0.5, the same on every run.
static void fill(float *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    values[i] = (float)(i * 37 % 101) / 100 - 0.5f;
}

int main(void) {
  fill(image, COUNT(image));
  fill(w1, COUNT(w1));
  fill(w2, COUNT(w2));
  fill(w3, COUNT(w3));
  float result[4];
  net(image, w1, w2, w3, result);
  printf("%.4f %.4f %.4f %.4f\n", result[0], result[1], result[2], result[3]);
}
