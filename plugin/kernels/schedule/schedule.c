#include "plugin/kernels/schedule/schedule.h"

#include "plugin/kernels/schedule/forms.h"

// With this many rows for each thread, their shares are even enough.
enum { RowsPerThread = 4 };

typedef struct {
  const Settings *settings;
  Arena *arena;
  Constants *constants;
  Forms forms;
  ScheduleList schedules;
  LIST_OF(IndexingSchedule *) gathers; // from constant tables
} Scheduler;

static Schedule *addSchedule(Scheduler *scheduler, const Kernel *kernel, Algorithm algorithm,
                             Summary summary) {
  Schedule *s = ARENA_NEW(scheduler->arena, Schedule, 1);
  s->kernel = kernel;
  s->algorithm = algorithm;
  s->summary = summary;
  s->threads = threadsFor(scheduler->settings, &summary);
  s->mostParts = mostPartsOf(scheduler->settings->target, &summary);
  LIST_PUSH(scheduler->arena, scheduler->schedules, s);
  return s;
}

static void addMap(Scheduler *scheduler, const Kernel *kernel) {
  const Target *target = scheduler->settings->target;
  const Program *program = &kernel->map.program;
  Schedule *s = addSchedule(scheduler, kernel, ByMap, summarizeMap(&kernel->map));
  MapSchedule *map = &s->map;
  map->columns = programRun(program, evenRun(&kernel->map.output.layout, program->size));
  map->rows = sizeDiv(program->size, map->columns);
  map->vectors = cutInto(map->columns, target->lanes);
  map->stripVectors = programGathers(program) ? sized(target->costs->gatheredLines / target->lanes)
                                              : map->vectors.count;
  map->splitsRows = typical(map->rows) >= (int64_t)RowsPerThread * plannedThreads(s->threads) ||
                    typical(map->rows) > typical(map->vectors.count);
}

static Schedule *addWinograd(Scheduler *scheduler, const Kernel *kernel, Form form) {
  Sequence before = {scheduler->arena, scheduler->constants, .origin = kernel->origin};
  Summary summary;
  WinogradSchedule winograd = scheduleWinograd(scheduler->settings, &before, &kernel->product,
                                               form.outputs, form.vectors, &summary);
  for (int i = 0; i < before.kernels.count; i++)
    addMap(scheduler, before.kernels.items[i]);
  Schedule *s = addSchedule(scheduler, kernel, ByWinograd, summary);
  s->winograd = winograd;
  return s;
}

static void addProduct(Scheduler *scheduler, const Kernel *kernel) {
  const Product *product = &kernel->product;
  Form form = formOf(&scheduler->forms, product, false);
  Schedule *s = NULL;
  if (form.outputs > 0) {
    s = addWinograd(scheduler, kernel, form);
  } else {
    s = addSchedule(scheduler, kernel, ByTiles, summarizeProduct(product));
    s->product = scheduleProduct(scheduler->settings, scheduler->constants, product, false, &form,
                                 s->threads);
  }
  s->cramped = form.cramped;
}

static const ProductSchedule *scheduleLink(Scheduler *scheduler, const Product *product) {
  if (!product)
    return NULL;
  ProductSchedule *s = ARENA_NEW(scheduler->arena, ProductSchedule, 1);
  Form form = formOf(&scheduler->forms, product, true);
  *s = scheduleProduct(scheduler->settings, scheduler->constants, product, true, &form, 1);
  return s;
}

static void addChain(Scheduler *scheduler, const Kernel *kernel) {
  const Chain *chain = &kernel->chain;
  ChainSchedule *s = &addSchedule(scheduler, kernel, ByChain, summarizeChain(chain))->chain;
  s->before = scheduleLink(scheduler, chain->before);
  s->middle = scheduleChannelwise(scheduler->constants, &chain->middle, chain->before != NULL);
  s->after = scheduleLink(scheduler, chain->after);
}

static void addReduction(Scheduler *scheduler, const Kernel *kernel) {
  const Settings *settings = scheduler->settings;
  const Reduction *r = &kernel->reduction;
  ReductionSchedule *s =
      &addSchedule(scheduler, kernel, ByReduction, summarizeReduction(r))->reduction;
  s->byColumns = !sameSize(r->inner, 1) ||
                 (settings->strict && isFloat(r->input.element) && r->kind != OpArgmax);
  s->strips = cutInto(r->inner, (int64_t)ReductionSums * settings->target->lanes);
  s->splitsOuter = typical(r->outer) >= typical(s->strips.count);
}

static void addResize(Scheduler *scheduler, const Kernel *kernel) {
  addSchedule(scheduler, kernel, ByResize, summarizeResize(&kernel->resize));
}

static void addGather(Scheduler *scheduler, const Kernel *kernel) {
  Schedule *s = addSchedule(scheduler, kernel, ByGather, summarizeIndexing(&kernel->indexing));
  s->indexing.op = kernel->indexing;
  if (isConstant(&kernel->indexing.table) && kernel->indexing.table.buffer->element == ElementF32)
    LIST_PUSH(scheduler->arena, scheduler->gathers, &s->indexing);
}

static void placeTable(Scheduler *scheduler, IndexingSchedule *gather) {
  for (int i = 0; i < scheduler->schedules.count; i++) {
    const Schedule *s = scheduler->schedules.items[i];
    if (s->algorithm == ByTiles && sharePanels(scheduler->constants, &s->product, gather))
      return;
  }
  keepTableNarrow(scheduler->constants, gather);
}

// Its updates must keep their order.
static void addScatter(Scheduler *scheduler, const Kernel *kernel) {
  Schedule *s = addSchedule(scheduler, kernel, ByScatter, summarizeIndexing(&kernel->indexing));
  s->indexing.op = kernel->indexing;
  s->mostParts = s->threads = 1;
}

static void addSort(Scheduler *scheduler, const Kernel *kernel) {
  addSchedule(scheduler, kernel, ByTournament, summarizeSort(&kernel->sort));
}

static void addAttention(Scheduler *scheduler, const Kernel *kernel) {
  Schedule *s = addSchedule(scheduler, kernel, ByAttention, summarizeAttention(&kernel->attention));
  s->attention = scheduleAttention(scheduler->settings, &kernel->attention, s->threads);
}

static void noteProducts(Forms *forms, const Kernel *kernel) {
  if (kernel->kind == KernelProduct)
    noteProduct(forms, &kernel->product, false);
  if (kernel->kind == KernelChain && kernel->chain.before)
    noteProduct(forms, kernel->chain.before, true);
  if (kernel->kind == KernelChain && kernel->chain.after)
    noteProduct(forms, kernel->chain.after, true);
}

ScheduleList scheduleKernels(const Settings *settings, const Sequence *sequence) {
  static void (*const add[])(Scheduler *, const Kernel *) = {[KernelMap] = addMap,
                                                             [KernelProduct] = addProduct,
                                                             [KernelChain] = addChain,
                                                             [KernelReduction] = addReduction,
                                                             [KernelResize] = addResize,
                                                             [KernelGather] = addGather,
                                                             [KernelScatter] = addScatter,
                                                             [KernelSort] = addSort,
                                                             [KernelAttention] = addAttention};
  Scheduler scheduler = {settings, sequence->arena, sequence->constants,
                         .forms = {settings, .constants = sequence->constants}};
  for (int i = 0; i < sequence->kernels.count; i++)
    noteProducts(&scheduler.forms, sequence->kernels.items[i]);
  chooseForms(&scheduler.forms);
  for (int i = 0; i < sequence->kernels.count; i++)
    add[sequence->kernels.items[i]->kind](&scheduler, sequence->kernels.items[i]);
  for (int i = 0; i < scheduler.gathers.count; i++)
    placeTable(&scheduler, scheduler.gathers.items[i]);
  return scheduler.schedules;
}
