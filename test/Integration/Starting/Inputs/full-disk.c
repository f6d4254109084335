/* Each new entry of the cache finds the disk full. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

int mkostemp(char *name, int flags) {
  int (*next)(char *, int);
  *(void **)&next = dlsym(RTLD_NEXT, "mkostemp");
  return dup2(open("/dev/full", O_WRONLY), next(name, flags));
}
