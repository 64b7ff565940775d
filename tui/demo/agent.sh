#!/bin/sh
# A scripted stand-in for a coding agent. It uses no model: each task's number chooses what goes wrong.

PACE=$1
say() { printf '\033[%sm%s\033[0m %s\n' "$1" "$2" "$3"; sleep "$((${4:-1} * PACE))"; }
write() { mkdir -p src; say 32 "● Write" "src/$1"; echo "$2" > "src/$1"; }
finish() { say 32 "● Done." "Signalling ok." 0; echo ok > "$PANEWARD_SIGNAL_FILE"; }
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
    work "task$PANEWARD_ISSUE.py"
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
    *)
        work "task$PANEWARD_ISSUE.py"
        finish
        ;;
esac
