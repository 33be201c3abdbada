"""The `extend` axis."""
import json

from sweeping import settings, sweep


def test_each_release_extends_as_it_did(contend):
    releases = json.loads(contend("list", "releases", "--format", "json").stdout)["releases"]
    chosen = {release["name"]: release["extend"] for release in releases}
    assert [chosen[name] for name in ("pg9.5", "pg9.6", "pg14", "pg16", "pg19")] == [
        "one-page", "bulk", "bulk", "victims-first", "victims-first"]


def test_victims_first_beats_one_page_on_two_sockets(contend):
    result = sweep(contend, "extend", "--machine", "xeon-8354h-2s", "--clients", 36, "--repeats", 1,
                   "--warmup", "200ms", "--duration", "100ms", *settings("shared_buffers=4MB"))
    throughput = dict(zip(result["columns"], result["rows"][0]))
    assert throughput["victims-first"] > 1.5 * throughput["one-page"]
    assert all(point["per_transaction"]["buffer_writes"] > 20 for point in result["points"])


def test_a_long_bulk_extension_is_not_taken_for_a_livelock(contend):
    done = contend("check", "extend", "--variants", "bulk", "--scenario", "append", "--schedules", 3000)
    assert done.stdout.startswith("ok")
