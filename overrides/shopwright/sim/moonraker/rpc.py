"""JSON-RPC, over the websocket and over HTTP."""

import asyncio
import json
from collections import Counter
from contextlib import suppress
from functools import cached_property
from typing import Any

import anyio
import attrs
from starlette.requests import HTTPConnection
from starlette.websockets import WebSocket, WebSocketDisconnect

from ..call import Call, Rejection
from ..simulator import handles
from ..spec import Operation
from .access import Access

_CODES = {404: -32601, 401: -32602}
_CLIENT_TYPES = ("web", "mobile", "desktop", "display", "bot", "agent", "other")
_UPDATE_INTERVAL_S = 0.05


@attrs.define
class _Session:
    identified: bool = False
    subscription: dict[str, list[str] | None] = attrs.Factory(dict)
    last_sent: dict[str, dict[str, Any]] = attrs.Factory(dict)


def _failure(code: int, message: str, request_id: Any = None) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "error": {"code": code, "message": message}, "id": request_id}


class Rpc(Access):
    def drop_websockets(self) -> None:
        """Closes every websocket, as a restart of Moonraker does."""
        self.notices.publish(None)

    @cached_property
    def _methods(self) -> dict[str, Operation]:
        """A method is its path with dots. A path with several verbs names one in its last part."""
        operations = [
            operation
            for operation in self.spec.operations.values()
            if operation.envelope and "{" not in operation.path
            if operation.id != "objects.query_by_url"
        ]
        verbs = Counter(operation.path for operation in operations)
        methods = {}
        for operation in operations:
            *parts, last = operation.path.strip("/").split("/")
            verb = f"{operation.method.lower()}_" if verbs[operation.path] > 1 else ""
            methods[".".join([*parts, verb + last])] = operation
        return methods

    @handles("server.jsonrpc")
    async def _tunnel(self, call: Call) -> Any:
        return await self._answer(call.arguments, call.request, None)

    async def _answer(self, message: Any, peer: HTTPConnection, session: _Session | None) -> Any:
        if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
            return _failure(-32600, "Invalid Request")
        if not isinstance(params := message.get("params", {}), dict):
            return _failure(-32602, "Invalid params:", message.get("id"))
        try:
            result = await self._dispatch(str(message.get("method")), params, peer, session)
        except Rejection as error:
            code = _CODES.get(error.status, error.status)
            return _failure(code, error.message, message.get("id"))
        return (
            {"jsonrpc": "2.0", "result": result, "id": message["id"]} if "id" in message else None
        )

    async def _dispatch(
        self, method: str, params: dict[str, Any], peer: HTTPConnection, session: _Session | None
    ) -> Any:
        if session and method == "server.connection.identify":
            return self._identify(params, peer, session)
        subscriber = session if method == "printer.objects.subscribe" else None
        operation = self._methods.get("printer.objects.query" if subscriber else method)
        if operation is None:
            raise Rejection(404, "Method not found")
        self.record(call := Call(operation, params, peer, params))
        if not peer.state.user and operation.definition.get("security") != []:
            raise Rejection(401, "Unauthorized")
        result = await self.run(call)
        if subscriber:
            subscriber.subscription, subscriber.last_sent = params["objects"], result["status"]
        return result

    def _identify(self, params: dict[str, Any], peer: HTTPConnection, session: _Session) -> Any:
        if session.identified:
            raise Rejection(400, "Connection already identified")
        for name in ("client_name", "version", "type", "url"):
            if name not in params:
                raise Rejection(400, f"No data for argument: {name}")
        token, key = (str(params.get(name) or "") for name in ("access_token", "api_key"))
        known, peer.state.user = peer.state.user, None  # wrong credentials cost it its trust
        peer.state.user = self.verify(token, key) or known
        if not peer.state.user:
            raise Rejection(401, "Unauthorized")
        if str(params["type"]).lower() not in _CLIENT_TYPES:
            raise Rejection(400, f"Invalid Client Type: {params['type']}")
        session.identified = True
        return {"connection_id": id(session)}

    def _status_update(self, session: _Session) -> dict[str, Any] | None:
        if not session.subscription or self.klipper.state == "disconnected":
            return None
        snapshot, before = self.klipper.snapshot(session.subscription), session.last_sent
        session.last_sent = snapshot["status"]
        changes = {
            name: changed
            for name, fields in session.last_sent.items()
            if (changed := {k: v for k, v in fields.items() if v != before[name].get(k)})
        }
        params = [changes, snapshot["eventtime"]]
        update = {"jsonrpc": "2.0", "method": "notify_status_update", "params": params}
        return update if changes else None

    async def websocket(self, socket: WebSocket) -> None:
        # The handshake succeeds for anyone; it is the calls that are refused.
        socket.state.user, session = None, _Session()
        with suppress(Rejection):
            self.admit(socket)

        async def send(message: Any) -> None:
            with suppress(WebSocketDisconnect, RuntimeError):  # the peer has gone
                if message:
                    await socket.send_json(message)

        async def answer(text: str | bytes) -> None:
            try:
                message = json.loads(text)
            except ValueError:
                return await send(_failure(-32700, "Parse error"))
            with anyio.CancelScope(shield=True):  # hanging up does not withdraw a command
                return await send(await self._answer(message, socket, session))

        async def announce() -> None:
            while (notice := await notices.get()) is not None:
                if notice["method"] == "notify_klippy_disconnected":
                    session.subscription = {}
                await send(notice if socket.state.user else None)
                is_logout = notice["method"] in ("notify_user_logged_out", "notify_user_deleted")
                if is_logout and notice["params"] == [{"username": socket.state.user}]:
                    socket.state.user = None
            await socket.close()
            tasks.cancel_scope.cancel()

        async def update() -> None:
            while True:
                await asyncio.sleep(_UPDATE_INTERVAL_S)
                await send(self._status_update(session))

        with self.notices.listen() as notices:
            await socket.accept()
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(announce)
                tasks.start_soon(update)
                while (frame := await socket.receive())["type"] != "websocket.disconnect":
                    tasks.start_soon(answer, frame.get("text") or frame.get("bytes") or "")
                tasks.cancel_scope.cancel()
