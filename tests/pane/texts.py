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

SUMMARY = """\
`refund` now takes an amount, and refuses more than is left. Tested with `make test`.
Doubtful: I removed the rounding test, since amounts are whole cents now."""

REFUNDS = """\
diff --git a/src/orders/refunds.py b/src/orders/refunds.py
index 3b18e51..a9c2f04 100644
--- a/src/orders/refunds.py
+++ b/src/orders/refunds.py
@@ -12,4 +12,8 @@ class Refunds:
-    def refund(self, order: Order) -> Receipt:
-        amount = round_down(order.total)
+    def refund(self, order: Order, cents: int | None = None) -> Receipt:
+        left = order.total - sum(past.cents for past in order.refunds)
+        amount = left if cents is None else cents
+        # The gateway would pay out any amount.
+        if not 0 < amount <= left:
+            raise RefundError(f"only {left} cents are left to refund")
         receipt = self.gateway.pay_back(order.payment, amount)
         return self.record(order, receipt)
diff --git a/tests/test_refunds.py b/tests/test_refunds.py
index 51be07d..9f2c41a 100644
--- a/tests/test_refunds.py
+++ b/tests/test_refunds.py
@@ -8,3 +8,3 @@ def test_full_refund(shop):
-def test_refund_rounds_down(shop):
-    assert shop.refund(order(9.999)).cents == 999
+def test_partial_refund(shop):
+    assert shop.refund(order(1000), 250).cents == 250
     assert shop.gateway.calls == 1
@@ -30,2 +30,2 @@ def test_refund_is_recorded(shop):
     shop.refund(order(1000))
-    assert shop.ledger == [-10.0]
+    assert shop.ledger == [-1000]
diff --git a/uv.lock b/uv.lock
index 0c1d2e3..4f5a6b7 100644
--- a/uv.lock
+++ b/uv.lock
@@ -90,4 +90,3 @@
 name = "gateway"
-version = "2.3.0"
-source = "wheel"
-requires = ["money"]
+version = "2.4.1"
+source = "sdist"
"""

TASK = "# Refund part of an order\n\n- [ ] A refund takes an amount\n- [ ] No more than was paid can be refunded"
FINDINGS = "met: [1] it takes cents (refunds.py:12)\nmet: [2] more than is left raises RefundError (refunds.py:16)"
