/* Is bound to glibc's first condition variables, which hold only a pointer. The later functions
 * would take that for a count, and never wake. */
#include <pthread.h>
#include <unistd.h>

__asm__(".symver pthread_cond_wait, pthread_cond_wait@GLIBC_2.2.5");
__asm__(".symver pthread_cond_signal, pthread_cond_signal@GLIBC_2.2.5");

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static int is_ready;

static void *wake(void *unused)
{
	usleep(1000);
	pthread_mutex_lock(&mutex);
	is_ready = 1;
	pthread_cond_signal(&condition);
	pthread_mutex_unlock(&mutex);
	return unused;
}

int main(void)
{
	pthread_t thread;

	alarm(20);
	pthread_mutex_lock(&mutex);
	pthread_create(&thread, NULL, wake, NULL);
	while (!is_ready)
		pthread_cond_wait(&condition, &mutex);
	pthread_mutex_unlock(&mutex);
	return pthread_join(thread, NULL);
}
