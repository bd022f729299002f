/* Gives the functions in an XRay log their ids and names in the trace that is made of it. */
#ifndef LUGE_READER_INDEX_LLVM_IDS_H
#define LUGE_READER_INDEX_LLVM_IDS_H

#include "reader/index/loader.h"
#include "reader/index/writer.h"

/* All of a log's threads go into one process, each with its own pid, since all share one map. */
enum { LLVM_PROCESS = 1 };

struct llvm_ids {
	struct loader *loader;
	const char *path; /* of the log */
	struct writer *writer;
	uint32_t named_count; /* ids up to this are the binary's */
	struct hash_map other_ids;
	uint32_t *others; /* their packed ids */
	size_t other_capacity;
};

/* Writes the module of the loader's binary, if it has one. */
struct llvm_ids llvm_ids_start(struct loader *loader, const char *path, struct writer *writer);

uint32_t llvm_ids_translate(struct llvm_ids *ids, uint32_t packed_id);

/* Writes a module for the functions that the binary lacks, warns of them, and frees the rest. */
void llvm_ids_finish(struct llvm_ids *ids);

#endif
