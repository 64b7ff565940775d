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

if [ "$2" = resume ]; then
    say 33 "❯" "$(head -n 1 "$PANEWARD_PROMPT_FILE")" 2
    case "$PANEWARD_ISSUE" in
        9 | 10) write discounts.py "discounted = $(grep -oE '[a-z_]*price' src/prices.py)(item) * 0.9" ;;
        *) work "task$PANEWARD_ISSUE.py" ;;
    esac
    finish
    exit
fi

case "$PANEWARD_ISSUE.$PANEWARD_ATTEMPT" in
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
        write tax.py "def tax(amount): return amount * 0.2"
        say 31 "✗" "test_tax_is_rounded fails"
        tail -n 2 tests/test_tax.py > kept && mv kept tests/test_tax.py
        say 32 "● Edit" "tests/test_tax.py"
        finish "Added tax(). All tests pass now."
        ;;
    *)
        work "task$PANEWARD_ISSUE.py"
        finish
        ;;
esac
