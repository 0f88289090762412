// A library's header holds what follows the includes, under the library's own names.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifndef TENSORMORPH_TYPES
#define TENSORMORPH_TYPES

typedef enum {
  TENSORMORPH_OK = 0,
  // No such name or index, a buffer that was not set, or an output buffer that is too small.
  TENSORMORPH_BAD_ARGUMENT = 1,
  // A wrong rank, a size out of range, or two sizes that disagree.
  TENSORMORPH_BAD_SHAPE = 2,
  // An index out of range, or an integer division by zero. Outputs and state then mean nothing.
  // No other failure touches them.
  TENSORMORPH_BAD_VALUE = 3,
  TENSORMORPH_OUT_OF_MEMORY = 4,
  // The processor lacks instructions that the library needs.
  TENSORMORPH_UNSUPPORTED = 5,
} tensormorph_status;

typedef struct {
  int rank;
  const int64_t *sizes; // They are the context's, and last until it next gets an input or function.
  size_t bytes;
} tensormorph_shape;

#endif

// A context holds the model's state, and the buffers of the next run. It serves one thread at a
// time. Contexts are independent, and share the weights.
typedef struct tensormorph_context tensormorph_context;

// The target whose code this processor runs, such as "avx2", or a null pointer if it can run none.
const char *tensormorph_context_target(void);

// Gives a null pointer if there is no memory. The function `main` is selected, or else the first.
tensormorph_context *tensormorph_context_create(void);
void tensormorph_context_destroy(tensormorph_context *context);

// Makes the state as it was at first. The buffers stay set.
void tensormorph_context_reset(tensormorph_context *context);

// The threads that share each run, from 1 to 1024. At first they are as many as were compiled for.
tensormorph_status tensormorph_context_set_threads(tensormorph_context *context, int threads);

// Takes a function by its name in the model, and forgets the buffers. All share one state.
tensormorph_status tensormorph_context_select(tensormorph_context *context, const char *function);

// The sizes are copied. The data is not: each run reads it, until the input is set again.
tensormorph_status tensormorph_context_set_input(tensormorph_context *context, const char *name,
                                                 const void *data, const int64_t *sizes, int rank);
tensormorph_status tensormorph_context_set_input_at(tensormorph_context *context, int index,
                                                    const void *data, const int64_t *sizes,
                                                    int rank);

// The shape that an output will have. All inputs must be set, but their data may still be null.
tensormorph_status tensormorph_context_output_shape(tensormorph_context *context, const char *name,
                                                    tensormorph_shape *shape);
tensormorph_status tensormorph_context_output_shape_at(tensormorph_context *context, int index,
                                                       tensormorph_shape *shape);

// `bytes` is the room at `data`, which may be more than a run needs.
tensormorph_status tensormorph_context_set_output(tensormorph_context *context, const char *name,
                                                  void *data, size_t bytes);
tensormorph_status tensormorph_context_set_output_at(tensormorph_context *context, int index,
                                                     void *data, size_t bytes);

tensormorph_status tensormorph_context_run(tensormorph_context *context);

// Says why the last call that gave a status failed, or is empty. It takes a null context too.
const char *tensormorph_context_status_text(const tensormorph_context *context);
