// Convolutions and matrix products. A matrix product is a convolution with a window of one tap.
#ifndef TENSORMORPH_KERNELS_PRODUCT_H
#define TENSORMORPH_KERNELS_PRODUCT_H

#include "plugin/kernels/emit/program.h"
#include "plugin/kernels/nests/window.h"

typedef struct {
  const char *kind;
  Window window;
  int64_t columns; // output channels
  Program input;   // f32 or i8, NHWC
  View weights;    // [taps and input channels][columns], once or for each of the batch
  View bias;       // broadcast to the whole result; no buffer if there is none
  int64_t inputZero, weightZero;
  // The plan's choice: tiles multiply the input less `factorZero`, as elements of this type.
  Element factor;
  int64_t factorZero;
  // A phase of a transposed convolution gives only some of the result's rows.
  bool scattered;
  Layout resultRows;
  int64_t firstResultRow;
} Product;

static inline int64_t depthOf(const Product *p) {
  return p->window.y.taps * p->window.x.taps * p->window.channels;
}

// What a padded element, or any other that stands for zero, is as a factor.
static inline int64_t paddingOf(const Product *p) { return p->inputZero - p->factorZero; }

KernelInfo describeProduct(const Product *product, const Tail *tail);

void emitProduct(const Site *site, const Product *product, const Tail *tail);

bool suitsWinograd(const Window *window, int64_t columns);

// Emits nothing and returns false unless Winograd's algorithm applies and pays.
bool emitWinograd(const Site *site, const Product *product, const Tail *tail);

#endif
