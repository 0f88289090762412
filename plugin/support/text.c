#include "plugin/support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(Text *text, size_t extra) {
  size_t needed = text->length + extra + 1;
  if (!text->failed && needed > text->capacity) {
    char *grown = realloc(text->data, 2 * needed);
    text->failed = !grown;
    if (grown) {
      text->data = grown;
      text->capacity = 2 * needed;
    }
  }
  return !text->failed;
}

void textAppend(Text *text, const char *data, size_t length) {
  if (length == 0 || !reserve(text, length))
    return;
  memcpy(text->data + text->length, data, length);
  text->length += length;
  text->data[text->length] = '\0';
}

void textFormatList(Text *text, const char *format, va_list arguments) {
  va_list measured;
  va_copy(measured, arguments);
  int length = vsnprintf(NULL, 0, format, measured);
  va_end(measured);
  if (length > 0 && reserve(text, (size_t)length))
    text->length += (size_t)vsnprintf(text->data + text->length, length + 1U, format, arguments);
}

void textFormat(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  textFormatList(text, format, arguments);
  va_end(arguments);
}

const char *textString(const Text *text) { return text->data ? text->data : ""; }

void textFree(Text *text) {
  free(text->data);
  *text = (Text){0};
}
