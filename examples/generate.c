// Greedy decoding of two prompts at once, each in a context of its own, with one copy of the
// weights. The library comes from Transformers' convert_and_export_with_cache: see
// docs/contexts.md.
//
//   tensormorph compile decoder.pt2 --variable-sizes -o decoder.so
//   cc examples/generate.c -I. ./decoder.so -o generate
//   ./generate 20 "504 3575 282 4649 314" "6403 1980 253 655"
//
// It prints each prompt's 20 new tokens on a line.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "decoder.h"

enum { Prompts = 2, MostTokens = 4096 };

typedef struct {
  decoder_context *context;
  int64_t tokens[MostTokens];
  int64_t promptLength, length;
  int64_t cached; // How many of the tokens the model has seen.
  float *logits;
  size_t room;
} Sequence;

static int64_t positions[MostTokens];

static void fail(const char *message) {
  fprintf(stderr, "generate: %s\n", message);
  exit(EXIT_FAILURE);
}

static void check(const Sequence *sequence, tensormorph_status status) {
  if (status != TENSORMORPH_OK)
    fail(decoder_context_status_text(sequence->context));
}

static void start(Sequence *sequence, const char *prompt, long newTokens) {
  sequence->context = decoder_context_create();
  if (!sequence->context)
    fail(decoder_context_status_text(NULL));
  for (char *end;; prompt = end) {
    int64_t token = strtoll(prompt, &end, 10);
    if (end == prompt)
      break;
    if (sequence->length + newTokens >= MostTokens)
      fail("there are too many tokens");
    sequence->tokens[sequence->length++] = token;
  }
  if (sequence->length == 0 || *prompt)
    fail("a prompt is a list of token numbers");
  sequence->promptLength = sequence->length;
}

// Sets the next `count` tokens as the inputs, and asks what the logits' shape would be.
static tensormorph_status offer(Sequence *sequence, int64_t count, tensormorph_shape *logits) {
  decoder_context *context = sequence->context;
  const int64_t sizes[] = {1, count};
  tensormorph_status status = decoder_context_set_input(
      context, "input_ids", sequence->tokens + sequence->cached, sizes, 2);
  if (status == TENSORMORPH_OK)
    status = decoder_context_set_input(context, "cache_position", positions + sequence->cached,
                                       &count, 1);
  return status == TENSORMORPH_OK ? decoder_context_output_shape_at(context, 0, logits) : status;
}

// Runs the model on all the tokens that it has not seen, or on as many as it takes at once.
static tensormorph_shape feed(Sequence *sequence) {
  tensormorph_shape shape;
  int64_t count = sequence->length - sequence->cached;
  tensormorph_status status;
  while ((status = offer(sequence, count, &shape)) == TENSORMORPH_BAD_SHAPE && count > 1)
    count /= 2;
  check(sequence, status);
  if (shape.bytes > sequence->room) {
    free(sequence->logits);
    sequence->logits = malloc(sequence->room = shape.bytes);
    if (!sequence->logits)
      fail("there is no memory for the logits");
  }
  check(sequence,
        decoder_context_set_output_at(sequence->context, 0, sequence->logits, sequence->room));
  check(sequence, decoder_context_run(sequence->context));
  sequence->cached += count;
  return shape;
}

static void addToken(Sequence *sequence) {
  tensormorph_shape shape;
  do
    shape = feed(sequence);
  while (sequence->cached < sequence->length);
  int64_t words = shape.sizes[2], best = 0;
  const float *last = sequence->logits + (shape.sizes[1] - 1) * words;
  for (int64_t word = 1; word < words; word++)
    best = last[word] > last[best] ? word : best;
  sequence->tokens[sequence->length++] = best;
}

int main(int argc, char **argv) {
  static Sequence sequences[Prompts];
  long newTokens = argc == 2 + Prompts ? strtol(argv[1], NULL, 10) : 0;
  if (newTokens < 1 || newTokens >= MostTokens)
    fail("give the number of new tokens, and two prompts");
  for (int i = 0; i < MostTokens; i++)
    positions[i] = i;
  for (int i = 0; i < Prompts; i++)
    start(&sequences[i], argv[2 + i], newTokens);

  for (long step = 0; step < newTokens; step++)
    for (int i = 0; i < Prompts; i++)
      addToken(&sequences[i]);

  for (Sequence *each = sequences; each < sequences + Prompts; each++) {
    for (int64_t i = each->promptLength; i < each->length; i++)
      printf("%" PRId64 "%c", each->tokens[i], i + 1 < each->length ? ' ' : '\n');
    decoder_context_destroy(each->context);
    free(each->logits);
  }
}
