/* Preloaded, it puts a process's calendar clock SKEW seconds wrong. Monotonic clocks stay right.
   With STEP_FILE in the environment, the clock steps by that much once the file exists. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static long skew(void) {
    const char *file = getenv("STEP_FILE");
    return file && access(file, F_OK) ? 0 : SKEW;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    int failed = syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME) now->tv_sec += skew();
    return failed;
}

int gettimeofday(struct timeval *now, void *zone) {
    int failed = syscall(SYS_gettimeofday, now, zone);
    now->tv_sec += skew();
    return failed;
}

/* The kernel must get its deadlines in true time. Only a calendar's are this large. */
#define WITH_TRUE_DEADLINE(name, ...)                          \
    struct timespec deadline = *given;                         \
    if (deadline.tv_sec > 1000000000) deadline.tv_sec -= skew(); \
    static __typeof__(name) *real;                             \
    if (!real) real = dlsym(RTLD_NEXT, #name);                 \
    return real(__VA_ARGS__, &deadline)

int pthread_cond_timedwait(pthread_cond_t *c, pthread_mutex_t *m, const struct timespec *given) {
    WITH_TRUE_DEADLINE(pthread_cond_timedwait, c, m);
}

int pthread_mutex_timedlock(pthread_mutex_t *m, const struct timespec *given) {
    WITH_TRUE_DEADLINE(pthread_mutex_timedlock, m);
}

int sem_timedwait(sem_t *s, const struct timespec *given) {
    WITH_TRUE_DEADLINE(sem_timedwait, s);
}
