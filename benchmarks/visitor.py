"""A visitor without a browser, who speaks Streamlit's protocol as its front end does."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import parse_qsl, urlencode

from gda_ui.visitor import COOKIE
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect


class Visitor:
    """`elements` is the page as its last whole run left it; `errors` is all that ever showed."""

    def __init__(self, socket: ClientConnection) -> None:
        self.url: dict[str, str] = {}
        self.elements: list[Any] = []
        self.errors: list[str] = []
        self._socket, self._page = socket, ""
        self._arriving: list[Any] = []
        self._cache: dict[str, ForwardMsg] = {}
        self._polls: dict[str, asyncio.Task[None]] = {}
        self._finished = asyncio.Event()

    @classmethod
    @asynccontextmanager
    async def at(cls, address: str) -> AsyncIterator["Visitor"]:
        async with connect(
            f"{address.replace('http', 'ws', 1)}/_stcore/stream",
            additional_headers={"Cookie": f"{COOKIE}={secrets.token_hex(16)}"},
            max_size=None,
            open_timeout=120,
            ping_interval=None,
            proxy=None,
        ) as socket:
            visitor = cls(socket)
            async with asyncio.TaskGroup() as tasks:
                listening = tasks.create_task(visitor._listen())
                try:
                    yield visitor
                finally:
                    listening.cancel()
                    visitor._stop_polling()

    def all(self, kind: str) -> list[Any]:
        return [getattr(one, kind) for one in self.elements if one.WhichOneof("type") == kind]

    async def ask(self, **choices: object) -> None:
        """Run the page with these changes to its address."""
        self.url |= {name: str(value) for name, value in choices.items()}
        await self._send(self._rerun())

    async def press(self, label: str) -> None:
        message = self._rerun()
        button = next(button for button in self.all("button") if button.label == label)
        message.rerun_script.widget_states.widgets.add(id=button.id, trigger_value=True)
        await self._send(message)

    async def until(self, condition: Callable[["Visitor"], object]) -> None:
        while not condition(self):
            self._finished.clear()
            await self._finished.wait()

    def _rerun(self) -> BackMsg:
        message = BackMsg()
        message.rerun_script.query_string = urlencode(self.url)
        message.rerun_script.page_script_hash = self._page
        message.rerun_script.cached_message_hashes.extend(self._cache)
        return message

    async def _send(self, message: BackMsg) -> None:
        await self._socket.send(message.SerializeToString())

    async def _listen(self) -> None:
        async for data in self._socket:
            assert isinstance(data, bytes)
            self._receive(ForwardMsg.FromString(data))

    def _receive(self, message: ForwardMsg) -> None:
        if message.ref_hash:
            message = self._cache[message.ref_hash]
        elif message.metadata.cacheable:
            self._cache[message.hash] = message
        match message.WhichOneof("type"):
            case "new_session" if not message.metadata.run.fragment_ids:
                self._arriving = []
                self._stop_polling()
            case "navigation":
                self._page = message.navigation.page_script_hash
            case "page_info_changed":
                self.url = dict(parse_qsl(message.page_info_changed.query_string))
            case "auto_rerun" if message.auto_rerun.fragment_id not in self._polls:
                poll = self._poll(message.auto_rerun.fragment_id, message.auto_rerun.interval)
                self._polls[message.auto_rerun.fragment_id] = asyncio.create_task(poll)
            case "delta" if message.delta.HasField("new_element"):
                self._show(message.delta.new_element)
            case "script_finished" if message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                self.elements = list(self._arriving)
                self._finished.set()

    def _show(self, element: Any) -> None:
        self._arriving.append(element)
        if element.HasField("exception"):
            self.errors.append(element.exception.message)
        elif element.HasField("alert") and element.alert.format in (Alert.ERROR, Alert.WARNING):
            self.errors.append(element.alert.body)

    async def _poll(self, fragment: str, seconds: float) -> None:
        while True:
            await asyncio.sleep(seconds)
            message = self._rerun()
            message.rerun_script.fragment_id, message.rerun_script.is_auto_rerun = fragment, True
            await self._send(message)

    def _stop_polling(self) -> None:
        while self._polls:
            self._polls.popitem()[1].cancel()
