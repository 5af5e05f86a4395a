"""The client of Sparsewire, which keeps sparse matrices on a GPU and serves them over gRPC.

Start from `connect`, or from `sparsewire.aio.connect` under asyncio.
"""

from sparsewire import aio
from sparsewire._array import Array, Batch
from sparsewire._blocking import Client, Matrix, connect
from sparsewire._chain import Step
from sparsewire._compression import Compressed
from sparsewire._convergence import Ranking, Solution
from sparsewire._error import Error
from sparsewire._hits import Hits
from sparsewire._labels import AxisLabels, Labels
from sparsewire._records import (
    Access,
    CallInfo,
    Candidate,
    CompressionReport,
    Description,
    Limits,
    NameInfo,
    PlanInfo,
    ServerInfo,
    Structure,
    VersionInfo,
)

__all__ = [
    "Access",
    "Array",
    "AxisLabels",
    "Batch",
    "CallInfo",
    "Candidate",
    "Client",
    "Compressed",
    "CompressionReport",
    "Description",
    "Error",
    "Hits",
    "Labels",
    "Limits",
    "Matrix",
    "NameInfo",
    "PlanInfo",
    "Ranking",
    "ServerInfo",
    "Solution",
    "Step",
    "Structure",
    "VersionInfo",
    "aio",
    "connect",
]
