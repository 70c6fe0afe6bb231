/* Shares large work among threads.
 *
 * A network asks for one product after another, and starting or waking a thread for each would
 * cost much of what it gains. So a helper stays for a moment after its work, and ends if no more
 * comes. An idle process has no thread of ours.
 *
 * A caller does every part that no helper has taken. It never waits for one to start.
 */
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#include "kernels.h"

/* Less than this would take about as long as starting a helper. */
#define LEAST_MULTIPLY_ADDS 2e6
/* Longer than the steps between a transformer's products, on a short text. */
#define PATIENCE_SECONDS 500e-6

typedef struct {
    es_task task;
    const void *args;
    es_size items, grain;
    int parts;
    fenv_t modes; /* The caller's rounding, and its treatment of subnormals. */
} job;

/* Each caller takes a team for itself. The job stands still while a part is unfinished. */
typedef struct {
    _Alignas(ES_LINE_FLOATS * sizeof(float)) atomic_int is_taken;
    atomic_int helpers, unclaimed, unfinished;
    job job;
} team;

static team teams[ES_MOST_THREADS];
static atomic_int allowed = 1;
static _Atomic uint64_t offered;

void es_use_threads(int count) { allowed = count; }
int es_threads(void) { return allowed; }
uint64_t es_parts_offered(void) { return offered; }

static void forget_other_threads(void) { memset(teams, 0, sizeof teams); }
static void watch_for_forks(void) { pthread_atfork(NULL, NULL, forget_other_threads); }

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static es_size start_of(const job *j, int part) {
    const es_size grains = (j->items + j->grain - 1) / j->grain;
    return part < j->parts ? grains * part / j->parts * j->grain : j->items;
}

/* Returns 0 if none was left. */
static int do_a_part(team *t, int is_helper) {
    int left = t->unclaimed;
    while (left && !atomic_compare_exchange_weak(&t->unclaimed, &left, left - 1)) {}
    if (!left)
        return 0;
    const job *j = &t->job;
    const int part = j->parts - left;
    if (is_helper)
        fesetenv(&j->modes);
    j->task(j->args, part, start_of(j, part), start_of(j, part + 1));
    t->unfinished--;
    return 1;
}

static void *help(void *argument) {
    team *t = argument;
    for (double last_work = now(); now() - last_work < PATIENCE_SECONDS;)
        if (do_a_part(t, 1))
            last_work = now();
        else
            sched_yield();
    t->helpers--;
    do_a_part(t, 1); /* A caller may just have counted on us. */
    return NULL;
}

static void start_helpers(team *t, int wanted) {
    /* Signals are for the program's own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (pthread_t thread; wanted > 0 && !pthread_create(&thread, NULL, help, t); wanted--) {
        t->helpers++;
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void work_together(team *t) {
    const int parts = t->job.parts;
    fegetenv(&t->job.modes);
    offered += parts - 1;
    t->unfinished = parts;
    t->unclaimed = parts;
    const int missing = parts - 1 - t->helpers;
    if (missing > 0)
        start_helpers(t, missing);
    while (do_a_part(t, 0)) {}
    for (const double since = now(); t->unfinished;)
        if (now() - since < PATIENCE_SECONDS)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}

void es_share(es_task task, const void *args, int threads, es_size items, es_size grain,
              double multiply_adds) {
    if (threads > 1 && items > grain && multiply_adds >= 2 * LEAST_MULTIPLY_ADDS) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, watch_for_forks);
        const es_size grains = (items + grain - 1) / grain;
        int parts = grains < threads ? grains : threads;
        if (multiply_adds < parts * LEAST_MULTIPLY_ADDS)
            parts = multiply_adds / LEAST_MULTIPLY_ADDS;
        for (team *t = teams; t < teams + ES_MOST_THREADS; t++)
            if (!atomic_exchange(&t->is_taken, 1)) {
                t->job = (job){.task = task, .args = args, .items = items, .grain = grain,
                               .parts = parts};
                work_together(t);
                t->is_taken = 0;
                return;
            }
    }
    task(args, 0, 0, items);
}
