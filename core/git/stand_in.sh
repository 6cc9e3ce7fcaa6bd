#!/bin/sh
# This wraps `git` for a proposer, which can't read the project's own .git. It is copied to a stand-in folder's bin.
#
# Only a command that reads the project is pointed at the stand-in. GIT_DIR would also catch a test that makes a
# repository of its own, and that test's `git clean` would then delete the user's files.
bin=${0%/*}
stand_in=${bin%/*}
PATH=${PATH#*"$bin":}

reads_the_project() (
    project=$(git --git-dir="$stand_in" config core.worktree)
    while true; do
        case $1 in
        -C) cd "$2" 2>/dev/null && shift 2 || return 1 ;;
        -c) shift 2 || return 1 ;;
        --git-dir* | --work-tree*) return 1 ;;
        -*) shift ;;
        blame | cat-file | check-ignore | describe | diff | diff-* | grep | log | ls-files | ls-tree) break ;;
        branch | merge-base | rev-list | rev-parse | shortlog | show | status) break ;;
        *) return 1 ;;
        esac
    done
    case $(pwd -P)/ in
    "$project"/*) ! git rev-parse --git-dir >/dev/null 2>&1 ;;
    *) return 1 ;;
    esac
)

if reads_the_project "$@"; then
    exec git --git-dir="$stand_in" "$@"
fi
exec git "$@"
