// The contexts of a library. It is the same for every model: contexts.py writes the tables that
// it reads, and exports its functions under the library's prefix.
#define _DEFAULT_SOURCE
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "state.h"
#include "threads.h"
#include "variants.h"

enum { DescriptorHead = 3, TextBytes = 1024 };

// Of MLIR's memref descriptor: two pointers and an offset, then the sizes and the strides.
typedef union {
  void *pointer;
  int64_t number;
} Word;

typedef struct {
  bool isSet;
  void *data;
  size_t room;
  int64_t *sizes;
} Buffer;

struct tensormorph_context {
  void *state;
  const Function *function;
  const Entry *entry; // Null if the processor cannot run it.
  Buffer *buffers;
  int64_t *sizes; // Of all the buffers, one after the other.
  int64_t inputAxes, outputAxes;
  void **arguments;
  Word *descriptors;
  Team team;
  jmp_buf escape;
  char text[TextBytes];
};
typedef tensormorph_context Context;

static _Thread_local Context *running;

void exhausted(void) {
  if (running)
    longjmp(running->escape, 1); // NOLINT(cert-err52-cpp): compiled code holds nothing yet.
  __builtin_trap();
}

void *currentState(void) { return running ? running->state : sharedState(); }

__attribute__((format(printf, 2, 3))) static void say(Context *context, const char *format, ...) {
  size_t used = strlen(context->text);
  va_list values;
  va_start(values, format);
  vsnprintf(context->text + used, TextBytes - used, format, values);
  va_end(values);
}

static void sayShape(Context *context, const int64_t *sizes, int64_t rank) {
  say(context, "[");
  for (int64_t axis = 0; axis < rank; axis++) {
    say(context, "%s", axis ? ", " : "");
    if (sizes[axis] == VariableSize)
      say(context, "?");
    else
      say(context, "%lld", (long long)sizes[axis]);
  }
  say(context, "]");
}

static void useFunction(Context *context, const Function *function) {
  context->function = function;
  context->entry = chosenVariant() ? &chosenVariant()->entries[function - library.functions] : NULL;
  context->inputAxes = context->outputAxes = 0;
  for (int64_t i = 0; i < function->inputs + function->outputs; i++) {
    const Port *port = &function->ports[i];
    int64_t *sizes = context->sizes + context->inputAxes + context->outputAxes;
    memcpy(sizes, port->sizes, port->rank * sizeof *sizes);
    context->buffers[i] = (Buffer){.sizes = sizes};
    *(i < function->inputs ? &context->inputAxes : &context->outputAxes) += port->rank;
  }
}

void tensormorph_context_destroy(Context *context) {
  if (!context)
    return;
  dismiss(&context->team);
  freeState(context->state);
  free(context->buffers);
  free(context->sizes);
  free((void *)context->arguments);
  free(context->descriptors);
  free(context);
}

const char *tensormorph_context_target(void) {
  return chosenVariant() ? chosenVariant()->target : NULL;
}

Context *tensormorph_context_create(void) {
  Context *context = readyVariant() || !chosenVariant() ? calloc(1, sizeof *context) : NULL;
  if (!context)
    return NULL;
  size_t ports = library.mostPorts + 1, axes = library.mostAxes + 1; // No size may be zero.
  context->state = newState();
  context->buffers = calloc(ports, sizeof(Buffer));
  context->sizes = calloc(axes, sizeof(int64_t));
  context->arguments = (void **)calloc(ports, sizeof(void *));
  context->descriptors = calloc(DescriptorHead * ports + 2 * axes, sizeof(Word));
  if ((stateBytes() && !context->state) || !context->buffers || !context->sizes ||
      !context->arguments || !context->descriptors) {
    tensormorph_context_destroy(context);
    return NULL;
  }
  useFunction(context, &library.functions[library.mainIndex]);
  say(context, "%s", whyNoVariant());
  return context;
}

void tensormorph_context_reset(Context *context) {
  void *fresh = newState();
  if (fresh) {
    freeState(context->state);
    context->state = fresh;
  } else if (context->state) {
    memset(context->state, 0, stateBytes());
  }
}

tensormorph_status tensormorph_context_set_threads(Context *context, int threads) {
  context->text[0] = 0;
  if (threads < 1 || threads > MostThreads) {
    say(context, "threads must be between 1 and %d, not %d", MostThreads, threads);
    return TENSORMORPH_BAD_ARGUMENT;
  }
  context->team.threads = threads;
  return TENSORMORPH_OK;
}

tensormorph_status tensormorph_context_select(Context *context, const char *function) {
  context->text[0] = 0;
  for (int64_t i = 0; function && i < library.count; i++)
    if (strcmp(library.functions[i].name, function) == 0) {
      useFunction(context, &library.functions[i]);
      return TENSORMORPH_OK;
    }
  say(context, "there is no function %s, only:", function ? function : "without a name");
  for (int64_t i = 0; i < library.count; i++)
    say(context, "%s %s", i ? "," : "", library.functions[i].name);
  return TENSORMORPH_BAD_ARGUMENT;
}

typedef enum { Input, Output } Role;

// The place among all ports of the one with this name or, without a name, this index. Or else -1.
static int64_t findPort(Context *context, Role role, const char *name, int index) {
  const Function *function = context->function;
  int64_t first = role == Input ? 0 : function->inputs;
  int64_t count = role == Input ? function->inputs : function->outputs;
  context->text[0] = 0;
  for (int64_t i = 0; i < count; i++)
    if (name ? strcmp(function->ports[first + i].name, name) == 0 : i == index)
      return first + i;
  say(context, "there is no %s ", role == Input ? "input" : "output");
  if (name)
    say(context, "%s", name);
  else
    say(context, "%d", index);
  for (int64_t i = 0; i < count; i++)
    say(context, "%s %s", i ? "," : ", only:", function->ports[first + i].name);
  return -1;
}

static bool admits(const Port *port, const int64_t *sizes, int rank) {
  for (int axis = 0; axis < rank && rank == port->rank; axis++)
    if (port->sizes[axis] == VariableSize ? sizes[axis] < 0 : sizes[axis] != port->sizes[axis])
      return false;
  return rank == port->rank;
}

static tensormorph_status setInput(Context *context, int64_t place, const void *data,
                                   const int64_t *sizes, int rank) {
  if (place < 0)
    return TENSORMORPH_BAD_ARGUMENT;
  const Port *port = &context->function->ports[place];
  Buffer *buffer = &context->buffers[place];
  rank = sizes ? rank : 0;
  buffer->isSet = admits(port, sizes, rank);
  if (!buffer->isSet) {
    say(context, "%s must have the shape ", port->name);
    sayShape(context, port->sizes, port->rank);
    say(context, ", not ");
    sayShape(context, sizes, rank);
    return TENSORMORPH_BAD_SHAPE;
  }
  for (int axis = 0; axis < rank; axis++)
    buffer->sizes[axis] = sizes[axis];
  buffer->data = (void *)data;
  buffer->room = data ? SIZE_MAX : 0;
  return TENSORMORPH_OK;
}

tensormorph_status tensormorph_context_set_input(Context *context, const char *name,
                                                 const void *data, const int64_t *sizes, int rank) {
  return setInput(context, findPort(context, Input, name, -1), data, sizes, rank);
}

tensormorph_status tensormorph_context_set_input_at(Context *context, int index, const void *data,
                                                    const int64_t *sizes, int rank) {
  return setInput(context, findPort(context, Input, NULL, index), data, sizes, rank);
}

static tensormorph_status setOutput(Context *context, int64_t place, void *data, size_t bytes) {
  if (place < 0)
    return TENSORMORPH_BAD_ARGUMENT;
  Buffer *buffer = &context->buffers[place];
  *buffer = (Buffer){true, data, data ? bytes : 0, buffer->sizes};
  return TENSORMORPH_OK;
}

tensormorph_status tensormorph_context_set_output(Context *context, const char *name, void *data,
                                                  size_t bytes) {
  return setOutput(context, findPort(context, Output, name, -1), data, bytes);
}

tensormorph_status tensormorph_context_set_output_at(Context *context, int index, void *data,
                                                     size_t bytes) {
  return setOutput(context, findPort(context, Output, NULL, index), data, bytes);
}

// SIZE_MAX if no buffer can be that large.
static size_t bytesOf(const Context *context, int64_t place) {
  const Port *port = &context->function->ports[place];
  int64_t bytes = port->elementBytes;
  for (int64_t axis = 0; axis < port->rank; axis++)
    if (__builtin_mul_overflow(bytes, context->buffers[place].sizes[axis], &bytes))
      return SIZE_MAX;
  return bytes;
}

static const char *sizeProblem(Context *context) {
  const Function *function = context->function;
  if (!context->entry->shapes)
    return NULL;
  context->entry->shapes(context->sizes, context->sizes + context->inputAxes);
  const char *problem = context->entry->takeError();
  for (int64_t i = 0; !problem && i < function->inputs + function->outputs; i++)
    if (bytesOf(context, i) == SIZE_MAX)
      problem = "a tensor would be too large to address";
  return problem;
}

static tensormorph_status findOutputSizes(Context *context) {
  const Function *function = context->function;
  context->text[0] = 0;
  if (!context->entry) {
    say(context, "%s", whyNoVariant());
    return TENSORMORPH_UNSUPPORTED;
  }
  for (int64_t i = 0; i < function->inputs; i++)
    if (!context->buffers[i].isSet) {
      say(context, "the input %s is not set", function->ports[i].name);
      return TENSORMORPH_BAD_ARGUMENT;
    }
  context->entry->takeError(); // A call without a context may have left one.
  const char *problem = sizeProblem(context);
  if (!problem)
    return TENSORMORPH_OK;
  say(context, "%s; got", problem);
  for (int64_t i = 0; i < function->inputs; i++) {
    say(context, "%s %s", i ? "," : "", function->ports[i].name);
    sayShape(context, context->buffers[i].sizes, function->ports[i].rank);
  }
  return TENSORMORPH_BAD_SHAPE;
}

static tensormorph_status outputShape(Context *context, int64_t place, tensormorph_shape *shape) {
  tensormorph_status status = place < 0 ? TENSORMORPH_BAD_ARGUMENT : findOutputSizes(context);
  if (status == TENSORMORPH_OK)
    *shape = (tensormorph_shape){(int)context->function->ports[place].rank,
                                 context->buffers[place].sizes, bytesOf(context, place)};
  return status;
}

tensormorph_status tensormorph_context_output_shape(Context *context, const char *name,
                                                    tensormorph_shape *shape) {
  return outputShape(context, findPort(context, Output, name, -1), shape);
}

tensormorph_status tensormorph_context_output_shape_at(Context *context, int index,
                                                       tensormorph_shape *shape) {
  return outputShape(context, findPort(context, Output, NULL, index), shape);
}

// Gives the word after the descriptor.
static Word *describe(Word *words, const Buffer *buffer, int64_t rank) {
  words[0].pointer = words[1].pointer = buffer->data;
  words[2].number = 0;
  int64_t stride = 1;
  for (int64_t axis = rank - 1; axis >= 0; axis--) {
    words[DescriptorHead + axis].number = buffer->sizes[axis];
    words[DescriptorHead + rank + axis].number = stride;
    stride *= buffer->sizes[axis];
  }
  return words + DescriptorHead + 2 * rank;
}

static tensormorph_status gatherArguments(Context *context) {
  const Function *function = context->function;
  Word *words = context->descriptors;
  for (int64_t i = 0; i < function->inputs + function->outputs; i++) {
    const Port *port = &function->ports[i];
    const Buffer *buffer = &context->buffers[i];
    if (buffer->room < bytesOf(context, i)) {
      say(context, "the %s %s needs a buffer of %zu bytes, and has %zu",
          i < function->inputs ? "input" : "output", port->name, bytesOf(context, i), buffer->room);
      return TENSORMORPH_BAD_ARGUMENT;
    }
    context->arguments[i] = port->needsDescriptor ? words : buffer->data;
    if (port->needsDescriptor)
      words = describe(words, buffer, port->rank);
  }
  return TENSORMORPH_OK;
}

static tensormorph_status callFunction(Context *context) {
  if (setjmp(context->escape)) { // NOLINT(cert-err52-cpp)
    say(context, "there is no memory for the workspace");
    return TENSORMORPH_OUT_OF_MEMORY;
  }
  context->entry->call(context->arguments);
  const char *error = context->entry->takeError();
  if (error)
    say(context, "%s", error);
  return error ? TENSORMORPH_BAD_VALUE : TENSORMORPH_OK;
}

tensormorph_status tensormorph_context_run(Context *context) {
  tensormorph_status status = findOutputSizes(context);
  if (status == TENSORMORPH_OK)
    status = gatherArguments(context);
  if (status != TENSORMORPH_OK)
    return status;
  Context *outer = running;
  running = context;
  currentTeam = &context->team;
  status = callFunction(context);
  running = outer;
  currentTeam = outer ? &outer->team : NULL;
  return status;
}

const char *tensormorph_context_status_text(const Context *context) {
  return context ? context->text : "there is no memory for a context";
}

int64_t tensormorph_context_state_size(void) { return stateBytes(); }

static void setAll(Context *context, int function, const int64_t *inputSizes, void *const *data) {
  if (context->function != &library.functions[function])
    useFunction(context, &library.functions[function]);
  memcpy(context->sizes, inputSizes, context->inputAxes * sizeof *inputSizes);
  for (int64_t i = 0; i < context->function->inputs + context->function->outputs; i++)
    context->buffers[i] =
        (Buffer){true, data ? data[i] : NULL, SIZE_MAX, context->buffers[i].sizes};
}

tensormorph_status tensormorph_context_output_sizes(Context *context, int function,
                                                    const int64_t *inputSizes,
                                                    int64_t *outputSizes) {
  setAll(context, function, inputSizes, NULL);
  tensormorph_status status = findOutputSizes(context);
  memcpy(outputSizes, context->sizes + context->inputAxes, context->outputAxes * sizeof(int64_t));
  return status;
}

tensormorph_status tensormorph_context_invoke(Context *context, int function,
                                              const int64_t *inputSizes, void *const *data) {
  setAll(context, function, inputSizes, data);
  return tensormorph_context_run(context);
}
