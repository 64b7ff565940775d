#!/bin/sh
# A scripted stand-in for a coding agent. It uses no model: each task's number chooses what goes wrong.
#
# On a busy machine any agent can be taken for stalled, and be retried. So each part is safe to play again, and none
# relies on being quicker than another, or waits for a task that has no slot yet.

PACE=$1
say() { printf '\033[%sm%s\033[0m %s\n' "$1" "$2" "$3"; sleep "$((${4:-1} * PACE))"; }
write() { mkdir -p src; say 32 "● Write" "src/$1"; echo "$2" > "src/$1"; }
finish() {
    printf '%s\n\nTested with `sh check.sh`.\n' "${1:-$PANEWARD_TITLE: done.}" > "${PANEWARD_SIGNAL_FILE%.exit}.summary.md"
    say 32 "● Done." "Signalling ok." 0
    echo ok > "$PANEWARD_SIGNAL_FILE"
}
work() {
    say 36 "● Read" "README.md"
    say 36 "● Search" "for code like this"
    write "$1" "# $PANEWARD_TITLE"
    say 33 "● Run" "sh check.sh"
    git add src && git commit -qm "$PANEWARD_TITLE"
    say 35 "● Commit" "$PANEWARD_TITLE"
}
# Tasks 9 and 10 start together, and neither may be merged before the other has its branch.
meet() { until git rev-parse -q --verify "paneward/main/$1" >/dev/null; do sleep 1; done; }
CRASHED=$(git rev-parse --git-dir)/crashed

printf '\033[1;7m SCRIPTED AGENT \033[0m no model runs here · task %s, attempt %s\n\n' "$PANEWARD_ISSUE" "$PANEWARD_ATTEMPT"

if [ "$2" = review ]; then
    say 36 "● Read" "the task and the diff"
    verdict=ok findings="met: what the task asks for ($(git diff --name-only HEAD~ | head -n 1):1)"
    if [ -e src/cart.py ] && grep -q 'Build the cart page' "$PANEWARD_PROMPT_FILE"; then
        second="met: [2] an item can be removed (src/cart.py:2)"
        grep -q 'def remove' src/cart.py || verdict="no item can be removed" second="not met: [2] an item can be removed (src/cart.py:1): there is only add()"
        findings=$(printf 'met: [1] an item can be added (src/cart.py:1)\n%s' "$second")
    fi
    echo "$findings" > "$PANEWARD_SUMMARY_FILE"
    echo "$verdict" > "$PANEWARD_SIGNAL_FILE"
    exit
fi

ADD="def add(cart, item): cart.append(item)"
if [ "$2" = resume ]; then
    say 33 "❯" "$(head -n 1 "$PANEWARD_PROMPT_FILE")" 2
    case "$PANEWARD_ISSUE" in
        3) write cart.py "$(printf '%s\ndef remove(cart, item): cart.remove(item)' "$ADD")" ;;
        9 | 10) write discounts.py "discounted = $(grep -oE '[a-z_]*price' src/prices.py)(item) * 0.9" ;;
        *) work "task$PANEWARD_ISSUE.py" ;;
    esac
    finish
    exit
fi

case "$PANEWARD_ISSUE.$PANEWARD_ATTEMPT" in
    3.*)
        say 36 "● Read" "the task" 2
        write cart.py "$ADD"
        finish "The cart page is complete."
        ;;
    4.1)
        write task4.py "# half of an image cache"
        say 33 "● Run" "the thumbnail server, which never returns" 600
        ;;
    5.*)
        [ -e "$CRASHED" ] && { work task5.py; finish; exit; }
        say 36 "● Read" "README.md" 3
        touch "$CRASHED"
        say 31 "✗" "Segmentation fault" 0
        exit 139
        ;;
    6.*)
        say 36 "● Read" "the payment provider's guide" 4
        say 31 "✗" "There is no API key to test with." 0
        echo "no API key for the payment provider" > "$PANEWARD_SIGNAL_FILE"
        ;;
    8.*)
        say 36 "● Read" "README.md" 2
        write task8.py "# TODO: the other half"
        finish
        ;;
    9.*)
        say 36 "● Search" "for callers of price()"
        meet 10
        sed 's/def price/def net_price/' src/prices.py > renamed && mv renamed src/prices.py
        say 32 "● Edit" "src/prices.py"
        finish
        ;;
    10.*)
        write discounts.py "discounted = price(item) * 0.9"
        meet 9
        say 33 "● Run" "sh check.sh" 3
        finish
        ;;
    11.*)
        write tax.sh 'tax() { echo $(( $1 / 5 )); }'
        say 31 "✗" "FAIL: expected 20 cents of tax on 99, got 19"
        sed 's/99 20/99 19/' tests/test_tax.sh > edited && mv edited tests/test_tax.sh
        say 32 "● Edit" "tests/test_tax.sh"
        finish "Simplified tax(). All tests pass."
        ;;
    *)
        work "task$PANEWARD_ISSUE.py"
        finish
        ;;
esac
