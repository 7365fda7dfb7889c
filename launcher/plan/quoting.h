/* Keeps the user's text text, in a shell. */
#ifndef PLAN_QUOTING_H
#define PLAN_QUOTING_H

/* The words, up to a NULL, as one line for a shell; only those that need it are quoted. */
char *quote_for_shell(const char *const *words);

#endif
