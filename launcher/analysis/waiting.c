#include "analysis/waiting.h"

#include "analysis/growth.h"

enum wait {
	WAIT_UNKNOWN,
	WAIT_JOIN,
	WAIT_BARRIER,
	WAIT_LOCK,
	WAIT_COUNT,
};

struct sign {
	const char *part;
	enum wait wait;
};

/* Parts of names. The first row that matches counts. */
static const struct sign signs[] = {
	{ "pthread_join", WAIT_JOIN },
	{ "pthread_clockjoin", WAIT_JOIN },
	{ "thrd_join", WAIT_JOIN },
	{ "waitpid", WAIT_JOIN },
	{ "wait4", WAIT_JOIN },
	{ "pthread_barrier_wait", WAIT_BARRIER },
	{ "std::barrier", WAIT_BARRIER },
	{ "Barrier::wait", WAIT_BARRIER },
	{ "GOMP_critical", WAIT_LOCK },
	{ "GOMP_atomic", WAIT_LOCK },
	{ "GOMP_ordered", WAIT_LOCK },
	{ "omp_set_", WAIT_LOCK },
	{ "__kmpc_critical", WAIT_LOCK },
	{ "GOMP_barrier", WAIT_BARRIER },
	{ "gomp_barrier_wait", WAIT_BARRIER },
	{ "gomp_team_barrier_wait", WAIT_BARRIER },
	{ "__kmp_barrier", WAIT_BARRIER },
	{ "__kmpc_barrier", WAIT_BARRIER },
	{ "__kmp_fork_barrier", WAIT_BARRIER },
	{ "__kmp_join_barrier", WAIT_BARRIER },
	{ "MPI_Barrier", WAIT_BARRIER },
};

static enum wait sign_in(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
		if (strstr(name, signs[i].part))
			return signs[i].wait;
	}
	return WAIT_UNKNOWN;
}

/* The C library, a language's runtime or the kernel, judged by the name alone. */
static bool is_plumbing(const struct frame *frame)
{
	static const char *const prefixes[] = {
		"_",	    "[",	"pthread_", "futex", "lll_",	   "sem_",
		"do_futex", "syscall",	"libc.",    "libc-", "libpthread", "libstdc++",
		"libgomp",  "GOMP_",	"gomp_",    "omp_",  "std::",	   "void std::",
		"core::",   "runtime.", "sync.",    "mtx_",  "cnd_",	   "parking_lot",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		if (g_str_has_prefix(frame->name, prefixes[i]))
			return true;
	}
	return frame->kind == FRAME_KERNEL;
}

/* What is known of the stack that ends at a node. */
struct stack {
	enum wait wait;
	uint32_t owner; /* the innermost node that is not plumbing, or the root */
	uint32_t call;	/* the node that it called */
	bool under_openmp;
	bool in_parallel_region; /* the program's own code runs under OpenMP's */
};

/*
 * Distributions strip libgomp. Around a parallel region it can only wait for the team or for work;
 * within one, nameless code may as well be a critical section.
 */
static enum wait wait_of(const struct stack *stack)
{
	bool between_regions = stack->under_openmp && !stack->in_parallel_region;
	return stack->wait == WAIT_UNKNOWN && between_regions ? WAIT_BARRIER : stack->wait;
}

static struct stack *classify(const struct call_tree *tree)
{
	struct stack *stacks = g_new0(struct stack, call_tree_node_count(tree));
	for (uint32_t i = 1; i < call_tree_node_count(tree); i++) {
		struct call_node node = call_tree_node(tree, i);
		struct stack *stack = &stacks[i];
		*stack = stacks[node.parent];
		if (node.frame.kind == FRAME_KERNEL)
			continue;
		if (stack->wait == WAIT_UNKNOWN)
			stack->wait = sign_in(node.frame.name);
		if (!is_plumbing(&node.frame))
			*stack = (struct stack){ stack->wait, i, 0, stack->under_openmp,
						 stack->under_openmp };
		else if (!stack->call)
			stack->call = i;
		stack->under_openmp |= g_str_has_prefix(node.frame.name, "libgomp") ||
				       g_str_has_prefix(node.frame.name, "GOMP_parallel");
	}
	return stacks;
}

struct peer_waits waiting_for_peers(const struct call_tree *tree)
{
	if (!tree || !(call_tree_total(tree) > 0))
		return (struct peer_waits){ 0 };
	g_autofree struct stack *stacks = classify(tree);
	double weights[WAIT_COUNT] = { 0 };
	for (uint32_t i = 1; i < call_tree_node_count(tree); i++)
		weights[wait_of(&stacks[i])] += call_tree_node(tree, i).self;
	double total = call_tree_total(tree);
	return (struct peer_waits){ weights[WAIT_JOIN] / total, weights[WAIT_BARRIER] / total };
}

/* A tree two deep, of the owners of the waits that hold work up, and what each called. */
static struct call_tree *owners_and_calls(const struct call_tree *waits)
{
	g_autofree struct stack *stacks = classify(waits);
	struct call_tree *owners = call_tree_new();
	for (uint32_t i = 1; i < call_tree_node_count(waits); i++) {
		enum wait wait = wait_of(&stacks[i]);
		double weight = call_tree_node(waits, i).self;
		if (!(weight > 0) || wait == WAIT_JOIN || wait == WAIT_BARRIER)
			continue;
		const uint32_t path[] = { stacks[i].owner, stacks[i].call };
		uint32_t node = CALL_TREE_ROOT;
		for (size_t step = 0; step < G_N_ELEMENTS(path); step++) {
			if (!path[step])
				continue;
			struct frame frame = call_tree_node(waits, path[step]).frame;
			/* The library's call counts as one, whichever of its lines waited. */
			if (step)
				frame = (struct frame){ frame.name };
			node = call_tree_child(owners, node, call_tree_frame(owners, &frame));
		}
		if (node != CALL_TREE_ROOT)
			call_tree_add(owners, node, weight);
	}
	return owners;
}

void waiting_describe_worst(struct blocked_place *place, const struct call_tree *waits)
{
	if (!waits)
		return;
	g_autoptr(CallTree) owners = owners_and_calls(waits);
	struct call_node worst = { 0 };
	for (uint32_t i = 1; i < call_tree_node_count(owners); i++) {
		if (call_tree_node(owners, i).self > worst.self)
			worst = call_tree_node(owners, i);
	}
	if (!(worst.self > 0))
		return;
	bool has_call = worst.parent != CALL_TREE_ROOT;
	struct frame owner = has_call ? call_tree_node(owners, worst.parent).frame : worst.frame;
	code_place_set(&place->place, owner.name, owner.file, owner.line);
	text_set(&place->call, has_call ? worst.frame.name : NULL);
	place->share = worst.self / call_tree_total(owners);
}

static int longest_blocked_first(const void *a, const void *b)
{
	double difference = (*(struct run_thread *const *)b)->blocked -
			    (*(struct run_thread *const *)a)->blocked;
	return (difference > 0) - (difference < 0);
}

GPtrArray *waiting_coordinators(const struct run *run, int workers)
{
	GPtrArray *mains = g_ptr_array_new();
	double surplus = fmax(run->threads_seen, 0) - workers;
	FOR_EACH(thread, run->threads) {
		if (thread->idle)
			surplus--;
		else if (thread->tid == thread->pid && thread->blocked > 0)
			g_ptr_array_add(mains, thread);
	}
	g_ptr_array_sort(mains, longest_blocked_first);
	g_ptr_array_set_size(mains, (int)CLAMP(surplus, 0, mains->len));
	return mains;
}

double waiting_of_coordinators(const struct run *run, int threads)
{
	g_autoptr(GPtrArray) coordinators = waiting_coordinators(run, threads);
	double seconds = 0;
	for (guint i = 0; i < coordinators->len; i++)
		seconds += ((const struct run_thread *)coordinators->pdata[i])->blocked;
	return seconds;
}
