"""The table of everything that a user can do.

The keys, the footer, the help, the palette and the manual's key tables all come from this table.
To add an action, give it a row here. Then give it a `Handler` in a screen's `own_handlers()`, or in
the `handlers()` of a pane, `code_browser.py` or an `*_actions.py`. A new group must also join
`OFFERED_TOGETHER`, at the end.
"""

from collections.abc import Awaitable, Callable
from typing import NamedTuple


class Action(NamedTuple):
    group: str
    id: str  # its name under `[keys]` in the settings
    keys: tuple[str, ...]
    help: str
    label: str = ""  # its text in the footer; without a label it is not shown there
    while_typing: bool = False  # its non-character keys also work in a text box


class Handler(NamedTuple):
    """An action's behaviour on the current screen, or the reason that it is disabled."""

    run: Callable[[], Awaitable[object] | None]
    why_not: str | None = None  # why the action is disabled, or None if it is enabled
    in_footer: bool = True
    label: str = ""  # replaces the action's label, to say what the key would do now


Handlers = dict[Action, Handler]
TABLE: list[Action] = []


def disabled(why_not: str) -> Handler:
    return Handler(lambda: None, why_not)


def _row(group: str, id: str, keys: str, help: str, label: str = "", typing: bool = False) -> Action:
    action = Action(group, id, tuple(keys.split()), help, label, typing)
    TABLE.append(action)
    return action


NEXT_PANE = _row("screen", "next_pane", "tab", "Next pane", typing=True)
PREVIOUS_PANE = _row("screen", "previous_pane", "shift+tab", "Previous pane", typing=True)
ZOOM = _row("screen", "zoom", "+", "Give one pane the whole screen, or undo that")
LIGHT_OR_DARK = _row("screen", "light_or_dark", "t", "Switch between light and dark")
NEXT_SESSION = _row(
    "screen", "next_session", "! f2", "Go to the next session that needs you", "next session", typing=True
)
HELP = _row("screen", "help", "? f1", "List the keys", "help", typing=True)
BACK = _row("screen", "back", "escape", "Go back", "back", typing=True)
QUIT = _row("screen", "quit", "q", "Quit; a running turn goes on", "quit")

LINE_DOWN = _row("pane", "line_down", "j down", "Down a line")
LINE_UP = _row("pane", "line_up", "k up", "Up a line")
HALF_PAGE_DOWN = _row("pane", "half_page_down", "ctrl+d", "Down half a page")
HALF_PAGE_UP = _row("pane", "half_page_up", "ctrl+u", "Up half a page")
PAGE_DOWN = _row("pane", "page_down", "pagedown space", "Down a page", typing=True)
PAGE_UP = _row("pane", "page_up", "pageup", "Up a page", typing=True)
TOP = _row("pane", "top", "g home", "To the top")
BOTTOM = _row("pane", "bottom", "G end", "To the bottom")

CHOOSE = _row("list", "choose", "enter", "Go to the selected row")
FOLD_FOLDER = _row("tree", "fold_folder", "enter", "Fold or unfold the selected folder or group", "fold folder")
ALL_SUMMARIES = _row("scratchpad", "all_summaries", "enter", "Show every reading's summary, or fewer", "all summaries")
FOLD = _row("diff", "fold", "enter", "Fold or unfold the finding, thread or file")
SELECT_DOWN = _row("range", "select_down", "J shift+down", "Select down a line, to comment on a range")
SELECT_UP = _row("range", "select_up", "K shift+up", "Select up a line")
OLD_SIDE = _row("diff", "old_side", "left", "Side by side, put the cursor on the old side")
NEW_SIDE = _row("diff", "new_side", "right", "Side by side, put the cursor on the new side")

PREVIOUS_FINDING = _row("findings", "previous_finding", "{", "Previous finding")
NEXT_FINDING = _row("findings", "next_finding", "}", "Next finding", "next finding")

OVERVIEW = _row("code", "overview", "I", "Show the overview: the guide and the spec's checklist", "overview")
PREVIOUS_THREAD = _row("code", "previous_thread", "(", "Previous thread of the pull request")
NEXT_THREAD = _row("code", "next_thread", ")", "Next thread of the pull request", "next thread")
PREVIOUS_HUNK = _row("code", "previous_hunk", "[", "Previous hunk")
NEXT_HUNK = _row("code", "next_hunk", "]", "Next hunk")
PREVIOUS_FILE = _row("code", "previous_file", ",", "Previous file")
NEXT_FILE = _row("code", "next_file", ".", "Next file", "next file")
SEARCH = _row("code", "search", "/", "Search the diff")
NEXT_MATCH = _row("code", "next_match", "n", "Next match")
PREVIOUS_MATCH = _row("code", "previous_match", "N", "Previous match")
SWITCH_SPAN = _row("code", "since_or_whole", "d", "Switch between the whole change and this round's", "show this round")
PREVIOUS_ROUND = _row("code", "previous_round", "<", "Show the round before")
NEXT_ROUND = _row("code", "next_round", ">", "Show the round after")
EDIT = _row("code", "edit", "e", "Open $EDITOR at this line", "edit the code")

SIDE_BY_SIDE = _row("views", "side_by_side", "|", "Switch between unified and side by side", "side by side")
MORE_CONTEXT = _row(
    "views", "more_context", "z", "Show more around this hunk; on a heading, the whole file", "more context"
)
LESS_CONTEXT = _row("views", "less_context", "Z", "Fold this file's context back", "less context")
WHITESPACE = _row("views", "whitespace", "w", "Ignore whitespace, or show it again", "show whitespace")
FILTER_FILES = _row("views", "filter_files", "F", "Show only some files, or all of them again", "filter files")
FILE_ORDER = _row("views", "file_order", "L", "List the files by path, or in the guide's order", "path order")
VIEWED = _row("views", "viewed", "V", "Mark this file as viewed, or take that back", "mark viewed")
MY_EDITS = _row("views", "my_edits", "M", "Switch between the round's change and your edits since", "show my edits")

FIXED = _row("answers", "fixed", "f", "Answer the finding as fixed", "fixed")
PUSH_BACK = _row("answers", "push_back", "p", "Push back on the finding, and say why", "push back")
MARK = _row("marks", "mark", "m", "Mark the finding, to act on several at once", "mark")
MARK_MINOR = _row("marks", "mark_minor", "*", "Mark all unanswered findings that don't block", "mark all minor")

APPLY = _row("moves", "apply", "A", "Show the finding's replacement, then apply it", "apply fix")
ASK = _row("moves", "ask", "i", "Ask the reviewer about this finding or line", "ask")
OVERRULE = _row("moves", "overrule", "o", "Overrule the finding: it is wrong, or accepted", "overrule")
DEFER = _row("moves", "defer", "l", "Defer the finding: it is real, and for later", "defer")
HAND = _row("moves", "hand", "h", "Hand the finding to the proposer agent", "hand over")

SHOW_PROOF = _row("proof", "show_proof", "b", "Show the reproduction and its output, or the tests'", "show proof")
PROVE = _row("proof", "prove", "B", "Run the reproduction again, on your edits", "run its proof")
PROVE_ALL = _row("proof", "prove_all", "T", "Run every reproduction, and the tests", "run all proof")
SAVE_TEST = _row("proof", "save_test", "S", "Save the reproduction as a regression test", "save as a test")

COMMENT = _row("comment", "comment", "c", "Raise a finding of your own on this line or range", "comment")
UNDO = _row("review", "undo", "u", "Undo your last answer or move, or the selected finding's", "undo")
REPLY = _row("review", "reply", "r ctrl+s", "Look your reply over, then send it", "send reply", typing=True)
COMPARE = _row("review", "compare", "v", "Compare both final positions, and decide", "settle the deadlock")
RUN_TURN = _row("review", "run_turn", "R", "Run the reviewer's turn, or run it again", "run the turn")
RUN_WITH_OTHER = _row("review", "run_with_other", "O", "Run the turn with another agent, or without one that failed")
STOP_TURN = _row("review", "stop_turn", "s", "Cancel the running turn, question or proof", "stop")
AUTO = _row("review", "auto", "a", "Let an agent answer the findings (auto)")
POST = _row("review", "post", "P", "Choose and edit what to post on the pull request", "post")
CLOSE = _row("review", "close", "C", "Close the session")
EXTEND = _row("rounds", "extend", "E", "Allow one more round, or more tokens if the budget is spent", "allow a round")

COPY_FINDING = _row("sharing", "copy_finding", "y", "Copy the selected finding")
COPY_REVIEW = _row("sharing", "copy_review", "Y", "Copy the whole review")
EXPORT = _row("sharing", "export", "x", "Export the review to a file", "export")

NOTE = _row("note", "note", "c", "On a finding that you have answered, edit your note", "edit note")
REPLY_IN_THREAD = _row("note", "reply_in_thread", "c", "On a thread of the pull request, reply in it", "reply")

SEND = _row("send", "send", "enter ctrl+s", "Send the reply", "send", typing=True)
MESSAGE = _row("send", "message", "m", "Write a message to go with the answers", "write message")
DISPOSITION = _row("send", "disposition", "D", "Change the overall disposition")
NAME_HEAD = _row("send", "name_head", "H", "Name the commit that has the fixes", "other commit")

STOP_WRITING = _row("writing", "stop_writing", "enter escape", "Stop writing", "done", typing=True)
NEW_LINE = _row("writing", "new_line", "ctrl+j", "Start a new line", "new line", typing=True)
WRITE_IN_EDITOR = _row("writing", "write_in_editor", "ctrl+g", "Write this in $EDITOR", "$EDITOR", typing=True)

CONFIRM_POST = _row("post", "confirm_post", "y", "Post it, through gh", "yes, post it")
LEAVE_OUT = _row("checklist", "leave_out", "x", "Leave this out of the post, or put it back", "leave out")
REWORD = _row("checklist", "reword", "e enter", "Write or reword this", "reword")
SEVERITY = _row("checklist", "severity", "s", "Change the finding's severity", "severity")
WITHOUT_CODE = _row("checklist", "without_code", "c", "Leave out the finding's replacement and reproduction", "no code")
CHOOSE_EVENT = _row("post", "choose_event", "v", "Comment, approve or request changes", "verdict")

OVERRULE_DISPUTED = _row("deadlock", "overrule_disputed", "o 1", "Overrule this finding", "overrule")
UPHOLD = _row("deadlock", "uphold", "2", "Uphold this finding: it has to be fixed", "uphold")
OVERRULE_ALL = _row("deadlock", "overrule_all", "3", "Overrule every disputed finding", "overrule all")
UPHOLD_ALL = _row("deadlock", "uphold_all", "4", "Uphold every disputed finding", "uphold all")
SEND_FIXES = _row("deadlock", "send_fixes", "r", "Send your changed work, for one more round", "send fixes")

OPEN = _row("home", "open", "enter", "Open the selected session", "open")
NEW_REVIEW = _row("home", "new_review", "n", "Start or continue a review, or start a consult", "new review")
NEW_CONSENSUS = _row("home", "new_consensus", "c", "Debate a feature, or merge three reports into a plan", "new plan")
DELETE = _row("home", "delete", "D", "Delete the selected session", "delete")
HISTORY = _row("home", "history", "h", "Show or hide the earlier sessions of this branch", "history")
ALL_REPOSITORIES = _row("home", "all_repositories", "a", "Switch between this repository and all of them", "all repos")
START = _row("start", "start", "ctrl+s", "Start what the form describes", "start", typing=True)
NEW_SESSION = _row("start", "new_session", "ctrl+n", "Start a new session, or continue the branch's", typing=True)
PREVIOUS_SOURCE = _row("start", "previous_source", "left", "Previous source")
NEXT_SOURCE = _row("start", "next_source", "right", "Next source", "next source")

APPROVE = _row("consensus", "approve", "a", "Approve the plan, and publish it as a GitHub issue", "approve")
APPROVE_AS_NEW = _row(
    "consensus", "approve_as_new", "A", "Approve the plan as a new issue, not as an update", "as a new issue"
)
EDIT_PLAN = _row("consensus", "edit_plan", "e", "Edit the plan in $EDITOR", "edit")
NEGOTIATE = _row("consensus", "negotiate", "r", "Send the plan into a negotiation", "negotiate")
COPY_PLAN = _row("consensus", "copy_plan", "y", "Copy the plan", "copy")
RUN_AGAIN = _row("consensus", "run_again", "R", "Run it again", "run again")
STOP_RUN = _row("consensus", "stop_run", "s", "Cancel the run", "stop")


def in_groups(*groups: str) -> list[Action]:
    return [action for group in groups for action in TABLE if action.group == group]


_ANYWHERE = in_groups("screen", "pane")
_REVIEW = in_groups("findings", "code", "views", "answers", "marks", "moves", "review", "rounds", "sharing")
_PROOF = [*in_groups("proof"), STOP_TURN]

# The help starts with those of these that the screen has, since a day's work needs few others.
ESSENTIAL = (NEXT_FINDING, FIXED, PUSH_BACK, APPLY, HAND, DEFER, OVERRULE, MARK, MARK_MINOR, UNDO, REPLY, NEXT_SESSION)

# The groups under each heading of the help. Groups that are not listed come first, without a heading.
HELP_HEADINGS = {
    "On a finding or a line": ("moves", "comment", "range", "note"),
    "Proof": ("proof",),
    "The session": ("review", "rounds", "sharing"),
    "Read": ("views", "diff", "tree", "scratchpad"),
    "Go to": ("findings", "code", "list"),
    "Scroll": ("pane",),
    "The screen": ("screen",),
}

# Actions that can be offered at the same time, and so must not share a key.
OFFERED_TOGETHER = (
    *(
        [*_ANYWHERE, *_REVIEW, *_PROOF, at_cursor, *in_pane]
        for at_cursor in (COMMENT, NOTE, REPLY_IN_THREAD)
        for in_pane in (in_groups("diff", "range"), [FOLD_FOLDER], [ALL_SUMMARIES], [CHOOSE])
    ),
    [*in_groups("writing"), REPLY, HELP, NEXT_SESSION],
    [*_ANYWHERE, *in_groups("send")],
    [*_ANYWHERE, *in_groups("deadlock", "findings", "rounds", "sharing"), *_PROOF, ASK, DEFER],
    [*_ANYWHERE, *in_groups("post", "checklist")],
    [*_ANYWHERE, *in_groups("home")],
    [*_ANYWHERE, *in_groups("start"), CHOOSE],
    [*_ANYWHERE, *in_groups("consensus")],
)
