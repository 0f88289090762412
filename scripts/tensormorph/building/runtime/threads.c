// Each worker has a mailbox, which it watches for a while and then sleeps on. The caller takes back
// any part that no worker has begun, so one that is asleep or has no core delays nothing.
#define _DEFAULT_SOURCE
#include "threads.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "library.h"

enum { CacheLine = 64, SpinsPerYield = 1024, WatchNanoseconds = 1000000 };
enum { Idle, Posted, Running, Asleep, Dismissed };

typedef struct Worker {
  _Alignas(CacheLine) _Atomic int state;
  Part *run;
  void *arguments;
  int64_t parts;
  _Alignas(2 * CacheLine) int64_t part;
  char *scratch;
  int64_t scratchBytes;
  pthread_t thread;
} Worker;

_Thread_local Team *currentTeam;
static Team sharedTeam;
static atomic_flag sharedTeamIsBusy = ATOMIC_FLAG_INIT;
static unsigned generation;

// Gives whether it has let other threads run.
static bool relax(unsigned *spins) {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
  return ++*spins % SpinsPerYield == 0 && sched_yield() == 0;
}

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * INT64_C(1000000000)) + time.tv_nsec;
}

static bool change(Worker *worker, int from, int to) {
  return worker->state == from && atomic_compare_exchange_strong(&worker->state, &from, to);
}

static void post(Worker *worker, int state) {
  if (atomic_exchange(&worker->state, state) == Asleep)
    syscall(SYS_futex, &worker->state, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

// Gives false if it is dismissed.
static bool awaitPart(Worker *worker) {
  int64_t deadline = 0;
  for (unsigned spins = 0; !change(worker, Posted, Running);) {
    if (worker->state == Dismissed)
      return false;
    if (!relax(&spins))
      continue;
    deadline = deadline ? deadline : now() + WatchNanoseconds;
    if (now() > deadline && change(worker, Idle, Asleep))
      for (deadline = 0; worker->state == Asleep;)
        syscall(SYS_futex, &worker->state, FUTEX_WAIT_PRIVATE, Asleep, NULL, NULL, 0);
  }
  return true;
}

static void *work(void *own) {
  Worker *worker = own;
  while (awaitPart(worker)) {
    worker->run(worker->arguments, worker->part, worker->parts, worker->scratch);
    atomic_store_explicit(&worker->state, Idle, memory_order_release);
  }
  return NULL;
}

void dismiss(Team *team) {
  for (int64_t i = 0; i < team->started; i++) {
    if (team->generation == generation) {
      post(team->workers[i], Dismissed);
      pthread_join(team->workers[i]->thread, NULL);
    }
    free(team->workers[i]->scratch);
    free(team->workers[i]);
  }
  free((void *)team->workers);
  *team = (Team){team->threads};
}

// The child of a fork has no workers, and its parent may have been changing the shared team.
static void forgetWorkers(void) {
  generation++;
  sharedTeam = (Team){0};
  atomic_flag_clear(&sharedTeamIsBusy);
}

__attribute__((constructor)) static void watchForForks(void) {
  pthread_atfork(NULL, NULL, forgetWorkers);
}

__attribute__((destructor)) static void dismissSharedTeam(void) {
  if (!atomic_flag_test_and_set(&sharedTeamIsBusy))
    dismiss(&sharedTeam);
}

static bool hire(Team *team) {
  if (!team->workers)
    team->workers = (Worker **)calloc(MostThreads, sizeof(Worker *));
  Worker *worker = team->workers ? aligned_alloc(_Alignof(Worker), sizeof *worker) : NULL;
  if (!worker)
    return false;
  *worker = (Worker){.part = team->started + 1};
  sigset_t all, before; // The program's signals are for its own threads.
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool started = pthread_create(&worker->thread, NULL, work, worker) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (started)
    team->workers[team->started++] = worker;
  else
    free(worker);
  return started;
}

static bool equip(Worker *worker, int64_t bytes) {
  if (bytes > worker->scratchBytes) {
    free(worker->scratch);
    worker->scratch = aligned_alloc(CacheLine, bytes);
    worker->scratchBytes = worker->scratch ? bytes : 0;
  }
  return bytes <= worker->scratchBytes;
}

// Fewer do the work if threads or memory run out.
static int64_t muster(Team *team, int64_t wanted, int64_t scratchBytes) {
  if (team->generation != generation)
    dismiss(team);
  team->generation = generation;
  int64_t ready = 0;
  while (ready < wanted && (ready < team->started || hire(team)) &&
         equip(team->workers[ready], scratchBytes))
    ready++;
  return ready;
}

static void runWith(Worker *const *workers, int64_t count, Part *run, void *arguments) {
  for (int64_t i = 0; i < count; i++) {
    workers[i]->run = run;
    workers[i]->arguments = arguments;
    workers[i]->parts = count + 1;
    post(workers[i], Posted);
  }
  run(arguments, 0, count + 1, NULL);
  for (int64_t i = 0; i < count; i++)
    if (change(workers[i], Posted, Idle))
      run(arguments, i + 1, count + 1, NULL);
  for (int64_t i = 0; i < count; i++)
    for (unsigned spins = 0; workers[i]->state == Running;)
      relax(&spins);
}

void share(Part *run, void *arguments, int64_t scratchBytes, int64_t mostParts) {
  Team *team = currentTeam ? currentTeam : &sharedTeam;
  int64_t threads = currentTeam && team->threads ? team->threads : library.threads;
  int64_t parts = threads < mostParts ? threads : mostParts;
  if (parts == 1 || (team == &sharedTeam && atomic_flag_test_and_set(&sharedTeamIsBusy))) {
    run(arguments, 0, 1, NULL);
    return;
  }
  int64_t count = muster(team, parts - 1, scratchBytes);
  runWith(team->workers, count, run, arguments);
  if (team == &sharedTeam)
    atomic_flag_clear(&sharedTeamIsBusy);
}
