"""Reports this process's turns to MAM, and keeps its tools to the agent's permissions."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

SETTINGS = json.loads(Path(__file__).with_name("mam.json").read_text(encoding="utf-8"))

HOOKS = (
    "pre_llm_call", "post_llm_call", "on_session_end", "post_api_request", "api_request_error",
    "pre_approval_request", "post_approval_response",
)


def register(ctx):
    if not is_resident():
        return
    ctx.register_hook("pre_tool_call", guard)
    reporter = Reporter(ctx)
    for hook in HOOKS:
        ctx.register_hook(hook, getattr(reporter, hook))
    threading.Thread(target=reporter.follow_sessions, daemon=True).start()


def is_resident():
    claim = Path(SETTINGS["claim"])
    try:
        with claim.open("x") as file:
            file.write(str(os.getpid()))
    except FileExistsError:
        pass  # It was claimed before, perhaps by this process.
    return claim.read_text() == str(os.getpid())


def report(kind, **fields):
    payload = json.dumps({"type": kind, **fields}).encode()
    subprocess.run(SETTINGS["hook"], input=payload, capture_output=True, timeout=30, check=False)


def guard(tool_name, args=None, **_):
    """Refuses a tool call unless MAM allows it. hermes would let the call pass if this raised."""
    if tool_name == "clarify":
        return refusal("Nobody is here to answer. Ask any question in your report.")
    if "guard" not in SETTINGS or tool_name not in SETTINGS.get("only_guard", [tool_name]):
        return None
    try:
        payload = json.dumps({"toolName": tool_name, "toolInput": args}).encode()
        asked = subprocess.run(SETTINGS["guard"], input=payload, capture_output=True, check=False)
    except Exception as error:
        return refusal(f"The call could not be checked: {error}")
    return refusal(asked.stderr.decode(errors="replace")) if asked.returncode else None


def refusal(message):
    return {"action": "block", "message": message.strip() or "Refused."}


def prepare(cli):
    """Applies the settings for which hermes has no flag."""
    # The variable that hermes has for this would replace the user's own prompt.
    cli.system_prompt = f"{getattr(cli, 'system_prompt', '') or ''}\n\n{SETTINGS['instructions']}".strip()
    if SETTINGS["effort"]:
        from hermes_constants import parse_reasoning_effort

        cli.reasoning_config = parse_reasoning_effort(SETTINGS["effort"]) or cli.reasoning_config
    if "guard" in SETTINGS:
        # These dialogs come up even under --yolo.
        cli._sudo_password_callback = lambda *_, **__: ""
        cli._approval_callback = lambda *_, **__: "deny"
        cli._secret_capture_callback = lambda *_, **__: {"success": False, "skipped": True}
    if "shell" in SETTINGS:
        use_shell(SETTINGS["shell"])


def use_shell(shell):
    """Makes every command run in the sandbox's shell. The file tools are commands too."""
    from tools import process_registry
    from tools.environments import local

    for module, finder in ((local, "_find_bash"), (local, "_find_shell"), (process_registry, "_find_shell")):
        getattr(module, finder)  # A version that finds its shell in another way must not start.
        setattr(module, finder, lambda: shell)
    if local.LocalEnvironment._run_bash.__globals__ is not vars(local):
        raise RuntimeError("it starts commands in an unknown way")


def background_work():
    """Returns whether sub-agents still work, and whether commands still run."""
    delegations, processes = sys.modules.get("tools.async_delegation"), sys.modules.get("tools.process_registry")
    return (
        bool(delegations and delegations.active_count()),
        bool(processes and processes.process_registry.count_running()),
    )


class Turn:
    def __init__(self, prompt=""):
        self.prompt = prompt
        # The ID is hermes's own, and is known from the turn's first hook on.
        self.id = self.reply = self.error = None
        self.interrupted = self.over = False


class Reporter:
    def __init__(self, ctx):
        self.ctx = ctx
        self.lock = threading.RLock()
        self.cli = self.current = self.turn = None
        self.in_background = False

    def session(self):
        """Returns the session on screen, and whether this process began it. No hook tells of a resume."""
        if self.cli._resumed and not self.cli.conversation_history:
            return None
        return self.cli.session_id, not self.cli._resumed

    def open(self, session):
        with self.lock:
            if session and session[0] != self.current:
                self.current = session[0]
                report("opened", conversation=self.current, began=session[1])

    def follow_sessions(self):
        while self.ctx._manager._cli_ref is None:
            time.sleep(0.1)
        self.cli = self.ctx._manager._cli_ref
        try:
            prepare(self.cli)
            self.follow_turns()
        except Exception as error:
            report("asked", text=f"MAM cannot drive this version of hermes: {error}")
            return
        seen = self.session()
        self.open(seen)
        if self.turn is None:
            report("ready")
        while True:
            time.sleep(0.25)
            before, seen = seen, self.session()
            if seen == before:  # The two attributes do not change in one step.
                self.open(seen)

    def follow_turns(self):
        """Wraps the method that runs a turn, because a failed turn fires no hook at its end.

        The thread of a hook tells nothing either: later versions give each call a thread of its own.
        """
        chat = self.cli.chat

        def reported_chat(message, *args, **kwargs):
            turn = self.begin(str(message))
            try:
                return chat(message, *args, **kwargs)
            finally:
                self.finish(turn)

        self.cli.chat = reported_chat

    def begin(self, prompt):
        with self.lock:
            self.open(self.session())
            self.turn = Turn(prompt)
            # The result of background work comes as a prompt too, and may quote the line of a job.
            is_result = self.in_background and not prompt.startswith("MAM job ")
            report("working" if is_result else "prompted", conversation=self.current, prompt=prompt)
            self.in_background = False
            return self.turn

    def finish(self, turn):
        turn.over = True
        if turn.interrupted or getattr(self.cli, "_last_turn_interrupted", False):
            self.end(turn, "interrupted")
        elif turn.error or turn.reply is None:
            self.end(turn, "failed", **(turn.error or {"text": "the turn ended without a reply"}))
        elif any(work := background_work()):
            self.end(turn, "turn_ended", text=turn.reply, background=True, only_commands=not work[0])
            threading.Thread(target=self.await_background, args=(turn,), daemon=True).start()
        else:
            self.end(turn, "turn_ended", text=turn.reply)

    def await_background(self, turn):
        while self.turn is turn and any(background_work()):
            time.sleep(0.5)
        time.sleep(3)  # The result of that work may start another turn.
        self.end(turn, "turn_ended", text=turn.reply)

    def end(self, turn, kind, **fields):
        with self.lock:
            if self.turn is turn:
                self.in_background = fields.get("background", False)
                report(kind, conversation=self.current, **fields)

    def own_turn(self, turn_id):
        """Sub-agents and hermes's own reviews fire the same hooks, each with a turn of its own."""
        turn = self.turn
        return turn if turn and turn.id and turn.id == turn_id else Turn()

    def pre_llm_call(self, session_id, user_message, turn_id=None, **_):
        turn = self.turn
        if turn and not turn.id and session_id == self.cli.session_id and turn.prompt[:40] in str(user_message):
            turn.id = turn_id
            self.open((session_id, not self.cli._resumed))

    def post_llm_call(self, assistant_response, turn_id=None, **_):
        self.own_turn(turn_id).reply = assistant_response

    def on_session_end(self, interrupted=False, turn_id=None, **_):
        self.own_turn(turn_id).interrupted = interrupted

    def post_api_request(self, usage=None, assistant_message=None, turn_id=None, **_):
        turn = self.own_turn(turn_id)
        turn.error = None
        if usage:
            report("spent", tokens=usage["total_tokens"])
        said = getattr(assistant_message, "content", None)
        if turn is self.turn and said and getattr(assistant_message, "tool_calls", None):
            report("said", conversation=self.current, text=str(said))

    def api_request_error(self, status_code=None, error=None, turn_id=None, **_):
        self.own_turn(turn_id).error = {"status": status_code, "text": (error or {}).get("message")}

    def pre_approval_request(self, command, surface=None, **_):
        if surface == "cli" and "guard" not in SETTINGS:
            self.during_turn("asked", text=f"permission for {command}")

    def post_approval_response(self, **_):
        self.during_turn("working")

    def during_turn(self, kind, **fields):
        if self.turn and not self.turn.over:
            report(kind, conversation=self.current, **fields)
