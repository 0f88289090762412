#include "plugin/tosa/stored.h"

#include <math.h>
#include <string.h>

// Blobs may be unaligned, hence memcpy.
static int64_t readBits(Stored stored, int64_t index) {
  union {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
  } bits;
  const unsigned char *bytes = stored.data;
  if (stored.bitPacked)
    return (bytes[index / 8] >> (index % 8)) & 1;
  switch (elementBytes(stored.element)) {
  case 1:
    memcpy(&bits, bytes + index, 1);
    return bits.i8;
  case 2:
    memcpy(&bits, bytes + (2 * index), 2);
    return bits.i16;
  case 4:
    memcpy(&bits, bytes + (4 * index), 4);
    return bits.i32;
  default:
    memcpy(&bits, bytes + (8 * index), 8);
    return bits.i64;
  }
}

int64_t storedInteger(Stored stored, int64_t index) {
  int64_t bits = readBits(stored, index);
  return stored.element == ElementBool ? bits != 0 : bits;
}

static double halfToReal(uint32_t bits) {
  int exponent = (int)(bits >> 10) & 31;
  int fraction = (int)bits & 1023;
  double magnitude = ldexp(exponent ? fraction + 1024 : 2 * fraction, exponent - 25);
  if (exponent == 31)
    magnitude = fraction ? NAN : INFINITY;
  return bits & 0x8000 ? -magnitude : magnitude;
}

double storedReal(Stored stored, int64_t index) {
  Element element = stored.element;
  if (!isFloat(element))
    return (double)storedInteger(stored, index);
  uint32_t bits = (uint32_t)readBits(stored, index);
  if (element == ElementF16)
    return halfToReal(bits);
  if (element == ElementBF16)
    bits <<= 16;
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}
