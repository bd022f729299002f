/* os.h for Darwin: hearing of new libraries, and finding another copy of the runtime. */
#include "patcher/darwin/images.h"
#include "runtime/life.h"
#include "runtime/os.h"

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

bool luge_os_is_second_copy(void)
{
	return first_listener() != own_listener;
}

/* A fork takes the engine's lock and then dyld's, under which we hear of a new image. So during a
 * fork the image must not wait for the engine, and is taken up when the fork is over. The flag is
 * set before the lock is tried and read after it is freed, so one side always sees the other. */
static pthread_mutex_t forking = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_new_image;

static void take_up_images(const void *header)
{
	if (atomic_exchange(&has_new_image, false) || header)
		luge_image_loaded(header);
}

static void image_loaded(const void *header)
{
	has_new_image = true;
	if (pthread_mutex_trylock(&forking))
		return;
	take_up_images(header);
	pthread_mutex_unlock(&forking);
}

static void before_fork(void)
{
	pthread_mutex_lock(&forking);
}

static void after_fork(void)
{
	pthread_mutex_unlock(&forking);
	take_up_images(NULL);
}

/* These handlers are registered after the engine's, so they run around them. */
void luge_os_watch_images(void)
{
	pthread_atfork(before_fork, after_fork, after_fork);
	luge_images_listen(image_loaded);
}

/* A copy in the program is initialised after the libraries. One that is inserted, or that they
 * link, comes before them, and starts the other in time for their constructors. */
__attribute__((constructor)) static void start_first_copy(void)
{
	if (luge_os_environment_slot("LUGE_OPTIONS=") && luge_os_is_second_copy())
		first_listener()(NULL);
}
