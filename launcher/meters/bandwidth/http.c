#include "meters/bandwidth/http.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include "base/error.h"
#include "perf/access.h"

enum {
	TIMEOUT_MILLISECONDS = 2000,
	LARGEST_REPLY = 32 << 20,
};

#define FUNCTIONS(X) X(init) X(setopt) X(perform) X(getinfo) X(strerror) X(cleanup)
#define DECLARE(name) __typeof__(curl_easy_##name) *(name);
#define RESOLVE(name) found = found && (easy.name = dlsym(library, "curl_easy_" #name));

static struct {
	FUNCTIONS(DECLARE)
} easy;

struct http_client {
	CURL *handle;
	struct curl_slist headers;
};

/* With its thirty libraries, linking it would take ten times the rest of our start-up. */
bool http_load(GError **error)
{
	void *library = dlopen("libcurl.so.4", RTLD_LAZY);
	bool found = library;
	FUNCTIONS(RESOLVE)
	return found ||
	       FAIL(error, "it needs libcurl (%s)" REMEDY_FOLLOWS "sudo apt install libcurl4",
		    dlerror());
}

static size_t append_reply(char *bytes, size_t size, size_t count, void *data)
{
	GString *body = data;
	if (body->len + size * count > LARGEST_REPLY)
		return 0;
	g_string_append_len(body, bytes, (gssize)(size * count));
	return size * count;
}

struct http_client *http_client_new(const char *url, GError **error)
{
	if (!http_load(error))
		return NULL;
	struct http_client *client = g_new0(struct http_client, 1);
	client->handle = easy.init();
	client->headers.data = "Accept: application/json";
	easy.setopt(client->handle, CURLOPT_URL, url);
	easy.setopt(client->handle, CURLOPT_HTTPHEADER, &client->headers);
	easy.setopt(client->handle, CURLOPT_PROXY, "");
	easy.setopt(client->handle, CURLOPT_NOSIGNAL, 1L);
	easy.setopt(client->handle, CURLOPT_TIMEOUT_MS, (long)TIMEOUT_MILLISECONDS);
	easy.setopt(client->handle, CURLOPT_WRITEFUNCTION, append_reply);
	return client;
}

void http_client_free(struct http_client *client)
{
	easy.cleanup(client->handle);
	g_free(client);
}

static bool check_outcome(CURLcode outcome, long status, GError **error)
{
	switch (outcome) {
	case CURLE_OK:
		return status == 200 || FAIL(error, "it answered with HTTP status %ld", status);
	case CURLE_COULDNT_CONNECT:
		return FAIL(error, "cannot connect; start pcm-sensor-server there");
	case CURLE_OPERATION_TIMEDOUT:
		return FAIL(error, "no answer within %d s", TIMEOUT_MILLISECONDS / 1000);
	case CURLE_WRITE_ERROR:
		return FAIL(error, "its reply is larger than %d MiB", LARGEST_REPLY >> 20);
	default:
		return FAIL(error, "%s", easy.strerror(outcome));
	}
}

GString *http_get_json(struct http_client *client, GError **error)
{
	g_autoptr(GString) body = g_string_new(NULL);
	easy.setopt(client->handle, CURLOPT_WRITEDATA, body);
	CURLcode outcome = easy.perform(client->handle);
	long status = 0;
	easy.getinfo(client->handle, CURLINFO_RESPONSE_CODE, &status);
	return check_outcome(outcome, status, error) ? g_steal_pointer(&body) : NULL;
}
