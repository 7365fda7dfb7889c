#include "base/list.h"

#include <glib.h>
#include <stdlib.h>

void *list_append(struct list *list, void *item)
{
	/* The array doubles whenever the length is a power of two, so no capacity is kept. */
	if (!(list->len & (list->len - 1)))
		list->items = g_renew(void *, list->items, MAX(2 * list->len, 1));
	return list->items[list->len++] = item;
}

void list_sort_by(struct list *list, int (*compare)(const void *, const void *))
{
	/* GLib promises a stable sort for its linked lists; qsort does not. */
	g_autoptr(GSList) sorted = NULL;
	for (unsigned i = list->len; i-- > 0;)
		sorted = g_slist_prepend(sorted, list->items[i]);
	sorted = g_slist_sort(sorted, compare);
	void **place = list->items;
	for (const GSList *link = sorted; link; link = link->next)
		*place++ = link->data;
}

void list_release(struct list *list)
{
	g_free(list->items);
	*list = (struct list){ 0 };
}
