/* lifecycle.h for Darwin: hearing of new libraries, and finding another copy of the runtime. */
#include "runtime/process/lifecycle.h"
#include "patcher/image/darwin/images.h"
#include "runtime/port/os.h"

/* Marks the image that holds the runtime. */
__attribute__((used, section("__DATA,__luge"))) static luge_load_listener *own_listener =
	luge_image_loaded;

static void find_listener(const struct luge_image *image, void *context)
{
	const struct luge_span mark = luge_image_section(image, "__luge");
	luge_load_listener **found = (luge_load_listener **)context;

	if (!*found && mark.size >= sizeof *found)
		*found = *(luge_load_listener *const *)mark.bytes;
}

static luge_load_listener *first_listener(void)
{
	luge_load_listener *found = NULL;

	luge_images_each(find_listener, (void *)&found);
	return found ? found : own_listener;
}

bool luge_is_second_copy(void)
{
	return first_listener() != own_listener;
}

/* A fork takes the runtime lock and then dyld's, and we hear of a new image under dyld's. So an
 * image that comes during a fork must not wait for the runtime lock, and is taken up when the fork
 * is over. The flag is set before `forking` is tried, and read after it is freed, so one side
 * always sees the other. */
static struct {
	pthread_mutex_t forking;
	atomic_bool has_new_image;
} watch = { .forking = PTHREAD_MUTEX_INITIALIZER };

static void take_up_images(const void *header)
{
	if (atomic_exchange(&watch.has_new_image, false) || header)
		luge_image_loaded(header);
}

static void image_loaded(const void *header)
{
	watch.has_new_image = true;
	if (pthread_mutex_trylock(&watch.forking))
		return;
	take_up_images(header);
	pthread_mutex_unlock(&watch.forking);
}

static void before_fork(void)
{
	pthread_mutex_lock(&watch.forking);
}

static void after_fork(void)
{
	pthread_mutex_unlock(&watch.forking);
	take_up_images(NULL);
}

/* These handlers are registered after those of lifecycle.c, so they run around them. */
void luge_watch_images(void)
{
	pthread_atfork(before_fork, after_fork, after_fork);
	luge_images_listen(image_loaded);
}

/* A copy in the program is initialised after the libraries. One that is inserted, or that they
 * link, comes before them, and starts the other in time for their constructors. */
__attribute__((constructor)) static void start_first_copy(void)
{
	if (luge_os_environment_slot("LUGE_OPTIONS=") && luge_is_second_copy())
		first_listener()(NULL);
}

bool luge_is_being_attached(void)
{
	return false;
}
