"""Jupyter Server's own culler, held back until a file named `cull` exists.

A timeout short enough for a test would otherwise cull a kernel that is slow to start.
"""

import os

from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager


class GatedCuller(AsyncMappingKernelManager):
    async def cull_kernels(self) -> None:
        if os.path.exists("cull"):
            await super().cull_kernels()  # type: ignore[no-untyped-call]
