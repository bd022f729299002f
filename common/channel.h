/* Local sockets between the command and a traced process. They carry short messages, each with at
 * most one descriptor. Functions return -errno on failure. Nothing here allocates or raises
 * SIGPIPE, and descriptors are closed on exec. */
#ifndef LUGE_COMMON_CHANNEL_H
#define LUGE_COMMON_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum luge_channel_kind {
	LUGE_CHANNEL_CONTROL, /* served by a process with `control`, and numbered by its pid */
	LUGE_CHANNEL_RUN,     /* served by `luge record`, and numbered by the run's id */
};

/* A command and a runtime of different releases may meet, so these values never change. */
enum luge_message_type {
	LUGE_MESSAGE_RECORD = 0x4c550001,   /* options, and the new trace file; ends on hang-up */
	LUGE_MESSAGE_SNAPSHOT = 0x4c550002, /* the new trace file */
	LUGE_MESSAGE_BORROW = 0x4c550003,   /* the run's key; answered with the run's file */
	LUGE_MESSAGE_DONE = 0x4c550004,
	LUGE_MESSAGE_FAILED = 0x4c550005, /* why */
	/* Ahead of RECORD, and not answered: a channel on which the command serves the next three.
	 */
	LUGE_MESSAGE_PLANNER = 0x4c550006,
	/* From the runtime, with the run's key. The first two have an image's file, and the text
	 * "VERSION BIAS ADDRESS NAME/PATH": see plan.h, and the addresses are hexadecimal. */
	LUGE_MESSAGE_MEASURE_PLAN = 0x4c550007,  /* answered with its size */
	LUGE_MESSAGE_MAKE_PLAN = 0x4c550008,     /* answered with a file that holds it */
	LUGE_MESSAGE_WRITE_PATCHES = 0x4c550009, /* the text is the plan's address */
};

/* Followed by `size` bytes of text. */
struct luge_message {
	uint32_t type;
	uint32_t size;
	uint64_t number;
};

struct luge_peer {
	pid_t pid;
	uid_t uid;
};

/* Whether it is of this user, or root. */
bool luge_peer_is_trusted(const struct luge_peer *peer);

/* `text` may be NULL, and `fd` -1. Never waits. */
int luge_channel_send(int channel, enum luge_message_type type, uint64_t number, const char *text,
		      int fd);

/* Waits at most `timeout_ms` for all of a message. `*fd` is its descriptor, or -1. */
int luge_channel_receive(int channel, struct luge_message *message, char *text, size_t text_room,
			 int *fd, int timeout_ms);

/* The rest is implemented for each OS. The sockets do not block. Connecting may fail with
 * -EADDRINUSE if the name is another process's. */
int luge_channel_listen(enum luge_channel_kind kind, uint64_t number);
int luge_channel_connect(enum luge_channel_kind kind, uint64_t number);
int luge_channel_accept(int listener);

/* Who is at the other end, by the kernel's word. */
int luge_channel_peer(int channel, struct luge_peer *peer);

/* Flags for sendmsg() and recvmsg(). */
extern const int luge_channel_send_flags;
extern const int luge_channel_receive_flags;

#endif
