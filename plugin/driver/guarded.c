#include "plugin/driver/guarded.h"

#include "plugin/ir/limits.h"

static bool attempt(const Work *work, Arena *arena, PassInstance *pass, MlirOperation root) {
  if (setjmp(*arena->outOfMemory))
    return fail(mlirOperationGetLocation(root), "out of memory");
  return checkNesting(arena, root) && (!work->run || work->run(arena, pass, root));
}

static bool runGuarded(const Work *work, PassInstance *pass, MlirOperation root) {
  jmp_buf outOfMemory;
  Arena arena = {.outOfMemory = &outOfMemory};
  bool done = attempt(work, &arena, pass, root);
  arenaClear(&arena);
  return done;
}

bool runWork(const PassSpec *spec, PassInstance *pass, MlirOperation root) {
  const Work *work = spec->data;
  if (work->needsModule && !opIs(root, "builtin.module"))
    return fail(mlirOperationGetLocation(root), "%s runs on a module, not nested under %s",
                spec->name, opName(root));
  return runGuarded(work, pass, root);
}

bool isWithinNesting(MlirOperation root) { return runGuarded(&(Work){0}, NULL, root); }
