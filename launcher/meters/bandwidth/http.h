/* GET requests to one server, through libcurl, which is loaded when first needed. */
#ifndef METERS_BANDWIDTH_HTTP_H
#define METERS_BANDWIDTH_HTTP_H

#include <glib.h>
#include <stdbool.h>

/* Whether libcurl can be loaded. */
bool http_load(GError **error);

struct http_client;

/* Connects to nothing yet. It never uses a proxy or follows a redirection. */
struct http_client *http_client_new(const char *url, GError **error);
void http_client_free(struct http_client *client);

/* The body of a 200 reply to a request for JSON. It gives up after two seconds. */
GString *http_get_json(struct http_client *client, GError **error);

#endif
