/* For LD_AUDIT: the loader finds nothing of LLVM's, and nothing in BUILD. */

#define _GNU_SOURCE
#include <link.h>
#include <string.h>

unsigned la_version(unsigned version) { return version; }

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
  (void)cookie;
  int isHidden = strstr(name, BUILD) || strstr(name, "libLLVM") ||
                 strstr(name, "libMLIR") || strstr(name, "libmlir");
  return flag != LA_SER_ORIG && isHidden ? NULL : (char *)name;
}
