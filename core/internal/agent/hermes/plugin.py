"""Reports this process's turns to MAM."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

SETTINGS = json.loads(Path(__file__).with_name("mam.json").read_text(encoding="utf-8"))


def register(ctx):
    if not is_resident():
        return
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
        pass  # claimed before, perhaps by this process
    return claim.read_text() == str(os.getpid())


def report(kind, **fields):
    payload = json.dumps({"type": kind, **fields}).encode()
    subprocess.run(SETTINGS["hook"], input=payload, capture_output=True, timeout=30, check=False)


def has_background_work():
    delegations, processes = sys.modules.get("tools.async_delegation"), sys.modules.get("tools.process_registry")
    return bool(delegations and delegations.active_count() or processes and processes.process_registry.count_running())


class Turn:
    def __init__(self):
        self.thread = threading.current_thread()
        self.reply = self.error = None
        self.interrupted = False


HOOKS = (
    "pre_llm_call", "post_llm_call", "on_session_end", "post_api_request", "api_request_error",
    "pre_approval_request", "post_approval_response", "pre_tool_call", "post_tool_call",
)


class Reporter:
    def __init__(self, ctx):
        self.ctx = ctx
        self.lock = threading.RLock()
        self.current = self.turn = None
        self.in_background = False

    def session(self):
        """The session on screen, and whether this process began it. No hook tells of a resume."""
        cli = self.ctx._manager._cli_ref
        if cli is None or cli._resumed and not cli.conversation_history:
            return None
        return cli.session_id, not cli._resumed

    def open(self, session):
        with self.lock:
            if session and session[0] != self.current:
                self.current = session[0]
                report("opened", conversation=self.current, began=session[1])

    def follow_sessions(self):
        while self.ctx._manager._cli_ref is None:
            time.sleep(0.1)
        seen = self.session()
        self.open(seen)
        if self.turn is None:
            report("ready")
        while True:
            time.sleep(0.25)
            before, seen = seen, self.session()
            if seen == before:  # the two attributes do not change in one step
                self.open(seen)

    def own_turn(self):
        """Sub-agents and hermes's own reviews fire the same hooks, each on a thread of its own."""
        return self.turn if self.turn and self.turn.thread is threading.current_thread() else Turn()

    def pre_llm_call(self, session_id, user_message, **_):
        cli = self.ctx._manager._cli_ref
        if cli is None or session_id != cli.session_id or threading.current_thread().name == "bg-review":
            return
        with self.lock:
            self.open((session_id, not cli._resumed))
            self.turn = Turn()
            report("working" if self.in_background else "prompted", conversation=session_id, prompt=str(user_message))
            self.in_background = False
        threading.Thread(target=self.await_end, args=(self.turn,), daemon=True).start()

    def await_end(self, turn):
        """A failed turn fires no hook at its end, but every turn's thread ends."""
        turn.thread.join()
        if turn.interrupted:
            self.end(turn, "interrupted")
        elif turn.error or turn.reply is None:
            self.end(turn, "failed", **(turn.error or {"text": "the turn ended without a reply"}))
        else:
            if has_background_work():
                self.end(turn, "turn_ended", text=turn.reply, background=True)
                while self.turn is turn and has_background_work():
                    time.sleep(0.5)
                time.sleep(3)  # its result may start another turn
            self.end(turn, "turn_ended", text=turn.reply)

    def end(self, turn, kind, **fields):
        with self.lock:
            if self.turn is turn:
                self.in_background = fields.get("background", False)
                report(kind, conversation=self.current, **fields)

    def post_llm_call(self, assistant_response, **_):
        self.own_turn().reply = assistant_response

    def on_session_end(self, interrupted=False, **_):
        self.own_turn().interrupted = interrupted

    def post_api_request(self, usage=None, **_):
        self.own_turn().error = None
        if usage:
            report("spent", tokens=usage["total_tokens"])

    def api_request_error(self, status_code=None, error=None, **_):
        self.own_turn().error = {"status": status_code, "text": (error or {}).get("message")}

    def pre_approval_request(self, command, surface=None, **_):
        if surface == "cli":
            self.during_turn("asked", text=f"permission for {command}")

    def post_approval_response(self, **_):
        self.during_turn("working")

    def pre_tool_call(self, tool_name, **_):
        if tool_name == "clarify":
            self.during_turn("asked", text="a question")

    def post_tool_call(self, tool_name, **_):
        if tool_name == "clarify":
            self.during_turn("working")

    def during_turn(self, kind, **fields):
        if self.turn and self.turn.thread.is_alive():
            report(kind, conversation=self.current, **fields)
