#include "characterizer/control/operations.h"

enum {
	/* Fewer reports in a pause are sums of the window's work. The launcher has the same limit.
	 */
	FEWEST_RUNNING_REPORTS = 20
};

static void end_pause(struct operations *own)
{
	*(own->pause_reports < FEWEST_RUNNING_REPORTS ? &own->kept : &own->left_out) +=
		own->in_pause;
	own->in_pause = own->pause_reports = 0;
}

void operations_add(struct operations *own, uint64_t count, bool is_inside, uint32_t generation)
{
	if (is_inside || generation != own->generation)
		end_pause(own);
	own->generation = generation;
	own->reports_inside |= is_inside && count;
	own->reports_after_opening |= (is_inside || generation) && count;
	own->pause_reports += !is_inside && generation;
	*(is_inside ? &own->kept : generation ? &own->in_pause : &own->left_out) += count;
}

void operations_make_warm_up(struct operations *own)
{
	*own = (struct operations){ .left_out = own->kept + own->left_out + own->in_pause };
}

uint64_t operations_counted(struct operations *own)
{
	end_pause(own);
	return own->kept + (own->reports_inside ? 0 : own->left_out);
}
