/* Calls the function of saxpy.mlir, which was compiled ahead of time. */

#include <mgpu/mgpu.h>

#include <stdio.h>

void _mlir_ciface_saxpy(float a, MgpuMemRef1d *x, MgpuMemRef1d *y);

enum { count = 1000 };

int main(void) {
  float x[count], y[count];
  for (int i = 0; i < count; ++i) {
    x[i] = (float)i;
    y[i] = 1;
  }
  MgpuMemRef1d xView = {{x, x, /*offset=*/0}, count, /*stride=*/1};
  MgpuMemRef1d yView = {{y, y, /*offset=*/0}, count, /*stride=*/1};
  _mlir_ciface_saxpy(2, &xView, &yView);

  int right = 0;
  for (int i = 0; i < count; ++i)
    right += y[i] == 2 * x[i] + 1;
  printf("%d of %d right on %s\n", right, count,
         mgpuGetDeviceInfo(MGPU_THREAD_DEVICE)->backend);
  return right != count;
}
