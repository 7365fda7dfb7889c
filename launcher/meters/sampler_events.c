#include "meters/sampler_events.h"

#include <errno.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum order {
	ORDER_DISABLE,
	ORDER_ENABLE,
	ORDER_COUNT_LOSSES,
};

/* A child that has a batch of events open, until its socket closes. */
struct keeper {
	pid_t pid;
	int socket;
};

struct sampler_events {
	GArray *own; /* of struct sampler_event */
	GArray *keepers;
	size_t batch_size;
};

static void close_event(void *event)
{
	close(((struct sampler_event *)event)->fd);
}

struct sampler_events *sampler_events_new(unsigned rings)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	struct sampler_events *events = g_new(struct sampler_events, 1);
	/* The rest is for counters, binaries and files in /proc. */
	*events = (struct sampler_events){ g_array_new(false, false, sizeof(struct sampler_event)),
					   g_array_new(false, false, sizeof(struct keeper)),
					   (limit.rlim_cur - MIN(rings, limit.rlim_cur)) / 3 };
	g_array_set_clear_func(events->own, close_event);
	return events;
}

void sampler_events_free(struct sampler_events *events)
{
	g_array_unref(events->own);
	/* Closing events is slow, so all keepers do it at once. */
	for (guint i = 0; i < events->keepers->len; i++)
		close(g_array_index(events->keepers, struct keeper, i).socket);
	for (guint i = 0; i < events->keepers->len; i++)
		waitpid(g_array_index(events->keepers, struct keeper, i).pid, NULL, 0);
	g_array_unref(events->keepers);
	g_free(events);
}

/* Before Linux 6.0 a read gives only the count. */
static uint64_t lost_by(const struct sampler_event *event)
{
	struct {
		uint64_t count, lost;
	} values = { 0 };
	if (read(event->fd, &values, sizeof values) < 0)
		return 0;
	return event->period_without_room ? values.count / event->period_without_room : values.lost;
}

static struct sample_losses carry_out(const GArray *batch, enum order order)
{
	struct sample_losses losses = { 0 };
	for (guint i = 0; i < batch->len; i++) {
		const struct sampler_event *event = &g_array_index(batch, struct sampler_event, i);
		if (event->samples && order == ORDER_COUNT_LOSSES) {
			uint64_t lost = lost_by(event);
			losses.all += lost;
			losses.outside_affinity += event->outside_affinity ? lost : 0;
		} else if (event->samples) {
			ioctl(event->fd,
			      order == ORDER_ENABLE ? PERF_EVENT_IOC_ENABLE
						    : PERF_EVENT_IOC_DISABLE,
			      0);
		}
	}
	return losses;
}

static void close_all_but(const GArray *batch, int socket)
{
	int highest = socket;
	for (guint i = 0; i < batch->len; i++)
		highest = MAX(highest, g_array_index(batch, struct sampler_event, i).fd);
	g_autofree bool *kept = g_new0(bool, highest + 1);
	kept[socket] = true;
	for (guint i = 0; i < batch->len; i++)
		kept[g_array_index(batch, struct sampler_event, i).fd] = true;
	for (int fd = 0; fd < highest; fd++) {
		if (!kept[fd])
			close(fd);
	}
	closefrom(highest + 1);
}

/* A keeper is out of reach of Ctrl-C, and holds no pipe that somebody waits to see closed. */
G_GNUC_NORETURN static void keep(const GArray *batch, int socket)
{
	setsid();
	close_all_but(batch, socket);
	for (enum order order; TEMP_FAILURE_RETRY(read(socket, &order, sizeof order)) > 0;) {
		struct sample_losses losses = carry_out(batch, order);
		send(socket, &losses, sizeof losses, MSG_NOSIGNAL);
	}
	_exit(0);
}

static bool hand_to_keeper(struct sampler_events *events)
{
	int sockets[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
		return false;
	struct keeper keeper = { fork(), sockets[0] };
	if (keeper.pid == 0)
		keep(events->own, sockets[1]);
	close(sockets[1]);
	if (keeper.pid < 0) {
		close(keeper.socket);
		/* With a higher limit on open files, no process would have been needed. */
		errno = EMFILE;
		return false;
	}
	g_array_append_val(events->keepers, keeper);
	g_array_set_size(events->own, 0);
	return true;
}

bool sampler_events_add(struct sampler_events *events, struct sampler_event event)
{
	g_array_append_val(events->own, event);
	return events->own->len < events->batch_size || hand_to_keeper(events);
}

static struct sample_losses order_all(const struct sampler_events *events, enum order order)
{
	const struct keeper *keepers = (struct keeper *)events->keepers->data;
	for (guint i = 0; i < events->keepers->len; i++)
		send(keepers[i].socket, &order, sizeof order, MSG_NOSIGNAL);
	struct sample_losses sum = carry_out(events->own, order);
	for (guint i = 0; i < events->keepers->len; i++) {
		struct sample_losses part;
		if (TEMP_FAILURE_RETRY(read(keepers[i].socket, &part, sizeof part)) != sizeof part)
			continue;
		sum.all += part.all;
		sum.outside_affinity += part.outside_affinity;
	}
	return sum;
}

void sampler_events_switch(const struct sampler_events *events, bool on)
{
	order_all(events, on ? ORDER_ENABLE : ORDER_DISABLE);
}

struct sample_losses sampler_events_losses(const struct sampler_events *events)
{
	return order_all(events, ORDER_COUNT_LOSSES);
}
