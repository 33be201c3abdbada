// Tells the checker what a process of the server holds and awaits, and passes its errors on. Like
// server_state.c, it is compiled against each build's own headers. It may run in a critical section or after
// a crash, so it allocates nothing.
#include "postgres.h"

// PostgreSQL's headers need the one above first.
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/condition_variable.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "storage/proclist.h"
#include "tcop/tcopprot.h"

extern void contend_guest_report(const char* level, const char* state, const char* text);

enum { kLongestLine = 256 };

static void pass_on(ErrorData* error) {
  char text[2048];
  const int level = error->elevel;
  if (level < WARNING) return;
  snprintf(text, sizeof text, "%s", error->message != NULL ? error->message : "");
  contend_guest_report(level < ERROR    ? "WARNING"
                       : level == ERROR ? "ERROR"
                       : level == FATAL ? "FATAL"
                                        : "PANIC",
                       unpack_sql_state(error->sqlerrcode), text);
}

__attribute__((constructor)) static void hook_messages(void) { emit_log_hook = pass_on; }

volatile sig_atomic_t* contend_latch(void) { return MyLatch != NULL ? &MyLatch->is_set : NULL; }

// No other process can run, so none holds the queue's spinlock.
void contend_wake(ConditionVariable* awaited) {
  MyLatch->is_set = true;
  if (awaited != NULL && proclist_contains(&awaited->wakeup, MyProc - ProcGlobal->allProcs, cvWaitLink))
    proclist_delete(&awaited->wakeup, MyProc - ProcGlobal->allProcs, cvWaitLink);
}

void contend_buffer_pages(uintptr_t* begin, uintptr_t* size) {
  *begin = (uintptr_t)BufferBlocks;
  *size = BufferBlocks != NULL ? (uintptr_t)NBuffers * BLCKSZ : 0;
}

static void add_heavyweight_lock(StringInfo text, const LOCKTAG* tag, LOCKMODE mode) {
  appendStringInfo(text, "%s on ", GetLockmodeName(tag->locktag_lockmethodid, mode));
  DescribeLockTag(text, tag);
}

void contend_describe(char* role, char* statement, char* holds, char* awaits, int size) {
  StringInfoData held = {holds, 0, size, 0};
  StringInfoData awaited = {awaits, 0, size, 0};
  HASH_SEQ_STATUS scan;
  strlcpy(role, IsUnderPostmaster ? GetBackendTypeDesc(MyBackendType) : "postmaster", size);
  if (debug_query_string != NULL) strlcpy(statement, debug_query_string, size);
  if (MyProc == NULL || GetLockMethodLocalHash() == NULL) return;
  if (MyProc->waitLock != NULL) add_heavyweight_lock(&awaited, &MyProc->waitLock->tag, MyProc->waitLockMode);
  hash_seq_init(&scan, GetLockMethodLocalHash());
  for (const LOCALLOCK* local; (local = hash_seq_search(&scan)) != NULL;) {
    if (local->nLocks == 0 || size - held.len < kLongestLine) continue;
    add_heavyweight_lock(&held, &local->tag.lock, local->tag.mode);
    appendStringInfoChar(&held, '\n');
  }
}
