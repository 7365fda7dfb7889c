#include "runtimes/folding.h"

#include "runtimes/runtimes.h"

struct folded_stack fold_frame(struct folded_stack caller, struct symbolizer *symbolizer,
			       location_t location, stack_pusher push, void *context)
{
	size_t count;
	const struct frame *frame = symbolizer_resolve(symbolizer, location, &count);
	if (frame->kind == FRAME_JIT && !g_str_equal(frame->name, "[anon]")) {
		uint32_t shown = push(context, caller.interpreter ? caller.function : caller.shown,
				      location);
		return (struct folded_stack){ shown, shown };
	}
	struct folded_stack stack = caller;
	struct module *module = symbolizer_module_of(symbolizer, location);
	const struct runtime *runtime = caller.function ? runtime_of_dispatch(frame->name) : NULL;
	if (!runtime)
		stack.shown = push(context, caller.shown, location);
	if (runtime && runtime->hides_own_callers && caller.shown == caller.function)
		stack.interpreter = module;
	else if (module != caller.interpreter)
		stack.interpreter = NULL;
	return stack;
}
