"""Mistakes that `contend check pg` must find in PostgreSQL 15, and the patches that make them.

A mistake is a list of edits. Each names a file under src/backend, a function, a regular expression whose
first match in that function is replaced, and the replacement.
"""
import difflib
import re

LWLOCK = "storage/lmgr/lwlock.c"
XLOG = "access/transam/xlog.c"
BUFMGR = "storage/buffer/bufmgr.c"
PROCARRAY = "storage/ipc/procarray.c"
LATCH = "storage/ipc/latch.c"


def without_call(file, function, call):
    return file, function, rf"\t{call}\([^;]*;", "\t(void) 0;"


MISTAKES = {
    # A waiter does not try the lock again after it has joined the queue.
    "no-second-try": [(LWLOCK, "LWLockAcquire", r"(?s)(QueueSelf.*?mustwait = )[^;]*", r"\1true")],
    # A process that leaves the queue after it has been woken does not allow the next wake-up.
    "no-release-ok": [without_call(LWLOCK, "LWLockDequeueSelf", "pg_atomic_fetch_or_u32")],
    # An inserter keeps the lock on the WAL buffers while it waits for older insertions.
    "held-mapping": [without_call(XLOG, "AdvanceXLInsertBuffer", "LWLockRelease"),
                     (XLOG, "AdvanceXLInsertBuffer", r"LWLockAcquire[^;]*;(\s*continue)", r"\1")],
    # WAL is written without waiting for the holder of the first insertion lock.
    "early-write": [(XLOG, "WaitXLogInsertionsToFinish", r"i = 0;", "i = 1;")],
    # The two partition locks are taken in no fixed order.
    "lock-order": [(BUFMGR, "BufferAlloc", r"Lock < new", "Lock != new")],
    # A victim is taken although somebody has pinned it meanwhile.
    "pinned-victim": [(BUFMGR, "BufferAlloc", r"\) == 1 &&", ") >= 1 &&")],
    # A transaction leaves the ProcArray under a shared lock.
    "shared-exit": [(PROCARRAY, "ProcArrayEndTransaction", r"LW_EXCLUSIVE", "LW_SHARED"),
                    without_call(PROCARRAY, "ProcArrayEndTransactionInternal", "Assert")],
    # A waiter says that it may be sleeping only after it has looked at its latch.
    "late-sleeper": [(LATCH, "WaitEventSetWait", r"set->latch->maybe_sleeping = true;", ""),
                     (LATCH, "WaitEventSetWait", r"\trc = ",
                      "\tif (set->latch) set->latch->maybe_sleeping = 1;\n\trc = ")],
}

# Those that the server's own later wake-ups would hide.
HIDDEN_MISTAKES = {
    # The end of a read is not broadcast, although that of a write is.
    "no-broadcast": [(BUFMGR, "TerminateBufferIO", r"\tConditionVariableBroadcast",
                      "\tif (!(set_flag_bits & BM_VALID)) ConditionVariableBroadcast")],
    # A worker never stops polling, so the server is never quiet.
    "busy-worker": [*MISTAKES["no-second-try"],
                    ("replication/logical/launcher.c", "ApplyLauncherMain", r"\tfor \(;;\)",
                     "\tfor (;; pg_usleep(10000)) CHECK_FOR_INTERRUPTS();\n\tfor (;;)")],
}

# version() returns a divisor of 0, and crashes inside a transaction block.
BAD_VERSION = [("utils/adt/version.c", "pgsql_version", r"\tPG_RETURN[^;]*;",
                "\textern bool IsTransactionBlock(void), IsUnderPostmaster;\n"
                "\tAssert(!IsUnderPostmaster || !IsTransactionBlock());\n"
                '\tPG_RETURN_TEXT_P(cstring_to_text("0"));')]


def patch_for(edits, read):
    """`read` returns the text of a file of the source."""
    before = {}
    after = {}
    for file, function, pattern, replacement in edits:
        path = "src/backend/" + file
        if path not in before:
            before[path] = after[path] = read(path)
        text = after[path]
        start = text.index(f"\n{function}(")
        end = text.index("\n}\n", start)
        body, count = re.subn(pattern, replacement, text[start:end], count=1)
        assert count == 1, (function, pattern)
        after[path] = text[:start] + body + text[end:]
    return "".join("".join(difflib.unified_diff(before[path].splitlines(True), after[path].splitlines(True),
                                                "a/" + path, "b/" + path)) for path in before)
