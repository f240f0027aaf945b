// Runs the network of net.mlir on batches of several sizes, in memory that is all static.
#include <stdint.h>
#include <stdio.h>

// How MLIR passes a memref of rank 1 or 2 to a function with `llvm.emit_c_interface`.
typedef struct { void *allocated, *data; intptr_t offset, size, stride; } Bytes;
typedef struct { float *allocated, *data; intptr_t offset, sizes[2], strides[2]; } Matrix;

intptr_t _mlir_ciface_net_arena_size(Matrix *x, Matrix *w1, Matrix *w2, Matrix *w3, Matrix *out);
void _mlir_ciface_net(Matrix *x, Matrix *w1, Matrix *w2, Matrix *w3, Matrix *out, Bytes *arena);

enum { MAX_BATCH = 64 };

static float inputs[MAX_BATCH * 4], results[MAX_BATCH * 2];
static float weights1[4 * 16], weights2[16 * 8], weights3[8 * 2];
static _Alignas(16) char memory[1024]; // 16 is the `kernelgen.arena_alignment` of @net.

// Fills a matrix with whole numbers from -3 to 3, the same on every run.
static Matrix matrix(float *data, intptr_t rows, intptr_t columns) {
  for (intptr_t i = 0; i < rows * columns; i++)
    data[i] = i * 37 % 101 % 7 - 3;
  return (Matrix){data, data, 0, {rows, columns}, {columns, 1}};
}

static void run(int batch) {
  Matrix x = matrix(inputs, batch, 4), out = matrix(results, batch, 2);
  Matrix w1 = matrix(weights1, 4, 16), w2 = matrix(weights2, 16, 8), w3 = matrix(weights3, 8, 2);
  intptr_t size = _mlir_ciface_net_arena_size(&x, &w1, &w2, &w3, &out);
  printf("batch of %d, arena of %ld bytes:", batch, (long)size);
  if (size > (intptr_t)sizeof memory) {
    puts(" too large");
    return;
  }
  Bytes arena = {memory, memory, 0, size, 1};
  _mlir_ciface_net(&x, &w1, &w2, &w3, &out, &arena);
  for (int i = 0; i < batch * 2; i++)
    printf(" %g", results[i]);
  puts("");
}

int main(void) {
  // Otherwise the C library would allocate a buffer for the output.
  setvbuf(stdout, NULL, _IONBF, 0);
  run(1);
  run(3);
  run(MAX_BATCH);
}
