/* The objects that threads sleep or spin on: which is which, of what kind, and who holds it. */
#ifndef METERS_LOCKS_OBJECTS_H
#define METERS_LOCKS_OBJECTS_H

#include "meters/locks/calls.h"
#include "meters/samples.h"
#include "symbolizer/data_names.h"

enum {
	COMMON_VALUES = 2,
	KEPT_WRITERS = 16,
};

struct object {
	/* Its identity: a process and an address, or a shared mapping's inode and an offset. */
	uint64_t space, position;

	pid_t tid;	  /* the thread that last waited on it */
	uint64_t address; /* of its start, in that thread's process */
	uint64_t word;	  /* the address that the thread waited on */
	bool shared;
	enum lock_kind kind;
	bool has_glibc_layout;
	bool is_swapped; /* a thread spun on it with an atomic exchange */
	bool spun_on, slept_on, slept_on_untimed, has_many_waiters;

	/* For its name. */
	const struct runtime_lock *runtime_lock; /* or NULL */
	struct data_location variable;		 /* without a module if it is none */
	struct frame_values *frames;		 /* of a waiter, or NULL */
	uint32_t made_at;			 /* the stack that allocated it, or STACK_EMPTY */

	/* What its word was while threads waited: the first values other than 0, and how often. */
	uint32_t values[COMMON_VALUES];
	unsigned common_readings, readings;
	unsigned wake_ups;    /* of threads that a look had seen asleep on it */
	unsigned fresh_waits; /* by a thread that was seen to do something else before */

	/* In seconds. */
	double contended, held, watched;
	uint64_t last_contended; /* the time of a look */

	/* What the watchpoints saw. */
	uint32_t writers[KEPT_WRITERS]; /* stacks */
	unsigned writer_count, hits, misses;
	unsigned next_watch; /* the number of a look */
	pid_t last_writer;
};

struct objects {
	struct samples *samples;
	struct id_set items;	 /* of struct object, numbered from 1 */
	struct id_set words;	 /* the addresses at which each process has them */
	struct id_set functions; /* struct waiting_function, by stack */
};

void objects_init(struct objects *objects, struct samples *samples);
/* Leaves them empty and usable. */
void objects_clear(struct objects *objects);

static inline struct object *object_at(const struct objects *objects, uint32_t id)
{
	return id_set_at(&objects->items, id);
}

struct waiting_function objects_waiting_function(struct objects *objects, uint32_t stack);

/* A thread that was seen to wait on a word. */
struct sighting {
	struct thread *thread;
	uint64_t word; /* 0 if it is not known */
	uint32_t stack;
	uint64_t time;
	bool is_private;		 /* to its process, as far as is known */
	const struct snapshot *snapshot; /* NULL if the thread sleeps */
};

/* The object's number. It is added if it is new. */
uint32_t objects_note(struct objects *objects, const struct sighting *sighting);
/* 0 unless a thread of the process has waited on this word. */
uint32_t objects_find(struct objects *objects, const struct process *process, uint64_t word);

void object_note_value(struct object *object, uint32_t value);
bool object_is_exclusive(const struct object *object);
/* Whether it is only the means by which one thread sleeps for a time. */
bool object_is_timer(const struct object *object);

struct object_state {
	bool held;
	pid_t owner; /* as the target numbers it; 0 if the object names none */
	uint32_t value;
};

/* Reads its memory now. */
bool object_read(const struct object *object, struct object_state *state);

#endif
