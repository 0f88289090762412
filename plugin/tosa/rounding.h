// What a back end may do to the input of a convolution or matmul, to multiply faster.
#ifndef TENSORMORPH_TOSA_ROUNDING_H
#define TENSORMORPH_TOSA_ROUNDING_H

// On the product: "bf16" or "blocks". The graph is right for a back end that ignores it.
#define ROUNDING_ATTRIBUTE "tensormorph.input_rounding"

// The channels that share a scale, in narrow weights and in an input that is rounded to blocks.
enum { ScaleBlock = 32 };

typedef enum {
  RoundsNothing,
  RoundsToBfloat, // or leaves a cast to bf16 out
  RoundsToBlocks, // of integers with 8 bits or more
} InputRounding;

#endif
