// Tells the guest library what a process of the server is doing. It is compiled against each build's own
// headers.
#include "postgres.h"

// PostgreSQL's headers need the one above first.
#include "executor/instrument.h"
#include "pgstat.h"
#include "storage/proc.h"

uint32 contend_wait_event(void) { return MyProc != NULL ? MyProc->wait_event_info : 0; }

void contend_name_wait_event(uint32 code, const char** type, const char** name) {
  *type = pgstat_get_wait_event_type(code);
  *name = pgstat_get_wait_event(code);
}

// In the order of Usage in board.hpp.
void contend_usage(uint64* usage) {
  usage[0] = pgBufferUsage.shared_blks_hit;
  usage[1] = pgBufferUsage.shared_blks_read;
  usage[2] = pgWalUsage.wal_records;
  usage[3] = pgWalUsage.wal_bytes;
}
