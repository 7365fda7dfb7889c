/* Intel's pcm-sensor-server: the difference of two cumulative readings. */
#include "base/error.h"
#include "base/pattern.h"
#include "meters/bandwidth/http.h"
#include "meters/bandwidth/pcm_reading.h"
#include "meters/bandwidth/source.h"

#define DEFAULT_URL "http://localhost:9738"

struct server {
	char *url;
	struct http_client *client;
	struct pcm_reading *last, *sum;
};

/* Only the root is cumulative; people paste the address of the page that they have open. */
static char *root_url(const char *typed)
{
	g_autoptr(Pattern) page =
		pattern_compile("(/(persecond|metrics|dashboard)(/\\w*)?)?/*$", NULL);
	size_t length = pattern_search(page, typed, -1) ? *pattern_span(page, 0) : strlen(typed);
	g_autofree char *root = g_strndup(typed, length);
	bool has_scheme = g_ascii_strncasecmp(root, "http://", strlen("http://")) == 0 ||
			  g_ascii_strncasecmp(root, "https://", strlen("https://")) == 0;
	return g_strconcat(has_scheme ? "" : "http://", root, "/", NULL);
}

static void *start(const struct meter_context *context, bool asked G_GNUC_UNUSED, GError **error)
{
	const char *typed = context->settings->pcm_url;
	g_autofree char *url = root_url(typed ? typed : DEFAULT_URL);
	struct http_client *client = http_client_new(url, error);
	if (!client)
		return NULL;
	struct server *server = g_new(struct server, 1);
	*server = (struct server){ g_steal_pointer(&url), client };
	return server;
}

static bool read_server(void *state, bool ends_interval, GError **error)
{
	struct server *server = state;
	g_autoptr(PcmReading) before = g_steal_pointer(&server->last);
	g_autoptr(GString) body = http_get_json(server->client, error);
	server->last = body ? pcm_reading_parse(body->str, body->len, error) : NULL;
	if (server->last && (!ends_interval || !before ||
			     pcm_reading_accumulate(&server->sum, before, server->last, error)))
		return true;
	g_prefix_error(error, "%s: ", server->url);
	return false;
}

static bool take(void *state, struct traffic *traffic, GError **error)
{
	struct server *server = state;
	const struct pcm_reading *sum = traffic->pcm = g_steal_pointer(&server->sum);
	if (sum) {
		traffic->seconds = sum->seconds;
		traffic->bytes[TRAFFIC_READ] = sum->counts.dram_read;
		traffic->bytes[TRAFFIC_WRITE] = sum->counts.dram_write;
	}
	traffic->bias =
		"DRAM traffic of the server's machine, other processes and devices included";
	return traffic->seconds > 0 || FAIL(error, "%s: its clock stands still", server->url);
}

static void stop(void *state)
{
	struct server *server = state;
	http_client_free(server->client);
	pcm_reading_free(server->last);
	pcm_reading_free(server->sum);
	g_free(server->url);
	g_free(server);
}

const struct bandwidth_source pcm_source = {
	.kind = BANDWIDTH_PCM,
	.whole_socket = true,
	.start = start,
	.read = read_server,
	.take = take,
	.stop = stop,
};
