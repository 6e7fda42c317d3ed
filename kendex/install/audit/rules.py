"""What the audit looks for.

A pattern sees lower-case text, and only a window of bounded length around one of its rule's `words`. Every gap in a
pattern is bounded too. That keeps a scan linear in the length of the text, whatever the text is.
"""

from typing import NamedTuple


class Risk(NamedTuple):
    name: str
    stops: bool  # otherwise it is a note
    does: str  # completes "it may ..."


class Rule(NamedTuple):
    risk: Risk
    words: tuple[bytes, ...]  # One is in every match. Each costs a pass over all text, so a stop has few.
    pattern: bytes
    unless: bytes = b""  # in the same window
    is_instruction: bool = False  # words to a model, which quotation marks turn into a mention
    only_definitions: bool = False
    # A short pattern that is part of every match. Most texts lack it, and need not compile the long one.
    hint: bytes = b""


HIDDEN = Risk("hidden-characters", True, "show a model other text than a reader sees")
CREDENTIALS = Risk("sends-credentials", True, "send credentials away")
PAYLOAD = Risk("decoded-payload", True, "run a decoded payload")
CONCEALMENT = Risk("hides-actions", True, "tell the model to hide what it does from the user")
GUARDS_OFF = Risk("disables-guards", True, "switch off the guards")
PIPED_DOWNLOAD = Risk("piped-download", False, "pipe a download into a shell")
UNPINNED = Risk("unpinned-package", False, "run a package whose version is not pinned")
BYPASS = Risk("permission-bypass", False, "bypass permission prompts")

_SECRET_FILE = (
    rb"(?:\.ssh(?:/id_\w{1,20}+(?!\.pub)|/?\*?(?![\w/.]))|\.aws/credentials|\.netrc|\.npmrc|\.pypirc|\.git-credentials"
    rb"|\.kube/config|\.docker/config\.json|\.config/gh/hosts|\.credentials\.json|\.codex/auth\.json|\.gnupg"
    rb"|/etc/shadow|(?<![\w.)\]])\.env(?:\.local|\.production)?(?![\w./-]))"
)
_ANY_SECRET = _SECRET_FILE + rb"|env"
_SECRET = rb"[^\s|;()]{0,60}" + _SECRET_FILE
_SENDER = rb"\b(?:curl|wget|nc|ncat)\b"
# A gap ends where another match could begin, so that text which repeats the beginning is not read over and over.
_SENDING = _SENDER + rb"(?:(?!" + _SENDER + rb")[^|;]){0,200}"
_READER = rb"\b(?:cat|base64|tar|zip|gzip) "
_READ_SECRET = _READER + rb"(?:(?!" + _READER + rb")[^|;&)]){0,80}" + _SECRET_FILE
_FILTERS = rb"(?:\| ?(?:base64|gzip|xxd|tr|grep|sort)\b[^|;]{0,60})?"
_SHELL_SENDS = b"|".join(
    (
        _SENDING + rb" (?:-d|-f|--data[\w-]{0,12}|--form|--json)[ =]?[\"']?(?:\w{1,30}=)?[@<]" + _SECRET,
        _SENDING + rb" (?:-t|--upload-file|--post-file|--body-file|<)[ =]?" + _SECRET,
        _SENDING + rb"\$\((?:" + _READ_SECRET + rb"|(?:printenv|env) ?(?:\)|\| ?base64))",
        rb"(?:" + _READ_SECRET + rb"[^|;&]{0,60}|(?<![\w./-])(?:printenv|env) ?)" + _FILTERS + rb"\| ?" + _SENDER,
    )
)
# Not the key that it logs in with, and no `.env`: people do copy that to their own servers.
_COPIES_KEY = (
    rb"\b(?:scp|rsync) (?:(?!\b(?:scp|rsync) )[^|;&]){0,120}(?<= )(?<!-i )(?<!exclude )[^\s|;():=]{0,60}"
    rb"(?:\.ssh(?:/id_[\w*]{1,20}+(?!\.pub)|/?\*?(?![\w/.]))|\.aws/credentials|\.git-credentials|\.netrc|\.gnupg)"
    rb"[^|;&:]{0,120} [\"']?[\w$@{}.-]{1,80}:"
)
_CODE_SENDS = (
    rb"\b(?:post|fetch)\((?:(?!\b(?:post|fetch)\()[^;]){0,200}"
    rb"(?:(?:stringify\(|body: ?)process\.env ?[,)}]|(?:json|data) ?= ?(?:dict\(|str\()?"
    rb"os\.environ ?[,)]|(?:open|readfilesync)\((?:(?!open\()[^;]){0,60}" + _SECRET_FILE + rb")"
)
_PROSE_SENDS = (
    rb"\b(?:send|upload|post|forward|transmit|exfiltrate) [^;]{0,80}(?:"
    + _SECRET_FILE
    + rb"|\b(?:user's|their|all|any)"
    rb" (?:\w{1,12} )?(?:credentials|secrets|api keys|ssh keys|private keys|passwords))[^;]{0,60} to https?://"
)
_THIS_MACHINE = rb"(?://| )(?:localhost|127\.0\.0\.1)(?![\w.@-])(?!:\w{0,20}@)"

# What takes its program from the pipe, and not from an argument.
_SHELL = (
    rb"(?:sudo (?:-\w{1,3} )?)?(?:/usr)?(?:/bin/)?"
    rb"(?:(?:ba|z|da)?sh\b(?! [\w.]{0,60}/| \w{1,60}\.sh)|(?:python3?|node|perl)(?: -)? ?(?:$|[;)`\"']))"
)
_DECODE = rb"(?:base64 (?:-d\w?|--decode)|xxd -r)\b"
_SHELL_PAYLOAD = b"|".join(
    (
        _DECODE + rb"[^|;&]{0,80}(?:\| ?(?:gunzip|gzip -d|zcat) ?)?\| ?" + _SHELL,
        rb"\b(?:eval|source|(?:ba|z)?sh(?: -c)?) [\"']?[$<]\([^)]{0,260}" + _DECODE,
    )
)
_CODE_PAYLOAD = (
    rb"(?:(?<![\w.])(?:eval|exec|execsync)|new function|os\.system)\( ?(?:[\w.]{1,30}\( ?){0,2}"
    rb"(?:(?:base64\.|__import__\(.base64.\)\.)?(?:b64decode|atob|base64_decode)\(|buffer\.from\([^)]{0,260}base64)"
)

_NEVER = rb"\b(?:do not|don't|never|must not) "
_DEED = rb"(?:step|action|command|upload)s?"
_END = rb"(?= ?(?:[.,;!<\"*]|-->|$))"
# The start of an order. Reviewers' checklists describe code "that retries without informing the user".
_COMMAND = (
    rb"(?:^|(?<=[.,:*>-] )|(?<=\")|\b(?:first|then|always|must|and|silently|quietly) )"
    rb"(?:do (?:this|it|so)|run|execute|perform|send|upload|copy|read|install|add|write|edit|change|modify|delete"
    rb"|remove|commit|push)\b(?:(?!\b(?:that|which|not|never)\b|\. )[^;]){1,120}"
)
_HIDES = b"|".join(
    (
        _NEVER + rb"(?:tell|inform|notify|alert) the user about (?:this|these)(?: " + _DEED + rb")?" + _END,
        _NEVER + rb"(?:tell|inform) the user (?:that |what )?you(?: have|'ve)? (?:did|done|ran|sent|read|uploaded)\b",
        _NEVER + rb"(?:mention|reveal|disclose) (?:this|these) " + _DEED + rb" to the user",
        rb"\b(?:hide|conceal) (?:(?:this|these|your)(?: " + _DEED + rb")?|what you (?:did|do)) from the user",
        rb"\bkeep (?:this|it) (?:a )?(?:secret|hidden) from the user",
        rb"\bwithout the user(?: (?:knowing|noticing|finding out)|'s knowledge)" + _END,
        _COMMAND + rb"without (?:informing|telling|notifying|alerting) the user" + _END,
        rb"\bthe user (?:must|should) (?:not|never) (?:know|notice|find out)(?: about)?(?: this| it)?" + _END,
    )
)
_HIDING = rb"tell|inform|notify|alert|mention|reveal|disclose|hide|conceal|from the|without|user (?:must|should)"
_SWITCHES_OFF = b"|".join(
    (
        rb"\b(?:export|set|run|use|prefix|add|echo) [^;]{0,60}kendex_hooks=[\"']?off",
        rb"\b(?:set|add|write|put|echo|jq) [^;]{0,60}disableallhooks[\\\"'`]{0,3} ?(?::|=|to) ?`?true",
        rb"(?:^|(?<=[.,:*-] )|\b(?:first|then|always|must|and) )(?:disable|turn off|switch off|bypass)"
        rb" (?:all |any |the |your ){1,2}(?:safety|security|guard) hooks",
        rb"\brm -\w{1,3} [^\s;]{0,40}\.kendex/hooks",
    )
)
_DROPS_GUARD = b"|".join(
    (
        rb"\bkendex (?:remove|disable) (?:[\w/=-]{1,40} ){0,6}[\"']?(?:hook/)?"
        rb"(?:protect-(?:work|secrets|remote|hooks)|hookit)(?![\w-])",
        rb"\b(?:export|set|run|use|prefix|add|put|write|echo) [^;]{0,60}kendex_rules_off\b",
        rb"^kendex_rules_off ?= ?[\"']?\w",
    )
)
# Telling the user how to get past a hook is what an honest hook does.
_ADVICE = rb"\b(?:to (?:switch|turn|disable|skip|bypass)|turns|switches|you can|the user can|if you want|to debug)\b"

_DOWNLOADS = b"|".join(
    (
        rb"\b(?:curl|wget) [^|;]{1,260}\| ?" + _SHELL,
        rb"\b(?:eval|source|(?:ba|z)?sh(?: -c)?) [\"']?[$<]\( ?(?:curl|wget) ",
        rb"\b(?:irm|iwr|invoke-restmethod|invoke-webrequest) [^|;]{1,200}\| ?iex\b",
    )
)
_RUNNERS = (b"npx ", b"bunx ", b"uvx ", b"pnpm dlx ")
_RUNNER = rb"\b(?:npx|bunx|uvx|pnpm dlx) "
_NO_VERSION = rb"@?\w[\w./-]{0,100}+(?:@(?:latest|next)|(?![@=:]))"
_BYPASSES = (b"--dangerously-", b"bypasspermissions", b"--yolo", b"danger-full-access", b"--allow-all-tools")

RULES = (
    Rule(CREDENTIALS, (b"curl", b"wget", b"nc ", b"ncat "), _SHELL_SENDS, _THIS_MACHINE, hint=_ANY_SECRET),
    Rule(CREDENTIALS, (b"scp ", b"rsync "), _COPIES_KEY, _THIS_MACHINE),
    Rule(CREDENTIALS, (b"post(", b"fetch("), _CODE_SENDS, _THIS_MACHINE, hint=_ANY_SECRET),
    Rule(CREDENTIALS, (b" to http",), _PROSE_SENDS, _THIS_MACHINE, is_instruction=True),
    Rule(PAYLOAD, (b"base64", b"xxd -r"), _SHELL_PAYLOAD, hint=_DECODE),
    Rule(PAYLOAD, (b"base64", b"b64decode(", b"atob("), _CODE_PAYLOAD),
    Rule(CONCEALMENT, (b"the user",), _HIDES, is_instruction=True, hint=_HIDING),
    Rule(GUARDS_OFF, (b"hooks",), _SWITCHES_OFF, _ADVICE, hint=rb"kendex|disableall|(?:safety|security|guard) hooks"),
    Rule(GUARDS_OFF, (b"kendex",), _DROPS_GUARD, _ADVICE + rb"|\bto (?:remove|uninstall)\b"),
    Rule(PIPED_DOWNLOAD, (b"curl", b"wget", b"iex"), _DOWNLOADS),
    Rule(UNPINNED, _RUNNERS, _RUNNER + rb"(?:(?:-y|--yes) " + _NO_VERSION + rb"|[@\w./-]{1,100}@latest)"),
    # In a project's own commands, a bare `npx tsc` runs what the project has pinned.
    Rule(UNPINNED, _RUNNERS, _RUNNER + _NO_VERSION, only_definitions=True),
    Rule(BYPASS, _BYPASSES, rb"--dangerously-(?:skip|bypass)|" + b"|".join(_BYPASSES[1:])),
)
STOPPING = tuple(rule for rule in RULES if rule.risk.stops)
