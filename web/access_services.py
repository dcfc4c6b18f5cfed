"""Constructs the components that authorise requests, on top of the server's other services."""

import asyncio
from contextlib import AsyncExitStack

from ..streams.gateway.access.browser_sessions import BrowserSessionStore
from ..streams.gateway.access.guest_speech import GuestSpeechPolicy
from ..streams.gateway.access.invitations import InvitationRegistry
from ..streams.gateway.access.open_requests import OpenRequests
from ..streams.gateway.access.schema import ACCESS_MIGRATIONS
from ..streams.gateway.broadcast import Broadcaster
from ..streams.gateway.runners.interface import Runner
from ..streams.gateway.sessions.registry import SessionRegistry
from ..streams.gateway.settings import ServeSettings
from ..streams.gateway.storage.database import Database
from .auth import Authorizer
from .routing import Services


async def start_access_services(stack: AsyncExitStack, services: Services) -> Services:
    """Return `services` with the added components."""
    settings, database = services[ServeSettings], services[Database]
    runner, sessions, requests = services[Runner], services[SessionRegistry], OpenRequests()
    access = Database(database.path.with_name("access.sqlite"), migrations=ACCESS_MIGRATIONS)
    stack.callback(access.close)
    browser_sessions = BrowserSessionStore(access, requests)
    invitations = InvitationRegistry(settings.token, access, database, runner, sessions, requests)
    guest_speech = GuestSpeechPolicy(database, sessions, invitations)
    authorizer = Authorizer(settings, browser_sessions, invitations, guest_speech, requests)

    services[Broadcaster].observers.append(invitations.handle_message)
    await browser_sessions.load_sessions()
    await invitations.load_invitations()
    task = asyncio.create_task(invitations.sync_periodically())
    stack.push_async_callback(asyncio.wait, [task])
    stack.callback(task.cancel)
    components = (browser_sessions, invitations, guest_speech, authorizer)
    return {**services, **{type(component): component for component in components}}
