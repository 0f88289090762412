// A growing string. Start from {0}.
#ifndef TENSORMORPH_SUPPORT_TEXT_H
#define TENSORMORPH_SUPPORT_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
  char *data;
  size_t length, capacity;
  bool failed; // memory ran out, so the text is incomplete
} Text;

void textAppend(Text *text, const char *data, size_t length);
__attribute__((format(printf, 2, 3))) void textFormat(Text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void textFormatList(Text *text, const char *format,
                                                          va_list arguments);

// Never null; valid until the next append.
const char *textString(const Text *text);
void textFree(Text *text);

#endif
