/*
 * Keeps the evidence from growing with the threads ever started. Once many have ended, a few of
 * each role stand in for the others: they take over their accounts, edges and companies.
 */
#ifndef METERS_LOCKS_ENDED_H
#define METERS_LOCKS_ENDED_H

#include "meters/locks/evidence.h"

/* The number of a new account. */
uint32_t ended_open_account(struct evidence *evidence, pid_t tid);
/* `stack` is the thread's last, which tells its role. STACK_EMPTY if the thread lives on. */
void ended_close_account(struct evidence *evidence, uint32_t number, uint32_t stack);
/* No look or sample that has yet to be judged may have a closed account. */
void ended_fold(struct evidence *evidence);

#endif
