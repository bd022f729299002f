/* usage: libc_calls SCENARIO. Ends with 0 if the C library has behaved. */
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))
#define CHECK(condition) \
	((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static volatile long sink;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile int is_held;

TRACED void files(void)
{
	char bytes[8];
	const int fd = open("data", O_CREAT | O_RDWR, 0600);
	FILE *stream = fopen("text", "w");

	CHECK(fd >= 0 && write(fd, "hello", 5) == 5 && !fdatasync(fd) && !fsync(fd));
	CHECK(pread(fd, bytes, sizeof bytes, 1) == 4 && !memcmp(bytes, "ello", 4));
	CHECK(stream && fwrite("abc", 1, 3, stream) == 3 && !fflush(stream));
	printf("fd %d stream %d\n", fd, fileno(stream));
	CHECK(!fclose(stream) && !close(fd));
	CHECK(read(fd, bytes, 1) == -1 && errno == EBADF);
	errno = ENOTTY;
	CHECK(!poll(NULL, 0, 1) && errno == ENOTTY);

	void *pages = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct sockaddr_in address = { .sin_family = AF_INET,
					     .sin_port = 0x5000,
					     .sin_addr = { 0x0100007f } };
	char host[32], port[8];

	CHECK(pages != MAP_FAILED && !munmap(pages, 4096));
	/* Its seventh argument is on the stack. */
	CHECK(!getnameinfo((const void *)&address, sizeof address, host, sizeof host, port,
			   sizeof port, NI_NUMERICHOST | NI_NUMERICSERV));
	CHECK(!strcmp(host, "127.0.0.1") && !strcmp(port, "80"));
}

TRACED int sync_by_tail_call(int fd)
{
	return fsync(fd);
}

TRACED void tail(void)
{
	const int fd = open("data", O_CREAT | O_RDWR, 0600);

	CHECK(fd >= 0);
	sink += sync_by_tail_call(fd);
}

TRACED void uncontended(void)
{
	static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
	const struct timespec never = { 1L << 40, 0 };
	sem_t semaphore;
	mtx_t c11;

	CHECK(!sem_init(&semaphore, 0, 2000) && mtx_init(&c11, mtx_plain) == thrd_success);
	errno = ENOTTY;
	for (int i = 0; i < 1000; i++) {
		CHECK(!pthread_mutex_lock(&mutex) && !pthread_mutex_unlock(&mutex));
		CHECK(!pthread_mutex_timedlock(&mutex, &never) && !pthread_mutex_unlock(&mutex));
		CHECK(!pthread_rwlock_rdlock(&rwlock) && !pthread_rwlock_unlock(&rwlock));
		CHECK(!pthread_rwlock_wrlock(&rwlock) && !pthread_rwlock_unlock(&rwlock));
		CHECK(mtx_lock(&c11) == thrd_success && mtx_unlock(&c11) == thrd_success);
		CHECK(!sem_wait(&semaphore) && !sem_timedwait(&semaphore, &never));
	}
	CHECK(errno == ENOTTY);
}

static void *lock_and_end(void *lock)
{
	CHECK(!pthread_mutex_lock(lock));
	return NULL;
}

TRACED void odd_locks(void)
{
	const struct timespec past = { 0, 0 };
	pthread_mutexattr_t kind;
	pthread_mutex_t lock;
	pthread_t thread;
	sem_t semaphore;

	pthread_mutexattr_init(&kind);
	pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_ERRORCHECK);
	pthread_mutex_init(&lock, &kind);
	CHECK(!pthread_mutex_lock(&lock) && pthread_mutex_lock(&lock) == EDEADLK);
	CHECK(!pthread_mutex_lock(&mutex) && pthread_mutex_timedlock(&mutex, &past) == ETIMEDOUT);
	sem_init(&semaphore, 0, 1);
	printf("bad deadline: %d\n", sem_timedwait(&semaphore, &(struct timespec){ 0, -1 }));
	pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
	/* qemu-user has no robust ones. */
	if (getenv("LUGE_TEST_EMULATOR") || pthread_mutex_init(&lock, &kind))
		return;
	pthread_create(&thread, NULL, lock_and_end, &lock);
	pthread_join(thread, NULL);
	CHECK(pthread_mutex_lock(&lock) == EOWNERDEAD && !pthread_mutex_unlock(&lock));
	for (int i = 0; i < 2; i++)
		CHECK(pthread_mutex_lock(&lock) == ENOTRECOVERABLE);
}

TRACED void step(void)
{
	sink++;
}

/* In many short calls, none of which explains the wait. */
TRACED void rebuild(void)
{
	for (int i = 0; i < 100; i++) {
		step();
		usleep(500);
	}
	sink++;
}

TRACED void *hold(void *unused)
{
	pthread_mutex_lock(&mutex);
	printf("holder %ld\n", syscall(SYS_gettid));
	is_held = 1;
	rebuild();
	pthread_mutex_unlock(&mutex);
	return unused;
}

TRACED void *stand_by(void *unused)
{
	usleep(30000);
	return unused;
}

TRACED void want(void)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
	sink++;
}

TRACED void contended(void)
{
	pthread_t holder, bystander;

	pthread_create(&bystander, NULL, stand_by, NULL);
	pthread_create(&holder, NULL, hold, NULL);
	while (!is_held)
		sink++;
	want();
	pthread_join(holder, NULL);
	pthread_join(bystander, NULL);
}

static void note_cleanup(void *count)
{
	++*(int *)count;
}

static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static int cleanups;

TRACED void *read_forever(void *fd)
{
	char byte;

	pthread_cleanup_push(note_cleanup, &cleanups);
	is_held = 1;
	sink += read(*(int *)fd, &byte, 1);
	pthread_cleanup_pop(0);
	return NULL;
}

TRACED void *wait_forever(void *unused)
{
	pthread_mutex_lock(&mutex);
	pthread_cleanup_push(note_cleanup, &cleanups);
	is_held = 1;
	while (sink != -1)
		pthread_cond_wait(&condition, &mutex);
	pthread_cleanup_pop(0);
	return unused;
}

/* The semaphore is free, and yet it is a cancellation point. */
TRACED void *cancel_self(void *semaphore)
{
	is_held = 1;
	pthread_cancel(pthread_self());
	sem_wait(semaphore);
	return NULL;
}

TRACED void cancelled(void)
{
	int ends[2];
	sem_t semaphore;
	void *(*const bodies[])(void *) = { read_forever, wait_forever, cancel_self };
	void *const arguments[] = { ends, NULL, &semaphore };

	CHECK(!pipe(ends) && !sem_init(&semaphore, 0, 1));
	for (int i = 0; i < 3; i++) {
		pthread_t thread;
		void *result;

		is_held = 0;
		pthread_create(&thread, NULL, bodies[i], arguments[i]);
		while (!is_held)
			sink++;
		pthread_cancel(thread);
		CHECK(!pthread_join(thread, &result) && result == PTHREAD_CANCELED);
	}
	CHECK(cleanups == 2);
}

TRACED void in_child(void)
{
	usleep(5000);
	sink++;
}

TRACED void children(void)
{
	const pid_t child = fork();
	pid_t spawned;
	int status;

	if (!child) {
		in_child();
		_exit(7);
	}
	CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
	printf("child %d\n", child);
	CHECK(!posix_spawn(&spawned, "/bin/true", NULL, NULL, (char *[]){ "true", NULL },
			   (char *[]){ NULL }));
	CHECK(wait(&status) == spawned);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = { { "files", files },
			  { "tail", tail },
			  { "uncontended", uncontended },
			  { "odd_locks", odd_locks },
			  { "contended", contended },
			  { "cancelled", cancelled },
			  { "children", children } };

	for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
		if (!strcmp(argv[1], scenarios[i].name))
			scenarios[i].run();
	return 0;
}
