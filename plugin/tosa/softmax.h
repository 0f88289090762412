// What a softmax gives where its definition has no number.
#ifndef TENSORMORPH_TOSA_SOFTMAX_H
#define TENSORMORPH_TOSA_SOFTMAX_H

typedef enum {
  EmptyRowsNan,  // a row of nothing but -infinity is NaN
  EmptyRowsZero, // it is zero
  NanRowsZero,   // so is any other row that would be NaN
} EmptyRows;

#endif
