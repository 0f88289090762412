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

static float floatOfBits(uint32_t bits) {
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static double halfToReal(uint32_t bits) {
  uint32_t exponent = (bits >> 10) & 31, fraction = bits & 1023;
  double magnitude =
      (exponent ? (double)((uint64_t)(fraction + 1024) << exponent) : 2.0 * fraction) * 0x1p-25;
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
  return floatOfBits(element == ElementBF16 ? bits << 16 : bits);
}

void gatherStored(Stored stored, const int64_t *indices, int count, double *values) {
  // With the type known, the loop for the commonest weights is a load and a conversion.
  if (stored.element == ElementF32) {
    for (int i = 0; i < count; i++) {
      float value = 0;
      memcpy(&value, (const char *)stored.data + (indices[i] * sizeof value), sizeof value);
      values[i] = value;
    }
    return;
  }
  for (int i = 0; i < count; i++)
    values[i] = stored.element == ElementI8 ? ((const int8_t *)stored.data)[indices[i]]
                                            : storedReal(stored, indices[i]);
}

void storeInteger(void *data, Element element, int64_t index, int64_t value) {
  switch (elementBytes(element)) {
  case 1:
    ((uint8_t *)data)[index] = (uint8_t)value;
    break;
  case 2:
    ((uint16_t *)data)[index] = (uint16_t)value;
    break;
  case 4:
    ((uint32_t *)data)[index] = (uint32_t)value;
    break;
  default:
    ((int64_t *)data)[index] = value;
  }
}

// The value is already rounded to f16. Scaled by 2^-112, a float has the exponent bias of an f16.
static uint32_t halfBits(double value) {
  float scaled = (float)ldexp(fabs(value), -112);
  uint32_t bits = 0;
  memcpy(&bits, &scaled, sizeof bits);
  return (signbit(value) ? 0x8000 : 0) | ((bits >> 13) & 0x7FFF);
}

void storeReal(void *data, Element element, int64_t index, double value) {
  if (!isFloat(element)) {
    storeInteger(data, element, index, (int64_t)value);
    return;
  }
  float rounded = (float)roundToElement(element, value);
  uint32_t bits = 0;
  memcpy(&bits, &rounded, sizeof bits);
  if (element != ElementF32)
    bits = element == ElementF16 ? halfBits(rounded) : bits >> 16;
  storeInteger(data, element, index, bits);
}
