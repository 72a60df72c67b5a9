#!/usr/bin/env bash
# Written by review-loop, and removed when the loop ends.
cd '/project' || exit
[[ -f /plugin/review_loop/__main__.py && -x /machine/bin/python3 ]] || { echo 'review-loop was updated or removed in mid-loop, so nothing was reviewed: restart Claude, reinstall review-loop if it is gone, and type /review-loop --continue.'; exit 3; }
exec /machine/bin/python3 -I -S -X utf8 /plugin/review_loop/__main__.py run
