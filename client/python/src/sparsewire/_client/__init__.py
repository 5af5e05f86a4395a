"""The calls of a client, written once for both channels."""

from sparsewire._channel import Channel
from sparsewire._client.answers import AnswerCalls
from sparsewire._client.catalog import CatalogCalls
from sparsewire._client.conversions import ConversionCalls
from sparsewire._client.convolutions import ConvolutionCalls
from sparsewire._client.products import ProductCalls
from sparsewire._matrix import MatrixT


class BaseClient(
    CatalogCalls[Channel, MatrixT],
    ConversionCalls[Channel, MatrixT],
    ProductCalls[Channel, MatrixT],
    ConvolutionCalls[Channel, MatrixT],
    AnswerCalls[Channel, MatrixT],
):
    """Every call takes `timeout`, in seconds for all its RPCs together, and raises Error."""
