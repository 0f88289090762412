#include "plugin/kernels/nests/map.h"

// A transposing kernel comes back to each cache line for the next row. This many lines stay cached.
enum { GatherColumns = 128 };

void emitMap(const Site *site, const Tail *tail) {
  const Program *program = &tail->program;
  KernelInfo info = {.kind = plainView(program) ? "copy" : "elementwise"};
  describeMore(&info, "%lld elements", (long long)program->size);
  describeTail(tail, &info);
  Emitter kernel = beginKernel(site, &info), *e = &kernel;

  int64_t columns = programRun(program, evenRun(&tail->output.layout, program->size));
  int64_t rows = program->size / columns, lanes = e->settings->target->lanes;
  Pieces vectors = pieces(columns, lanes);
  bool shareRows = rows >= 4 * (int64_t)e->parts || rows > vectors.count;
  Range ownRows = shareRows ? ownShare(e, rows) : upTo(rows);
  Range ownVectors = shareRows ? vectors.visited : ownShare(e, vectors.count), strip;

  Loop strips = beginChunks(
      e, ownVectors, programGathers(program) ? GatherColumns / lanes : vectors.count, &strip);
  Loop row = beginPlainLoop(e, ownRows);
  for (Pieces p = only(vectors, strip); nextPiece(e, &p);)
    finish(e, tail, (Position){row.index, p.start, columns, (int)p.size}, (MlirValue){NULL});
  endPlainLoop(e, &row);
  endPlainLoop(e, &strips);
  endKernel(e);
}

void copyView(const Site *site, const View *from, const View *to) {
  emitMap(site, &(Tail){loadProgram(site->arena, from), *to});
}

static View compute(const Site *site, const Program *program) {
  Tail tail = {*program,
               newBuffer(site->arena, BufferOwned, program->element, &(Shape){1, {program->size}})};
  emitMap(site, &tail);
  return tail.output;
}

View denseCopy(const Site *site, const View *view) {
  if (isConstant(view))
    return packConstant(site->arena, site->at.context, view);
  Program program = loadProgram(site->arena, view);
  return compute(site, &program);
}

View materialize(const Site *site, const Program *program) {
  return plainView(program) ? *plainView(program) : compute(site, program);
}

View materializeRows(const Site *site, const Program *program, const Shape *shape,
                     int64_t *strides) {
  View view = materialize(site, program);
  if (!axisStrides(&view.layout, shape, strides) || strides[shape->rank - 1] != 1) {
    view = denseCopy(site, &view);
    axisStrides(&view.layout, shape, strides);
  }
  return view;
}
