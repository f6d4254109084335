/* Stands in for CUPTI: it delivers fixed records, in the layouts of the
 * toolkit's header, when it is flushed by force. */
#include <cupti.h>
#include <stdlib.h>
#include <string.h>

static CUpti_BuffersCallbackRequestFunc lend;
static CUpti_BuffersCallbackCompleteFunc take;
static char wasEnabled[CUPTI_ACTIVITY_KIND_COUNT];
static uint64_t epoch;
static uint8_t expectsZeros;

typedef union {
#if CUPTI_API_VERSION >= 130000
  CUpti_ActivityKernel10 kernel;
  CUpti_ActivityMemcpy6 copy;
#else
  CUpti_ActivityKernel9 kernel;
  CUpti_ActivityMemcpy5 copy;
#endif
  CUpti_ActivityMemcpyPtoP4 peerCopy;
  CUpti_ActivityMemset4 fill;
} Record;

#define AT(first, last)                                                        \
  .start = epoch + 1000 * (first), .end = epoch + 1000 * (last)

static void requireZeros(const uint8_t *buffer, size_t size) {
  for (size_t i = 0; expectsZeros && i < size; ++i)
    if (buffer[i] != 0)
      abort();
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  const Record records[] = {
      {.kernel = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, AT(10, 30),
                  .streamId = 7, .name = "a\"b\\c\n\033\xc3\xa9\xff"}},
      {.kernel = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = "unfinished"}},
      {.copy = {CUPTI_ACTIVITY_KIND_MEMCPY, AT(10, 20), .streamId = 8,
                .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
                .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, .bytes = 500000}},
      {.peerCopy = {CUPTI_ACTIVITY_KIND_MEMCPY2, AT(20, 25), .streamId = 8,
                    .bytes = 1000}},
      {.fill = {CUPTI_ACTIVITY_KIND_MEMSET, AT(30, 32), .streamId = 7,
                .bytes = 64}}};
  uint8_t *buffer = NULL;
  size_t size = 0, maxRecords = 0, used = 0;
  if (flag != CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
    return CUPTI_SUCCESS;
  lend(&buffer, &size, &maxRecords);
  requireZeros(buffer, size);
  for (size_t i = 0; i < sizeof records / sizeof *records; ++i)
    if (wasEnabled[records[i].kernel.kind]) {
      memcpy(buffer + used, &records[i], sizeof *records);
      used += sizeof *records;
    }
  take(NULL, 0, buffer, size, used);
  /* A buffer that has held records must come back clean. */
  lend(&buffer, &size, &maxRecords);
  requireZeros(buffer, size);
  take(NULL, 0, buffer, size, 0);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used,
                                       CUpti_Activity **record) {
  uint8_t *next = *record ? (uint8_t *)*record + sizeof(Record) : buffer;
  *record = (CUpti_Activity *)next;
  return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult
cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                               CUpti_BuffersCallbackCompleteFunc completed) {
  lend = requested;
  take = completed;
  return getenv("CUPTI_IS_TAKEN")
             ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
             : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  wasEnabled[kind] = 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context,
                                              uint32_t stream, size_t *count) {
  static size_t unreported = 2;
  *count = unreported;
  unreported = 0;
  return CUPTI_SUCCESS;
}

CUptiResult
cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc now) {
  epoch = now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute,
                                      size_t *size, void *value) {
  if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER)
    expectsZeros = *(uint8_t *)value;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **name) {
  *name = "it is taken";
  return CUPTI_SUCCESS;
}
