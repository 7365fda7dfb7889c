#include "characterizer/base/channel.h"

struct tool_settings settings;
volatile struct board *board;

static const char *launcher_folder;
static int connection = -1;
static char buffer[1 << 16];
static size_t buffered;

static void disconnect(void)
{
	if (connection >= 0)
		VG_(close)(connection);
	connection = -1;
	buffered = 0;
}

static void connect_to_launcher(void)
{
	struct vki_sockaddr_un address = { .sun_family = VKI_AF_UNIX };
	VG_(snprintf)
	(address.sun_path, sizeof address.sun_path, "%s/" SOCKET_NAME, launcher_folder);
	SysRes made = VG_(do_syscall)(__NR_socket, VKI_AF_UNIX, VKI_SOCK_STREAM, 0, 0, 0, 0, 0, 0);
	if (sr_isError(made))
		return;
	connection = VG_(safe_fd)(sr_Res(made));
	if (sr_isError(VG_(do_syscall)(__NR_connect, connection, (UWord)&address, sizeof address, 0,
				       0, 0, 0, 0)))
		disconnect();
}

static void say_hello(void)
{
	struct hello_message hello = { .pid = VG_(getpid)(), .forked_from = settings.slot };
	connect_to_launcher();
	SEND(TOOL_HELLO, hello);
	channel_receive(&settings, sizeof settings);
}

static void *map_board(void)
{
	char path[PATH_BYTES];
	VG_(snprintf)(path, sizeof path, "%s/" BOARD_NAME, launcher_folder);
	int fd = VG_(fd_open)(path, VKI_O_RDWR, 0);
	if (fd < 0)
		return NULL;
	SysRes mapped = VG_(am_shared_mmap_file_float_valgrind)(
		VG_PGROUNDUP(sizeof *board), VKI_PROT_READ | VKI_PROT_WRITE, fd, 0);
	VG_(close)(fd);
	return sr_isError(mapped) ? NULL : (void *)sr_Res(mapped);
}

/* Gives a process that nobody listens to a board on which no window ever opens. */
static void run_unmeasured(void)
{
	disconnect();
	settings = (struct tool_settings){ 0 };
	board = map_tool_memory(sizeof *board);
	board->level = LEVEL_MARKS;
}

void channel_open(const char *folder)
{
	launcher_folder = folder;
	say_hello();
	board = map_board();
	if (!board || !settings.slot)
		run_unmeasured();
}

void channel_reopen(void)
{
	disconnect();
	say_hello();
	if (!settings.slot)
		run_unmeasured();
}

void channel_flush(void)
{
	for (size_t sent = 0; sent < buffered;) {
		SysRes result = VG_(do_syscall)(__NR_sendto, connection, (UWord)(buffer + sent),
						buffered - sent, VKI_MSG_NOSIGNAL, 0, 0, 0, 0);
		if (!sr_isError(result))
			sent += sr_Res(result);
		else if (sr_Err(result) != VKI_EINTR)
			disconnect();
	}
	buffered = 0;
}

void channel_send(enum message_type type, const void *payload, size_t size)
{
	struct message_header header = { .type = type, .size = size };
	if (buffered + sizeof header + size > sizeof buffer)
		channel_flush();
	VG_(memcpy)(buffer + buffered, &header, sizeof header);
	VG_(memcpy)(buffer + buffered + sizeof header, payload, size);
	buffered += sizeof header + size;
}

void channel_receive(void *answer, size_t size)
{
	channel_flush();
	for (size_t received = 0; received < size && connection >= 0;) {
		int count = VG_(read)(connection, (char *)answer + received, size - received);
		if (count > 0)
			received += count;
		else if (count != -VKI_EINTR)
			disconnect();
	}
	if (connection < 0)
		VG_(memset)(answer, 0, size);
}
