"""What the sample batch's agents print and write."""

from paneward.core.snapshot import Detail

_DOT, _DIM, _BOLD, _END = "\x1b[32m●\x1b[0m", "\x1b[2m", "\x1b[1m", "\x1b[0m"
_RULE = f"{_DIM}{'─' * 120}{_END}"

WORKING = f"""\
● I'll add the limiter as middleware, so that every route gets it.

{_DOT} {_BOLD}Read{_END}(src/api/middleware.py)
  {_DIM}└ Read 84 lines{_END}

{_DOT} {_BOLD}Update{_END}(src/api/middleware.py)
  {_DIM}└ Added 6 lines, removed 1{_END}
    {_DIM}41{_END}   async def __call__(self, request):
    {_DIM}42{_END} \x1b[31m-     return await self.app(request){_END}
    {_DIM}42{_END} \x1b[32m+     bucket = self.buckets[request.session.user_id]{_END}
    {_DIM}43{_END} \x1b[32m+     if not bucket.take():{_END}
    {_DIM}44{_END} \x1b[32m+         return too_many(retry_after=bucket.refills_in){_END}
    {_DIM}45{_END} \x1b[32m+     return await self.app(request){_END}

{_DOT} {_BOLD}Bash{_END}(pytest tests/api -q)
  {_DIM}└{_END} \x1b[32m38 passed{_END} in 4.21s

● The limits hold. Next is the Retry-After header.




\x1b[33m* Writing tests…{_END} {_DIM}(2m 14s · esc to interrupt){_END}
"""

STALLED = """\
● Bash(npm run migrate -- --to 0042)
  └ Running 0041_add_order_index … done
    Running 0042_split_addresses …
    Waiting for a lock on table "orders"
* Running… (11m 02s · esc to interrupt)"""

QUESTION = f"""\
{"─" * 120}
 Bash command
 rm -rf node_modules && npm install
 Do you want to proceed?
 > 1. Yes
   2. Yes, and always allow npm install in this project
   3. No"""

FAILED_TESTS = """\
$ make test
tests/test_orders.py::test_split_address FAILED
E   AssertionError: assert 'Main St' == 'Main Street'
1 failed, 211 passed in 18.40s"""

TRACEBACK = """\
Traceback (most recent call last):
  File "paneward/core/adapters/git/worktrees.py", line 88, in look
    head = await self.run("rev-parse", "HEAD")
TimeoutError: git did not answer in 20 seconds"""

DETAIL = Detail(
    text="""\
## Problem

One client can use up the whole API. Limit each signed-in user to 100 requests a minute, and answer with 429 \
and a Retry-After header beyond that.

```toml
[limits]
per_minute = 100
```

Depends on #102.""",
    commits="9f2c41a Add a token bucket for each user\n51be07d Read the limits from the settings",
    diff="""\
diff --git a/src/api/middleware.py b/src/api/middleware.py
index 3b18e51..a9c2f04 100644
--- a/src/api/middleware.py
+++ b/src/api/middleware.py
@@ -41,2 +41,5 @@ class Limiter:
     async def __call__(self, request):
-        return await self.app(request)
+        bucket = self.buckets[request.session.user_id]
+        if not bucket.take():
+            return too_many(retry_after=bucket.refills_in)
+        return await self.app(request)""",
    verification=FAILED_TESTS,
    transcript=WORKING,
)
