/* Growing arrays of pointers that keep the type of their items. A zeroed list is empty. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

struct list {
	void **items;
	unsigned len;
};

/* Defines `struct NAME_list`. The functions below take its member `any`. */
#define DEFINE_LIST(name, item_type)                                                               \
	struct name##_list {                                                                       \
		union {                                                                            \
			struct {                                                                   \
				item_type **items;                                                 \
				unsigned len;                                                      \
			};                                                                         \
			struct list any;                                                           \
		};                                                                                 \
	}

DEFINE_LIST(text, char);

/* Declares `item`, and runs the statement for each. `break` and `continue` work as usual. */
#define FOR_EACH(item, list)                                                                       \
	for (__typeof__(**(list).items) **item##_at = (list).items, *item; /* NOLINT */            \
	     item##_at && item##_at < (list).items + (list).len && ((item) = *item##_at, 1);       \
	     item##_at++)

/* Appends an item of the list's own type, and returns it. */
#define list_add(list, item)                                                                       \
	((__typeof__(*(list)->items))list_append(&(list)->any,                                     \
						 (__typeof__(*(list)->items)){ item }))
/* Equal items keep their order. `compare` takes two items. */
#define list_sort(list, compare)                                                                   \
	((void)sizeof((compare)(*(list)->items, *(list)->items)),                                  \
	 list_sort_by(&(list)->any, (int (*)(const void *, const void *))(compare)))

void *list_append(struct list *list, void *item);
void list_sort_by(struct list *list, int (*compare)(const void *, const void *));
/* Empties a list that borrows its items. */
void list_release(struct list *list);

#endif
