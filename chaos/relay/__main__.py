import asyncio
import sys

from chaos.relay.server import serve

asyncio.run(serve(stays="--stay" in sys.argv))
