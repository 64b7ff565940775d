#!/bin/sh
# A scripted stand-in for a coding agent. It uses no model: each task's number chooses what goes wrong.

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

printf '\033[1;7m SCRIPTED AGENT \033[0m no model runs here · task %s, attempt %s\n\n' "$PANEWARD_ISSUE" "$PANEWARD_ATTEMPT"

if [ "$2" = resume ]; then
    say 33 "❯" "$(head -n 1 "$PANEWARD_PROMPT_FILE")" 2
    if [ "$PANEWARD_ISSUE" = 10 ]; then
        write discounts.py "discounted = net_price(item) * 0.9"
    else
        work "task$PANEWARD_ISSUE.py"
    fi
    finish
    exit
fi

case "$PANEWARD_ISSUE.$PANEWARD_ATTEMPT" in
    4.1)
        write task4.py "# half of an image cache"
        say 33 "● Run" "the thumbnail server, which never returns" 600
        ;;
    5.1)
        say 36 "● Read" "README.md" 3
        say 31 "✗" "Segmentation fault" 0
        exit 139
        ;;
    6.*)
        say 36 "● Read" "the payment provider's guide" 4
        say 31 "✗" "There is no API key to test with." 0
        echo "no API key for the payment provider" > "$PANEWARD_SIGNAL_FILE"
        ;;
    8.1)
        say 36 "● Read" "README.md" 2
        write task8.py "# TODO: the other half"
        finish
        ;;
    9.1)
        # Not before task 10 has its worktree, which then lacks this rename.
        until [ -e ../10/src ]; do say 36 "● Search" "for callers of price()"; done
        sed 's/def price/def net_price/' src/prices.py > renamed && mv renamed src/prices.py
        say 32 "● Edit" "src/prices.py"
        finish
        ;;
    10.1)
        write discounts.py "discounted = price(item) * 0.9"
        until git grep -q net_price main -- src; do say 33 "● Run" "sh check.sh"; done
        finish
        ;;
    11.1)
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
