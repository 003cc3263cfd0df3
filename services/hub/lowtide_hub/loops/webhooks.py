"""Sends webhooks' deliveries from the hub's leader. Each webhook has a task of its own, so none waits for another."""

import asyncio
import ssl
from collections.abc import Callable
from functools import cached_property

import httpx
import structlog

from lowtide import __version__
from lowtide.api.webhooks import DeliveryResult
from lowtide.errors import Unavailable
from lowtide.proxies import proxy_for
from lowtide.service.loops import Loop, stop_tasks
from lowtide_hub.context import Context
from lowtide_hub.store import webhooks
from lowtide_hub.webhooks.model import MOST_PENDING, Delivery, Webhook
from lowtide_hub.webhooks.signing import signed_headers

log = structlog.get_logger()

ANSWER_SECONDS = 15.0
"""For the whole of an attempt."""
IDLE_SECONDS, STOP_SECONDS = 10.0, 0.5
_HEADERS = {"content-type": "application/json", "user-agent": f"lowtide/{__version__}"}


class WebhookSender:
    def __init__(
        self,
        hub: Context,
        is_leading: Callable[[], bool],
        answer_seconds: float = ANSWER_SECONDS,
        most_pending: int = MOST_PENDING,
    ) -> None:
        self._hub, self._is_leading = hub, is_leading
        self._answer_seconds, self._most_pending = answer_seconds, most_pending
        self._sending: dict[str, asyncio.Task[None]] = {}
        self._next_look: asyncio.TimerHandle | None = None
        self.looks = Loop("webhooks", self._look, IDLE_SECONDS, rest_seconds=0)

    async def aclose(self) -> None:
        """An attempt that is cut short is made again by the next leader."""
        await stop_tasks(self._sending.values(), STOP_SECONDS)

    async def _look(self) -> None:
        """Start a task for each webhook that has a delivery due.

        Look again at each tick while any webhook is set, or while another hub leads, so as to take over at once.
        """
        if not self._is_leading():
            self._look_again()
            return
        async with self._hub.database.read() as connection:
            have_due = await webhooks.have_due(connection, self._hub.clock())
        self._sending = {key: task for key, task in self._sending.items() if not task.done()}
        for key, has_due in have_due.items():
            if has_due and key not in self._sending:
                self._sending[key] = asyncio.create_task(self._send_due(key), name=f"webhook-{key}")
        if have_due:
            self._look_again()

    def _look_again(self) -> None:
        if self._next_look:
            self._next_look.cancel()
        self._next_look = asyncio.get_running_loop().call_later(self._hub.settings.tick_seconds, self.looks.nudge)

    async def _send_due(self, webhook_id: str) -> None:
        """Send one after another until one fails, so that a dead receiver costs one attempt a tick at most."""
        try:
            while self._is_leading() and (result := await self.send_next(webhook_id)) and result.delivered:
                pass
        except Unavailable as error:
            log.warning("a webhook waits for the database", webhook=webhook_id, reason=str(error))
        except Exception:
            log.exception("a webhook's deliveries failed", webhook=webhook_id)

    async def send_next(self, webhook_id: str) -> DeliveryResult | None:
        """Attempt its first due delivery, if it has one. No database connection is held meanwhile."""
        hub = self._hub
        async with hub.database.read() as connection:
            if not (due := await webhooks.first_due(connection, webhook_id, hub.clock())):
                return None
        webhook, delivery = due
        status, said = await self._post(webhook, delivery)
        delivered = status is not None and 200 <= status < 300
        result = DeliveryResult(
            at=hub.clock(), event=delivery.topic, delivered=delivered, status_code=status, message=said
        )
        async with hub.database.write() as connection:
            given_up = await webhooks.note_attempt(connection, webhook_id, delivery, result, self._most_pending)
        hub.metrics.webhook_attempts.labels("delivered" if delivered else "failed").inc()
        hub.metrics.webhooks_given_up.inc(given_up)
        about = log.bind(team=webhook.team, webhook=webhook_id, reason=said)
        if given_up:
            about.error("a webhook's deliveries were given up", deliveries=given_up)
        elif not delivered and not delivery.attempts:
            about.warning("a webhook's delivery failed, and will be tried again", message_id=delivery.message_id)
        return result

    async def _post(self, webhook: Webhook, delivery: Delivery) -> tuple[int | None, str]:
        """The reply's status, and what happened in our own words: a library's or a receiver's may quote the URL."""
        body = delivery.body.encode()
        headers = _HEADERS | signed_headers(webhook.secret, delivery.message_id, self._hub.clock(), body)
        try:
            tls = self._tls
        except OSError:
            return None, "The hub cannot read the certificates that its SSL_CERT_FILE names."
        try:
            async with (
                asyncio.timeout(self._answer_seconds),
                httpx.AsyncClient(proxy=proxy_for(webhook.url), trust_env=False, verify=tls, timeout=None) as http,
                http.stream("POST", webhook.url, content=body, headers=headers, follow_redirects=False) as reply,
            ):
                status = reply.status_code  # its body is never read
        except TimeoutError:
            return None, f"No answer came within {self._answer_seconds:g} s."
        except Exception as error:
            return None, _why_failed(error)
        return status, f"It answered {status}." + " Redirects are not followed." * (300 <= status < 400)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()


def _why_failed(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"Its certificate was refused: {cause.verify_message.rstrip('.')}."
        if type(cause) is ssl.SSLError:
            return "TLS failed. Check that it serves https on that port."
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, httpx.ConnectError):
        return "No connection could be made."
    return f"The request failed with {type(error).__name__}."
