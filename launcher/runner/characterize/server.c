#include "runner/characterize/server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/error.h"
#include "target/code.h"
#include "target/interrupts.h"
#include "target/leftovers.h"

enum {
	READ_SIZE = 256 << 10,
	/* A process that outlives the target may never fall silent. */
	STRAGGLER_MICROSECONDS = 2 * G_USEC_PER_SEC,
	STRAGGLER_POLL_MILLISECONDS = 50,
	MOST_POLLS_AT_END = 4096,
};

struct connection {
	int fd;
	GByteArray *unread;
	struct reporter reporter; /* its slot is 0 until it has said hello */
	struct matches matches;
};

static void free_connection(void *pointer)
{
	struct connection *connection = pointer;
	close(connection->fd);
	g_byte_array_unref(connection->unread);
	reporter_clear(&connection->reporter);
	g_free(connection);
}

static bool watch(const struct server *server, int fd, struct connection *connection)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = connection };
	return epoll_ctl(server->fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

static bool map_board(struct server *server)
{
	g_autofree char *path = g_build_filename(server->folder, BOARD_NAME, NULL);
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return false;
	void *board = ftruncate(fd, sizeof(struct board)) == 0
			      ? mmap(NULL, sizeof(struct board), PROT_READ | PROT_WRITE, MAP_SHARED,
				     fd, 0)
			      : MAP_FAILED;
	close(fd);
	server->board = board == MAP_FAILED ? NULL : board;
	return server->board;
}

static bool start_listening(struct server *server)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	if (g_snprintf(address.sun_path, sizeof address.sun_path, "%s/" SOCKET_NAME,
		       server->folder) >= (int)sizeof address.sun_path) {
		errno = ENAMETOOLONG;
		return false;
	}
	server->fd = epoll_create1(EPOLL_CLOEXEC);
	server->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	return bind(server->listener, (struct sockaddr *)&address, sizeof address) == 0 &&
	       listen(server->listener, SOMAXCONN) == 0 && watch(server, server->listener, NULL);
}

struct server *server_new(struct symbolizer *symbolizer, const struct settings *settings,
			  const struct tool_settings *for_tool, enum level level, GError **error)
{
	char *folder = temporary_folder_make(error);
	if (!folder)
		return NULL;
	g_autoptr(Server) server = g_new(struct server, 1);
	*server = (struct server){
		.lost_slots = g_array_new(false, false, sizeof(uint32_t)),
		.folder = folder,
		.fd = -1,
		.listener = -1,
		.findings = findings_new(symbolizer),
		.orders = orders_new(settings),
		.settings = *for_tool,
		.connections = g_ptr_array_new_with_free_func(free_connection),
		.executing = g_hash_table_new(NULL, NULL),
		.code = code_new(symbolizer),
	};
	if (!map_board(server) || !start_listening(server)) {
		(void)FAIL(error,
			   "cannot listen for Valgrind in %s: %s; set TMPDIR to another folder",
			   server->folder, g_strerror(errno));
		return NULL;
	}
	server->board->level = level;
	return g_steal_pointer(&server);
}

void server_free(struct server *server)
{
	g_ptr_array_unref(server->connections);
	g_array_unref(server->lost_slots);
	if (server->listener >= 0)
		close(server->listener);
	if (server->fd >= 0)
		close(server->fd);
	if (server->board)
		munmap(server->board, sizeof *server->board);
	temporary_folder_remove(server->folder);
	findings_free(server->findings);
	orders_free(server->orders);
	g_hash_table_unref(server->executing);
	code_free(server->code);
	g_free(server->folder);
	g_free(server);
}

/* The tool is waiting for the answer, so this blocks only briefly. */
static bool answer(const struct connection *connection, const void *bytes, size_t size)
{
	for (size_t sent = 0; sent < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(send(connection->fd, (const char *)bytes + sent,
							size - sent, MSG_NOSIGNAL));
		if (count < 0)
			return false;
		sent += count;
	}
	return true;
}

static bool greet(struct server *server, struct connection *connection,
		  const struct hello_message *hello)
{
	struct tool_settings settings = server->settings;
	const struct found_process *before_exec = NULL;
	if (!hello->forked_from)
		g_hash_table_steal_extended(server->executing, GUINT_TO_POINTER(hello->pid), NULL,
					    (void **)&before_exec);
	if (before_exec) {
		settings.slot = before_exec->slot;
		settings.mark_depth = before_exec->totals.mark_depth;
	} else if (server->last_slot + 1 < MAX_PROCESSES &&
		   hello->forked_from <= server->last_slot) {
		settings.slot = ++server->last_slot;
		settings.mark_depth = server->greeted ? 0 : settings.mark_depth;
		server->board->processes[settings.slot].parent = hello->forked_from;
	} else {
		return false;
	}
	server->greeted++;
	reporter_init(&connection->reporter, server->findings, (int)hello->pid, settings.slot);
	return answer(connection, &settings, sizeof settings);
}

/* After an exec that failed, the same program reports again. */
static void expect_exec(struct server *server, const struct reporter *reporter)
{
	const GPtrArray *processes = server->findings->processes;
	struct found_process *process = processes->pdata[processes->len - 1];
	if (process->totals.before_exec)
		g_hash_table_insert(server->executing, GINT_TO_POINTER(reporter->pid), process);
	else
		g_hash_table_remove(server->executing, GINT_TO_POINTER(reporter->pid));
}

static struct module *open_module(struct server *server, const struct reporter *reporter,
				  const struct mapping_message *message, int *fd)
{
	struct mapping mapping = { message->start, message->end, message->offset,
				   message->inode, true,	 (char *)message->path };
	*fd = code_open_mapped_file(server->code, reporter->pid, &mapping);
	return code_module(server->code, &(struct process){ .pid = reporter->pid }, &mapping);
}

static bool give_orders(struct server *server, struct connection *connection,
			const struct mapping_message *mapping)
{
	struct reporter *reporter = &connection->reporter;
	int fd;
	struct module *module = open_module(server, reporter, mapping, &fd);
	address_space_map(reporter->space, mapping->start, mapping->end, mapping->offset, module);
	g_autoptr(GArray) orders = fd < 0 ? g_array_new(false, false, sizeof(struct hook_order))
					  : orders_for_mapping(server->orders, module, fd, mapping,
							       &connection->matches);
	if (mapping->at_startup && server->greeted == 1 &&
	    server->settings.opener == OPENED_BY_MARKERS &&
	    orders_saw_markers(server->orders, module))
		server->board->level = MAX(server->board->level, LEVEL_REGIONS);
	g_array_append_vals(orders, &(struct hook_order){ .kind = TOOL_HOOK_NONE }, 1);
	return answer(connection, orders->data, orders->len * sizeof(struct hook_order));
}

static bool take_message(struct server *server, struct connection *connection, uint32_t type,
			 const uint8_t *payload, size_t size)
{
	struct reporter *reporter = &connection->reporter;
	if (!reporter->slot) {
		struct hello_message hello;
		return type == TOOL_HELLO && size == sizeof hello &&
		       greet(server, connection, memcpy(&hello, payload, size));
	}
	if (type == TOOL_MAPPING) {
		struct mapping_message mapping = { 0 };
		memcpy(&mapping, payload, MIN(size, sizeof mapping - 1));
		return mapping.start < mapping.end && mapping.path[0] == '/' &&
		       give_orders(server, connection, &mapping);
	}
	if (type == TOOL_OUTPUT) {
		server->read_output(server->context);
		return answer(connection, "", 1);
	}
	if (!findings_take(server->findings, reporter, type, payload, size))
		return false;
	if (type == TOOL_PROCESS)
		expect_exec(server, reporter);
	return true;
}

/* Returns false if the connection is of no more use. */
static bool receive(struct server *server, struct connection *connection)
{
	static uint8_t chunk[READ_SIZE];
	ssize_t count = TEMP_FAILURE_RETRY(recv(connection->fd, chunk, sizeof chunk, MSG_DONTWAIT));
	if (count <= 0)
		return count < 0 && errno == EAGAIN;
	GByteArray *unread = g_byte_array_append(connection->unread, chunk, count);
	struct message_header header;
	size_t taken = 0;
	for (; unread->len - taken >= sizeof header; taken += sizeof header + header.size) {
		memcpy(&header, unread->data + taken, sizeof header);
		if (header.size > unread->len - taken - sizeof header)
			break;
		if (!take_message(server, connection, header.type,
				  unread->data + taken + sizeof header, header.size))
			return false;
	}
	g_byte_array_remove_range(unread, 0, taken);
	return true;
}

static void hang_up(struct server *server, struct connection *connection)
{
	const struct reporter *reporter = &connection->reporter;
	if (reporter->slot && !reporter->has_reported) {
		server->board->processes[reporter->slot].inside = false;
		g_array_append_val(server->lost_slots, reporter->slot);
	}
	g_ptr_array_remove_fast(server->connections, connection);
}

static void accept_connection(struct server *server)
{
	int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
	if (fd < 0)
		return;
	struct connection *connection = g_new(struct connection, 1);
	*connection = (struct connection){ fd, g_byte_array_new() };
	g_ptr_array_add(server->connections, connection);
	if (!watch(server, fd, connection))
		hang_up(server, connection);
}

bool server_serve(struct server *server)
{
	struct epoll_event events[64];
	int count = epoll_wait(server->fd, events, G_N_ELEMENTS(events), 0);
	for (int i = 0; i < count; i++) {
		if (!events[i].data.ptr)
			accept_connection(server);
		else if (!receive(server, events[i].data.ptr))
			hang_up(server, events[i].data.ptr);
	}
	return count > 0;
}

/* The ID comes from the kernel, not from the peer, whose open connection shows that it lives. */
static void kill_peer(const struct connection *connection)
{
	struct ucred peer;
	socklen_t size = sizeof peer;
	if (getsockopt(connection->fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid > 0)
		kill(peer.pid, SIGKILL);
}

static bool was_measured(const struct server *server, uint32_t slot)
{
	return server->board->processes[slot].measured == 1 + server->board->level;
}

/* Counts the processes that took part in the window, and are still running or between two programs.
 */
static guint count_awaited(const struct server *server)
{
	guint count = 0;
	for (guint i = 0; i < server->connections->len; i++) {
		const struct connection *connection = server->connections->pdata[i];
		count += !connection->reporter.has_reported &&
			 was_measured(server, connection->reporter.slot);
	}
	g_autoptr(GList) executing = g_hash_table_get_values(server->executing);
	for (const GList *each = executing; each; each = each->next)
		count += was_measured(server, ((const struct found_process *)each->data)->slot);
	return count;
}

/* A target's helper processes, such as MPI's daemon, end when they see that the target has. */
static void await_stragglers(struct server *server)
{
	gint64 deadline = g_get_monotonic_time() + STRAGGLER_MICROSECONDS;
	while (count_awaited(server) && g_get_monotonic_time() < deadline && !interrupts_seen()) {
		poll(&(struct pollfd){ server->fd, POLLIN }, 1, STRAGGLER_POLL_MILLISECONDS);
		server_serve(server);
	}
}

void server_finish(struct server *server, bool kills)
{
	for (int polls = 0; polls < MOST_POLLS_AT_END && server_serve(server); polls++)
		;
	if (!kills)
		await_stragglers(server);
	for (guint i = 0; kills && i < server->connections->len; i++)
		kill_peer(server->connections->pdata[i]);
	server->unreported = count_awaited(server) + (server->last_slot + 1 == MAX_PROCESSES);
	for (guint i = 0; i < server->lost_slots->len; i++)
		server->unreported +=
			was_measured(server, g_array_index(server->lost_slots, uint32_t, i));
	while (server->connections->len)
		hang_up(server, server->connections->pdata[0]);
	findings_keep_window(server->findings, server->board, server->settings.keep_last);
}
