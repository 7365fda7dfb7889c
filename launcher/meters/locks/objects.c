#include "meters/locks/objects.h"

#include <linux/futex.h>
#include <sys/uio.h>

#include "meters/heap_origin.h"
#include "meters/sleepers.h"

enum {
	/* Beyond these, words that are new are told apart only by their waiters' stacks. */
	MOST_OBJECTS = 4096,
	MOST_WITH_FRAMES = 128,
	LEAST_FRESH_WAITS = 4,
};

/* glibc's pthread_mutex_t and pthread_rwlock_t since 2.25, in words of 32 bits. */
enum {
	MUTEX_OWNER = 2,
	RWLOCK_PHASE_FUTEX = 2,
	RWLOCK_WRITER = 6,
	WORDS_READ,
	RWLOCK_WRITE_PHASE = 1,
};

struct known_word {
	uint64_t pid, word;
	uint32_t object;
};

struct known_function {
	uint32_t stack;
	struct waiting_function function;
};

void objects_init(struct objects *objects, struct samples *samples)
{
	*objects = (struct objects){ samples, ID_MAP(struct object, tid),
				     ID_MAP(struct known_word, object),
				     ID_MAP(struct known_function, function) };
}

void objects_clear(struct objects *objects)
{
	for (uint32_t id = 1; id <= objects->items.count; id++)
		g_clear_pointer(&object_at(objects, id)->frames, frame_values_free);
	id_set_clear(&objects->items);
	id_set_clear(&objects->words);
	id_set_clear(&objects->functions);
}

struct waiting_function objects_waiting_function(struct objects *objects, uint32_t stack)
{
	const struct samples *samples = objects->samples;
	struct known_function known = { stack };
	uint32_t id = id_set_find(&objects->functions, &known);
	if (id)
		return ((struct known_function *)id_set_at(&objects->functions, id))->function;
	known.function =
		waiting_function_of(samples->window->tasks->symbolizer, samples->stacks, stack);
	id_set_intern(&objects->functions, &known);
	return known.function;
}

uint32_t objects_find(struct objects *objects, const struct process *process, uint64_t word)
{
	uint32_t id = id_set_find(&objects->words, &(struct known_word){ process->pid, word });
	return id ? ((struct known_word *)id_set_at(&objects->words, id))->object : 0;
}

/* An rwlock and a condition variable of glibc each have two futexes, in one aligned pair. */
static uint64_t start_of(uint64_t word, struct waiting_function function)
{
	uint64_t pair = word & ~(uint64_t)7;
	if (!function.in_c_library)
		return word;
	if (function.kind == LOCK_RWLOCK)
		return pair - RWLOCK_PHASE_FUTEX * sizeof(uint32_t);
	return function.kind == LOCK_CONDITION ? pair : word;
}

/* Processes may map the same shared memory at different addresses. */
static void identify_if_shared(struct object *object)
{
	g_autoptr(GArray) mappings = proc_mappings(object->tid);
	for (guint i = 0; mappings && i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (!mapping->shared ||
		    object->address - mapping->start >= mapping->end - mapping->start)
			continue;
		object->shared = true;
		object->space = ~mapping->inode;
		object->position = object->address - mapping->start + mapping->offset;
	}
}

static void keep_what_names_it(const struct objects *objects, struct object *object,
			       const struct sighting *sighting)
{
	struct process *process = sighting->thread->process;
	struct heap_origin origin;
	if (address_space_locate_data(process->space, object->address, &object->variable))
		return;
	object->variable.module = NULL;
	if (heap_origin_find(process, object->address, sighting->time, &origin))
		object->made_at = origin.stack;
	if (objects->items.count <= MOST_WITH_FRAMES)
		object->frames = sighting->snapshot
					 ? frame_values_capture(process->space, sighting->snapshot)
					 : sleeper_frame_values(sighting->thread);
}

static uint32_t add_object(struct objects *objects, const struct sighting *sighting,
			   uint64_t address)
{
	pid_t pid = sighting->thread->process->pid;
	struct object object = { pid, address, sighting->thread->tid, address };
	if (!sighting->word || objects->words.count >= MOST_OBJECTS) {
		object.space = 0;
		object.position = sighting->stack;
		return id_set_intern(&objects->items, &object);
	}
	if (!sighting->is_private)
		identify_if_shared(&object);
	uint32_t count = objects->items.count, id = id_set_intern(&objects->items, &object);
	if (id > count)
		keep_what_names_it(objects, object_at(objects, id), sighting);
	id_set_intern(&objects->words, &(struct known_word){ pid, sighting->word, id });
	return id;
}

/* Each waiter may sleep on a word of its own, so the process or the stack identifies the lock. */
static uint32_t note_runtime_lock(struct objects *objects, const struct sighting *sighting,
				  const struct runtime_lock *lock)
{
	uint64_t which = lock->is_named_by_caller ? sighting->stack : g_str_hash(lock->name);
	struct object object = { .position = (uint64_t)sighting->thread->process->pid << 32 | which,
				 .tid = sighting->thread->tid,
				 .kind = LOCK_MUTEX,
				 .runtime_lock = lock };
	return id_set_intern(&objects->items, &object);
}

uint32_t objects_note(struct objects *objects, const struct sighting *sighting)
{
	struct waiting_function function = objects_waiting_function(objects, sighting->stack);
	if (runtime_lock_holds_up(function.runtime_lock))
		return note_runtime_lock(objects, sighting, function.runtime_lock);
	uint64_t address = start_of(sighting->word, function);
	uint32_t id = objects_find(objects, sighting->thread->process, sighting->word)
			      ?: add_object(objects, sighting, address);
	struct object *object = object_at(objects, id);
	if (function.kind && !object->kind) {
		object->kind = function.kind;
		object->has_glibc_layout = function.in_c_library;
	}
	/* A sample may have caught a signaller first, whose frames may give another name, or none.
	 */
	if (object->kind == LOCK_CONDITION && object->frames && !object->slept_on &&
	    !sighting->snapshot) {
		frame_values_free(object->frames);
		object->frames = sleeper_frame_values(sighting->thread);
	}
	object->has_many_waiters |= object->tid != sighting->thread->tid;
	object->tid = sighting->thread->tid;
	if (function.kind || !object->kind)
		object->address = address;
	object->word = sighting->word;
	return id;
}

void object_note_value(struct object *object, uint32_t value)
{
	object->readings++;
	for (int i = 0; value && i < COMMON_VALUES; i++) {
		if (object->values[i] && object->values[i] != value)
			continue;
		object->values[i] = value;
		object->common_readings++;
		break;
	}
}

/*
 * A lock's word has the same value or two, other than 0, whenever threads wait for it. That of a
 * barrier or a condition counts up, or is 0 as often as not.
 */
bool object_is_exclusive(const struct object *object)
{
	if (object->kind != LOCK_FUTEX)
		return object->kind == LOCK_MUTEX || object->kind == LOCK_RWLOCK ||
		       object->kind == LOCK_SPIN;
	return object->is_swapped ||
	       (object->has_many_waiters && object->fresh_waits >= LEAST_FRESH_WAITS &&
		object->common_readings > 0.7 * object->readings);
}

bool object_is_timer(const struct object *object)
{
	return object->slept_on && !object->slept_on_untimed && !object->has_many_waiters &&
	       !object->hits && !object_is_exclusive(object);
}

bool object_read(const struct object *object, struct object_state *state)
{
	uint32_t words[WORDS_READ] = { 0 };
	struct iovec to = { words, object->has_glibc_layout && object->kind != LOCK_SPIN
					   ? sizeof words
					   : sizeof *words };
	struct iovec from = { GSIZE_TO_POINTER(object->address), to.iov_len };
	if (process_vm_readv(object->tid, &to, 1, &from, 1, 0) <= 0)
		return false;
	*state = (struct object_state){ words[0] != 0, 0, words[0] };
	if (!object->has_glibc_layout)
		return true;
	if (object->kind == LOCK_SPIN)
		state->held = glibc_spin_lock_is_held(words[0]);
	if (object->kind == LOCK_MUTEX)
		state->owner = (pid_t)(words[MUTEX_OWNER] & FUTEX_TID_MASK);
	if (object->kind == LOCK_RWLOCK) {
		state->held = words[0] & ~RWLOCK_WRITE_PHASE;
		state->owner = (pid_t)(words[RWLOCK_WRITER] & FUTEX_TID_MASK);
	}
	return true;
}
