// A growing string. Start from {0}.
#ifndef TENSORMORPH_IR_TEXT_H
#define TENSORMORPH_IR_TEXT_H

#include <mlir-c/Support.h>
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

// For the C API's print functions, with a Text as the user data.
void textAppendCallback(MlirStringRef chunk, void *text);

// Never null; valid until the next append.
const char *textString(const Text *text);
void textFree(Text *text);

#endif
